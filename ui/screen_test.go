package ui_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/internal/testkit/browser"
)

var screenshots = flag.String("screenshots", "", "a folder to save a picture of every page in")

// look checks that the tab's page took no markup from anyone, fits a phone and a desk, and passes axe-core.
// With -screenshots it saves four pictures.
func look(t *testing.T, tab *browser.Tab, name string) {
	t.Helper()
	if evaluate[bool](tab, `!!document.querySelector("img[onerror], [style]:not([style='']), script:not([src])")`) {
		t.Errorf("%s holds injected markup, or an inline style or script", name)
	}
	for _, screen := range []struct {
		width, height int64
		scheme        string
		audit         bool
	}{{360, 640, "light", false}, {360, 640, "dark", true}, {1280, 800, "dark", false}, {1280, 800, "light", true}} {
		if !screen.audit && *screenshots == "" {
			continue
		}
		tab.SetScreen(screen.width, screen.height, screen.scheme)
		tab.FinishAnimations()
		if !evaluate[bool](tab, `document.documentElement.scrollWidth <= innerWidth && document.styleSheets[0].cssRules.length > 0`) {
			t.Errorf("%s is unstyled or scrolls sideways at %d pixels", name, screen.width)
		}
		if screen.audit {
			for _, violation := range tab.Violations() {
				t.Errorf("%s, %d pixels, %s: %s", name, screen.width, screen.scheme, violation)
			}
		}
		if *screenshots != "" {
			evaluate[int](tab, `scrollTo(0, 0), 0`)
			path := filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, screen.width, screen.scheme))
			picture := browser.Run(tab, chromedp.FullScreenshot(100))
			if err := errors.Join(os.MkdirAll(*screenshots, 0o755), os.WriteFile(path, picture, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestPagesFitTheScreen(t *testing.T) {
	t.Parallel()
	s, tab := serve(t), chromium.NewTab(t)
	expense := s.expense()
	tab.Visit(expense.link)
	look(t, tab, "expense")
	tab.Press("[value=approve]")
	look(t, tab, "thanks")
	tab.Visit(expense.link)
	look(t, tab, "used")
	tab.Visit(s.expired().link)
	look(t, tab, "expired")

	tab.Visit(s.start("everything", nil).link)
	look(t, tab, "everything")
	browser.Run(tab, chromedp.SetUploadFiles(chromedp.CSS(named("contract")), []string{must(filepath.Abs("testdata/order.yaml"))}))
	tab.Type(named("website"), "nowhere")
	tab.Press(submit)
	look(t, tab, "errors")

	tab.Visit(s.start("order", nil).link)
	tab.Press(named("_add"))
	look(t, tab, "rows")
	tab.Visit(s.start("review", nil).link)
	tab.Press("[value=request_changes]")
	look(t, tab, "revealed")

	release := s.start("release", nil)
	tab.Visit(release.link)
	look(t, tab, "sign-in")
	tab.Visit(s.engine.BaseURL() + "/nowhere")
	look(t, tab, "no-such-page")
	s.signIn("kim@example.com")
	tab.Visit(release.link)
	tab.Click("summary")
	look(t, tab, "form-hand-over")
}

package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fermata/fermata/internal/testkit/browser"
)

const submit = "button.primary"

var chromium browser.Shared

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

func named(name string) string { return `[name="` + name + `"]:not([type=hidden])` }

func evaluate[T any](tab *browser.Tab, script string) T {
	return browser.Run(tab, chromedp.Evaluate[T](script))
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	type scenario func(*testing.T, site, *browser.Tab)
	for name, play := range map[string]scenario{
		"prefills round-trip":         prefillsRoundTrip,
		"an error keeps the upload":   anErrorKeepsTheUpload,
		"rows are added and removed":  rowsAreAddedAndRemoved,
		"a button brings out a field": aButtonBringsOutAField,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(t, serve(t), chromium.NewTab(t))
		})
		t.Run(name+" without scripts", func(t *testing.T) {
			t.Parallel()
			tab := chromium.NewTab(t)
			tab.DisableScripts()
			play(t, serve(t), tab)
		})
	}
	t.Run("the script", func(t *testing.T) {
		t.Parallel()
		theScriptEnhances(t, serve(t), chromium.NewTab(t))
	})
}

func prefillsRoundTrip(t *testing.T, s site, tab *browser.Tab) {
	r := s.start("everything", map[string]any{"supplier": markup})
	tab.SetTimezone("Pacific/Kiritimati")
	tab.Visit(r.link)
	wantText(t, tab.Text(), "Set up "+markup, "details that "+markup, "Sole source")
	wantEqual(t, evaluate[int](tab, `document.querySelectorAll("img, b, [style]").length`), 0)
	wantEqual(t, evaluate[string](tab, `[...document.querySelectorAll("input:not([type=hidden], [aria-hidden]), select, textarea")]
		.filter(input => !input.labels.length).map(input => input.name).join()`), "")
	tab.Click(named("active"))
	tab.Type(named("contact"), "kim@example.com")
	wantEqual(t, tab.Press(submit), 200)
	r.wantOutputs(`"active":false`, `"starts":"2027-01-01"`, `"review_at":"2027-03-28T01:30:15Z"`, `"limit":9007199254740993.25`,
		`"channels":["portal"]`, `"extra":{"rating":4}`, `"key_was_kept":true`, `"tags":null`, `"contract":null`)
}

func anErrorKeepsTheUpload(t *testing.T, s site, tab *browser.Tab) {
	r := s.start("everything", nil)
	file := filepath.Join(t.TempDir(), "Vertrag für 2027.txt")
	if err := os.WriteFile(file, []byte("terms"), 0o600); err != nil {
		t.Fatal(err)
	}
	tab.Visit(r.link)
	browser.Run(tab, chromedp.SetUploadFiles(chromedp.CSS(named("contract")), []string{file}))
	wantEqual(t, tab.Press(submit), 422)
	browser.Run(tab, chromedp.WaitReady(chromedp.CSS("[role=alert]:focus")))
	tab.Click("[role=alert] a")
	tab.Type(named("contact")+":focus", "kim@example.com")
	wantEqual(t, tab.Press(submit), 200)
	wantEqual(t, tab.Load(chromedp.Reload()), 200)
	wantText(t, tab.Text(), "Thank you")
	r.wantOutputs(`"name":"Vertrag für 2027.txt"`, `"size":5`)
}

func rowsAreAddedAndRemoved(t *testing.T, s site, tab *browser.Tab) {
	r := s.start("order", nil)
	tab.Visit(r.link)
	tab.Type(named("items.0.product"), "ink")
	wantEqual(t, tab.Press(named("_add")), 200)
	tab.Type(named("items.1.product")+":focus", "paper")
	wantEqual(t, tab.Press(`[name=_remove][value="items.0"]`), 200)
	tab.Click(named("urgent"))
	// Enter answers, though the row's buttons come first.
	wantEqual(t, tab.Load(chromedp.SendKeys(chromedp.CSS(named("items.1.qty")), "3"+kb.Enter)), 422)
	wantText(t, tab.Text(), "Needed by is required")
	tab.Type(named("needed_by"), "01012027")
	wantEqual(t, tab.Press(submit), 200)
	r.wantOutputs(`"items":[{"product":"paper","qty":3}]`, `"needed_by":"2027-01-01"`)
}

func aButtonBringsOutAField(t *testing.T, s site, tab *browser.Tab) {
	const requestChanges = "button[value=request_changes]"
	r := s.start("review", nil)
	tab.Visit(r.link)
	tab.Type(named("summary"), "Enter"+kb.Enter)
	tab.Type(named("summary"), " chooses nothing")
	tab.Click(named("lines.1.ok"))
	wantEqual(t, tab.Press(`[name=_remove][value="lines.0"]`), 200)
	wantEqual(t, tab.Press(requestChanges), 422)
	wantText(t, tab.Text(), "not sent yet", "Request changes")
	tab.Type(named("changes"), "Resend B")
	wantEqual(t, tab.Press(`[name=_remove][value="lines.2"]`), 200)
	wantText(t, tab.Text(), "Changes")
	wantEqual(t, tab.Press(requestChanges), 200)
	r.wantOutputs(`"action":"request_changes"`, `"changes":"Resend B"`, `"lines":[{"ok":false,"sku":"B"}]`, "Enter chooses nothing")
}

func theScriptEnhances(t *testing.T, s site, tab *browser.Tab) {
	tab.SetTimezone("Asia/Tokyo")
	tab.Visit(s.start("order", nil).link)
	if deadline := evaluate[string](tab, `document.querySelector("time").textContent`); !strings.Contains(deadline, "GMT+9") {
		t.Errorf("the deadline reads %q", deadline)
	}

	tab.Click(named("urgent"))
	browser.Run(tab, chromedp.WaitVisible(chromedp.CSS(named("needed_by")+"[required]")))
	tab.Click(named("urgent"))
	browser.Run(tab, chromedp.WaitReady(chromedp.CSS(`[data-field=needed_by][hidden]`)))

	wantEqual(t, evaluate[string](tab, `{
		const sent = [];
		addEventListener("submit", event => { sent.push(!event.defaultPrevented); event.preventDefault() });
		document.querySelector("button.primary").click();
		document.querySelector("button.primary").click();
		sent.join();
	}`), "true,false")
}

package ui_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/internal/testkit/browser"
)

// A pointer makes the second half of a double click, and a press that stands alone.
type pointer struct {
	scripts       bool
	second, later func(*browser.Tab, browser.Point)
}

func click(count int64) func(*browser.Tab, browser.Point) {
	return func(tab *browser.Tab, p browser.Point) { tab.ClickAt(p, count) }
}

func tap(after time.Duration) func(*browser.Tab, browser.Point) {
	return func(tab *browser.Tab, p browser.Point) { tab.TapAt(p, after) }
}

var pointers = map[string]pointer{
	"mouse":                 {true, click(2), click(1)},
	"finger":                {true, tap(250 * time.Millisecond), tap(2 * time.Second)},
	"mouse without scripts": {false, click(2), click(1)},
}

// The second half is aimed at the button, so that the test holds wherever a layout puts it.
func TestTheSecondHalfOfADoubleClickAnswersNothing(t *testing.T) {
	t.Parallel()
	for name, p := range pointers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := console{serve(t), chromium.NewTab(t)}
			c.tab.SetScreen(375, 667, "light")
			if !p.scripts {
				c.tab.DisableScripts()
				c.tab.FreezeAnimations()
			}
			r := c.start("release", nil)
			c.signIn("kim@example.com")
			c.visit("/inbox")
			c.tab.Press(".row-link")
			p.second(c.tab, c.tab.Middle("[value=approve]"))

			c.tab.FinishAnimations()
			p.later(c.tab, c.tab.Middle("[value=reject]"))
			c.await(".outcome")
			c.signInAsAdmin()
			c.fetch("/runs/"+r.id+"/events.jsonl").want(200, `"decision":"reject"`).lacks(`"decision":"approve"`)
		})
	}
}

func TestADoubleClickDoesNotConfirmWhatItOpened(t *testing.T) {
	t.Parallel()
	c := console{serve(t), chromium.NewTab(t)}
	c.signInAsAdmin()
	r := c.expense()
	c.visit("/runs/" + r.id)
	c.tab.ClickAt(c.tab.Middle("[popovertarget=cancel]"), 1)
	browser.Run(c.tab, chromedp.WaitVisible(chromedp.CSS("#cancel .primary")))
	c.tab.FinishAnimations()
	evaluate[bool](c.tab, `window.sent = 0, addEventListener("submit", event => { sent++; event.preventDefault() }), true`)
	confirm := c.tab.Middle("#cancel .primary")
	c.tab.ClickAt(confirm, 2)
	wantEqual(t, evaluate[int](c.tab, "sent"), 0)
	c.tab.ClickAt(confirm, 1)
	wantEqual(t, evaluate[int](c.tab, "sent"), 1)
}

package ui_test

import (
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/browser"
)

func (c console) key(keys string) { browser.Run(c.tab, chromedp.KeyEvent(keys)) }

// tabTo presses Tab until the focus is on something with this text, and wants it to show there.
func (c console) tabTo(text string) {
	c.t.Helper()
	for range 60 {
		if c.key(kb.Tab); evaluate[bool](c.tab, `document.activeElement.textContent.trim() === `+strconv.Quote(text)) {
			wantEqual(c.t, evaluate[string](c.tab, `getComputedStyle(document.activeElement).outlineStyle`), "solid")
			return
		}
	}
	c.t.Fatalf("Tab does not reach %q", text)
}

func TestTheConsoleWorksFromTheKeyboard(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	r := c.expense()
	c.start("release", nil)
	follow := func(text string) {
		c.tabTo(text)
		wantEqual(t, c.tab.Load(chromedp.KeyEvent(kb.Enter)), 200)
	}
	c.visit("/")
	follow("Runs")
	c.tabTo("Skip to content")
	c.key(kb.Enter)
	wantEqual(t, evaluate[string](c.tab, `document.activeElement.id`), "main")
	c.tabTo("release")
	c.key(kb.ArrowDown)
	c.tab.Load(chromedp.KeyEvent(kb.Enter))

	before := r.result().Form.ExpiresAt
	c.tabTo("Extend")
	c.key(kb.Enter + "2d")
	c.tab.Load(chromedp.KeyEvent(kb.Enter))
	wantEqual(t, r.result().Form.ExpiresAt.Sub(before).Hours(), 48.0)

	c.tabTo("Cancel run")
	c.key(kb.Enter + kb.Tab + kb.Tab)
	wantEqual(t, evaluate[string](c.tab, `document.activeElement.textContent`), "Go back")
	c.key(kb.Escape)
	wantEqual(t, evaluate[int](c.tab, `document.querySelectorAll(":popover-open").length`), 0)
	wantEqual(t, evaluate[string](c.tab, `document.activeElement.getAttribute("popovertarget")`), "cancel")
	c.key(kb.Enter)
	follow("Cancel run")
	wantEqual(t, r.result().Status, runs.Cancelled)
}

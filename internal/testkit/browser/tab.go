package browser

import (
	"context"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// A Tab acts as a person would, and fails its test when a step fails. Selectors are CSS.
type Tab struct {
	t   testing.TB
	ctx context.Context
	// noScripts says that a new page is covered for a moment, against double clicks.
	noScripts bool
}

// NewTab opens another tab of the same browser, for t, which may be a subtest.
func (tab *Tab) NewTab(t testing.TB) *Tab {
	t.Helper()
	return open(tab.ctx, t)
}

// Run gives the result of any chromedp action.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("in the browser: %v", err)
	}
	return result
}

// Load takes a step that leads to a page, waits for that page and gives its status.
func (tab *Tab) Load(step chromedp.Action[chromedp.Void]) int {
	tab.t.Helper()
	return Run(tab, func(ctx context.Context, _ *chromedp.Target) (int, error) {
		response, err := chromedp.RunResponse(ctx, step)
		if err != nil {
			return 0, err
		}
		return int(response.Status), nil
	})
}

var staleNode = regexp.MustCompile(`(?i)(not find|no) node with given id|node is detached|not compute (box model|content quads)`)

// afresh repeats a step whose element the page replaced between finding it and acting on it.
func afresh(step chromedp.Action[chromedp.Void]) chromedp.Action[chromedp.Void] {
	return func(ctx context.Context, target *chromedp.Target) (chromedp.Void, error) {
		for {
			result, err := step(ctx, target)
			if err == nil || ctx.Err() != nil || !staleNode.MatchString(err.Error()) {
				return result, err
			}
		}
	}
}

// Visit opens a page and gives its status.
func (tab *Tab) Visit(url string) int {
	tab.t.Helper()
	return tab.Load(chromedp.Navigate(url))
}

// Press clicks a button or link that leads to a page, and gives that page's status.
func (tab *Tab) Press(selector string) int {
	tab.t.Helper()
	tab.uncover()
	return tab.Load(afresh(chromedp.Click(chromedp.CSS(selector))))
}

// Click clicks something that stays on the page.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.uncover()
	Run(tab, afresh(chromedp.Click(chromedp.CSS(selector))))
}

func (tab *Tab) uncover() {
	tab.t.Helper()
	if tab.noScripts {
		tab.FinishAnimations()
	}
}

// Type types into an input, beside what it already holds.
func (tab *Tab) Type(selector, keys string) {
	tab.t.Helper()
	Run(tab, afresh(chromedp.SendKeys(chromedp.CSS(selector), keys)))
}

// Text is the visible text of the page.
func (tab *Tab) Text() string {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[string]("document.body.innerText"))
}

// DisableScripts turns off JavaScript for the pages that the tab loads from now on.
func (tab *Tab) DisableScripts() {
	tab.t.Helper()
	tab.noScripts = true
	call(tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
}

// SetTimezone takes a name such as Asia/Tokyo.
func (tab *Tab) SetTimezone(name string) {
	tab.t.Helper()
	call(tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

// SetScreen sets the size in CSS pixels, and the colour scheme: "light" or "dark".
func (tab *Tab) SetScreen(width, height int64, scheme string) {
	tab.t.Helper()
	Run(tab, chromedp.EmulateViewport(width, height))
	call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

func call[P any](tab *Tab, command cdp.Command[P, cdp.Empty], params P) {
	tab.t.Helper()
	Run(tab, func(ctx context.Context, _ *chromedp.Target) (cdp.Empty, error) {
		return chromedp.Call(ctx, command, params)
	})
}

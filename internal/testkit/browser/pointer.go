package browser

import (
	"strconv"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// A Point is a place on the screen, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Middle scrolls to an element and gives its middle.
func (tab *Tab) Middle(selector string) Point {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[Point](`(element => {
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		return {x: box.x + box.width / 2, y: box.y + box.height / 2};
	})(document.querySelector(`+strconv.Quote(selector)+`))`))
}

// ClickAt sends what a mouse does. The count is 2 for the second half of a double click.
func (tab *Tab) ClickAt(p Point, count int64) {
	tab.t.Helper()
	for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		call(tab, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: p.X, Y: p.Y, Button: "left", ClickCount: count})
	}
}

// TapAt sends what a finger does, dated that long after the page was asked for, however slow the machine is.
func (tab *Tab) TapAt(p Point, after time.Duration) {
	tab.t.Helper()
	at := input.TimeSinceEpoch(Run(tab, chromedp.Evaluate[float64](`performance.timeOrigin / 1000`)) + after.Seconds())
	finger := []*input.TouchPoint{{X: p.X, Y: p.Y}}
	call(tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: finger, Timestamp: at})
	call(tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: finger[:0], Timestamp: at})
}

// FreezeAnimations holds every animation at its start, on this page and later ones.
func (tab *Tab) FreezeAnimations() {
	tab.t.Helper()
	call(tab, animation.SetPlaybackRate, animation.SetPlaybackRateParams{})
}

// FinishAnimations stands for the moment that a person takes to look at a page.
func (tab *Tab) FinishAnimations() {
	tab.t.Helper()
	Run(tab, chromedp.Evaluate[int](`document.getAnimations().map(a => a.finish()).length`))
}

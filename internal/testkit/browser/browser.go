// Package browser drives headless Chromium in tests.
package browser

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience bounds each step, so that a missing element fails the test and does not hang it.
const patience = time.Minute

// PlainHost is 127.0.0.1 to the browser, which gives it none of the trust that it gives loopback.
const PlainHost = "fermata.test"

// Start runs Chromium, from $CHROMIUM or else PATH, until the test ends, and returns its first tab.
// Without Chromium the test is skipped, or fails under CI=true.
func Start(t testing.TB) *Tab {
	t.Helper()
	// The test's context ends before its cleanups run, too early to close the browser in good order.
	allocator, stop := allocate(context.WithoutCancel(t.Context()), find(t))
	t.Cleanup(stop)
	return open(allocator, t)
}

// Shared is one Chromium for all of a package's tests, started when the first needs it.
// TestMain must close it.
type Shared struct {
	once sync.Once
	ctx  context.Context
	stop context.CancelFunc
	err  error
}

// NewTab opens a tab with cookies and storage of its own, until the test ends. It skips or fails as [Start] does.
func (s *Shared) NewTab(t testing.TB) *Tab {
	t.Helper()
	path := find(t)
	s.once.Do(func() {
		s.ctx, s.stop = allocate(context.Background(), path)
		s.ctx, _ = chromedp.NewContext(s.ctx)
		s.err = chromedp.Do(s.ctx)
	})
	if s.err != nil {
		t.Fatalf("opening Chromium: %v", s.err)
	}
	tab := open(s.ctx, t, chromedp.WithNewBrowserContext())
	call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}) // tests run side by side
	return tab
}

// Close ends Chromium, if it was started.
func (s *Shared) Close() {
	if s.stop != nil {
		_ = chromedp.Cancel(s.ctx) // stopping the allocator ends whatever is left
		s.stop()
	}
}

func find(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("CI needs Chromium: %v", err)
		}
		t.Skipf("skipped: install Chromium, or set CHROMIUM to its path: %v", err)
	}
	return path
}

func allocate(ctx context.Context, path string) (context.Context, context.CancelFunc) {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP "+PlainHost+" 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		// Even a headless window loads the pages of its address bar, which cost more than most tests.
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it refuses to sandbox root
	)
	return chromedp.NewExecAllocator(ctx, options...)
}

func open(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	ctx, _ := chromedp.NewContext(parent, options...)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) }) // stopping the allocator ends whatever is left
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("opening Chromium: %v", err)
	}
	return &Tab{t: t, ctx: ctx}
}

package bench

import (
	"bytes"
	"testing"

	"github.com/fermata/fermata/workflow/ruleset"
)

// BenchmarkReplay replays finished approval cycles against a draft that changes every one.
func BenchmarkReplay(b *testing.B) {
	const runs = 5000
	e := open(b, b.TempDir())
	inParallel(256, runs, func() { cycle(b, e) })
	draft := must(ruleset.ReadFiles("testdata/approval_cycle.yaml"))
	draft[0].Content = bytes.Replace(draft[0].Content, []byte("3 * amount"), []byte("4 * amount"), 1)
	for b.Loop() {
		if report := must(e.Review.Replay(b.Context(), operator, draft, nil)); report.Changed != runs {
			b.Fatalf("%d of %d runs changed", report.Changed, report.Replayed)
		}
	}
	b.ReportMetric(float64(runs*b.N)/b.Elapsed().Seconds(), "runs/s")
}

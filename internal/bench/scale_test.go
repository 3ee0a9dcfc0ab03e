package bench

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
)

var (
	pausedRuns    = flag.Int("paused", 10_000, "the number of paused runs in BenchmarkManyPaused")
	pausedDir     = flag.String("data", "", "an empty folder in which BenchmarkManyPaused leaves its runs, for a server to open")
	expiringForms = flag.Int("expiring", 2000, "the number of forms in BenchmarkExpiry")
)

func BenchmarkManyPaused(b *testing.B) {
	dir := *pausedDir
	if dir == "" {
		dir = b.TempDir()
	}
	e := open(b, dir)
	inParallel(64, 100, func() { cycle(b, e) }) // the oldest runs, which a filter must find behind all the rest
	inParallel(512, *pausedRuns, func() { pause(b, e) })
	b.Logf("%d paused runs in a file of %d MiB", *pausedRuns, fileSize(dir)>>20)
	for _, status := range []runs.Status{runs.Paused, runs.Completed} {
		b.Run("page="+string(status), func(b *testing.B) {
			for b.Loop() {
				if page := must(e.Runs.List(b.Context(), operator, runs.RunFilter{Ruleset: "approval_cycle", Status: status})); len(page.Runs) != 50 {
					b.Fatalf("%d runs", len(page.Runs))
				}
			}
		})
	}
}

// BenchmarkExpiry lets all forms fall due at one moment, while one client goes on with cycles.
func BenchmarkExpiry(b *testing.B) {
	for b.Loop() {
		e := open(b, b.TempDir(), `
name: lapse
inputs: {at: {type: datetime}}
rules:
  - name: ask
    do:
      - human: {title: Well?, expires_in: "{{ timestamp(at) - now }}", fields: {ok: {type: boolean}}, into: answer}
`)
		const timeToOpen = 250 * time.Microsecond
		due := time.Now().Add(time.Second + time.Duration(*expiringForms)*timeToOpen)
		inParallel(512, *expiringForms, func() { start(b, e, "lapse", map[string]any{"at": due}, runs.Paused) })
		<-time.After(time.Until(due))
		var cycles []time.Duration
		for open := true; open; {
			began := time.Now()
			cycle(b, e)
			cycles = append(cycles, time.Since(began))
			open = len(must(e.Runs.List(b.Context(), operator, runs.RunFilter{Ruleset: "lapse", Status: runs.Paused})).Runs) > 0
		}
		b.ReportMetric(time.Since(due).Seconds(), "s-to-expire-all")
		b.ReportMetric(slices.Max(cycles).Seconds()*1000, "ms-slowest-cycle")
		b.ReportMetric(float64(len(cycles)), "cycles-meanwhile")
		if fired := countExpiries(b, e); fired != *expiringForms {
			b.Fatalf("%d expiries for %d forms", fired, *expiringForms)
		}
	}
}

func countExpiries(b *testing.B, e *services.All) (fired int) {
	for filter, more := (runs.RunFilter{Ruleset: "lapse", Status: runs.Expired}), true; more; more = filter.Cursor != "" {
		page := must(e.Runs.List(b.Context(), operator, filter))
		for _, run := range page.Runs {
			for _, event := range must(e.Runs.Events(b.Context(), operator, run.RunID, journal.Page{})).Events {
				if event.Type == "form.expired" {
					fired++
				}
			}
		}
		filter.Cursor = page.NextCursor
	}
	return fired
}

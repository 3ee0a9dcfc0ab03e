package workflow

import (
	"encoding/json"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/run"
)

// crowdedEngine holds n runs for each summary. They have no events, which a census does not read.
func crowdedEngine(tb testing.TB, n int, summaries ...summary) *Engine {
	const writers = 500
	e, err := Open(tb.Context(), Config{Dir: tb.TempDir()})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { e.Close() })
	e.scheduler.stop()
	var writing sync.WaitGroup
	for first := range writers {
		writing.Go(func() {
			for i := first; i < n*len(summaries); i += writers {
				data, _ := json.Marshal(summaries[i%len(summaries)])
				c := eventlog.Commit{Stream: runStream(uuid.Must(uuid.NewV7())), Version: 1, Summary: data}
				if err := e.journal.Append(tb.Context(), c); err != nil {
					tb.Error(err)
					return
				}
			}
		})
	}
	writing.Wait()
	return e
}

func TestCensusCountsAcrossGroupsAndStretches(t *testing.T) {
	const n = censusStretch/3 + 1
	e := crowdedEngine(t, n,
		summary{Ruleset: "a", Status: run.StatusCompleted},
		summary{Ruleset: "a", Status: run.StatusPaused, Token: "t", Forms: []formSummary{{Pause: 1, WaitingFor: []string{"kim@example.com"}}, {Pause: 2}}},
		summary{Ruleset: "b", Status: run.StatusPaused, Forms: []formSummary{{Pause: 1}}},
		summary{Ruleset: "b", Status: run.StatusWaiting, Due: map[int]int64{0: time.Now().Add(-time.Hour).UnixMilli()}})
	c, err := e.Census(t.Context())
	if want := (map[Status]int{Running: 0, Paused: 2 * n, Waiting: n}); err != nil || !maps.Equal(c.Runs, want) || c.OpenForms != 3*n || c.TimerLag < time.Hour {
		t.Errorf("got %+v, %v; want %v, %d forms and a lag of an hour", c, err, want, 3*n)
	}
}

func BenchmarkCensusOfAMillionPausedRuns(b *testing.B) {
	e := crowdedEngine(b, 1_000_000, summary{Ruleset: "a", Status: run.StatusPaused, Forms: []formSummary{{Pause: 1}}})
	for b.Loop() {
		if _, err := e.Census(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

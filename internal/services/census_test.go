package services

import (
	"encoding/json"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
)

// crowdedEngine holds n runs for each summary. They have no events, which a census does not read.
func crowdedEngine(tb testing.TB, n int, summaries ...runs.Summary) *All {
	const writers = 500
	e, err := Open(tb.Context(), Config{Dir: tb.TempDir()})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { e.Close() })
	e.scheduler.Stop()
	var writing sync.WaitGroup
	for first := range writers {
		writing.Go(func() {
			for i := first; i < n*len(summaries); i += writers {
				data, _ := json.Marshal(summaries[i%len(summaries)])
				c := eventlog.Commit{Stream: journal.RunStream(uuid.Must(uuid.NewV7())), Version: 1, Summary: data}
				if err := e.Journal.Append(tb.Context(), c); err != nil {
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
	t.Parallel()
	const n = console.CensusStretch/3 + 1
	e := crowdedEngine(t, n,
		runs.Summary{Ruleset: "a", Status: run.StatusCompleted},
		runs.Summary{Ruleset: "a", Status: run.StatusPaused, Token: "t", Forms: []runs.ListedForm{{Pause: 1, WaitingFor: []string{"kim@example.com"}}, {Pause: 2}}},
		runs.Summary{Ruleset: "b", Status: run.StatusPaused, Forms: []runs.ListedForm{{Pause: 1}}},
		runs.Summary{Ruleset: "b", Status: run.StatusWaiting, Due: map[int]int64{0: time.Now().Add(-time.Hour).UnixMilli()}})
	c, err := e.Console.Census(t.Context())
	if want := (map[runs.Status]int{runs.Running: 0, runs.Paused: 2 * n, runs.Waiting: n}); err != nil || !maps.Equal(c.Runs, want) || c.OpenForms != 3*n || c.TimerLag < time.Hour {
		t.Errorf("got %+v, %v; want %v, %d forms and a lag of an hour", c, err, want, 3*n)
	}
}

func BenchmarkCensusOfAMillionPausedRuns(b *testing.B) {
	e := crowdedEngine(b, 1_000_000, runs.Summary{Ruleset: "a", Status: run.StatusPaused, Forms: []runs.ListedForm{{Pause: 1}}})
	for b.Loop() {
		if _, err := e.Console.Census(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

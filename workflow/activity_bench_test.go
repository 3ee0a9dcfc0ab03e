package workflow

import (
	"testing"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

func BenchmarkActivityOfAMillionRuns(b *testing.B) {
	var kinds []summary
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		kinds = append(kinds, summary{Ruleset: name, Status: run.StatusCompleted}, summary{Ruleset: name, Status: run.StatusPaused, Forms: []formSummary{{Pause: 1}}})
	}
	e := crowdedEngine(b, 1_000_000/len(kinds), kinds...)
	for b.Loop() {
		if a, err := e.Activity(b.Context(), access.Operator()); err != nil || !a.MoreRuns {
			b.Fatal(err)
		}
	}
}

package services

import (
	"testing"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

func BenchmarkActivityOfAMillionRuns(b *testing.B) {
	var kinds []runs.Summary
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		kinds = append(kinds, runs.Summary{Ruleset: name, Status: run.StatusCompleted}, runs.Summary{Ruleset: name, Status: run.StatusPaused, Forms: []runs.ListedForm{{Pause: 1}}})
	}
	e := crowdedEngine(b, 1_000_000/len(kinds), kinds...)
	for b.Loop() {
		if a, err := e.Console.Activity(b.Context(), access.Operator()); err != nil || !a.MoreRuns {
			b.Fatal(err)
		}
	}
}

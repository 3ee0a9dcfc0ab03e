package examples_test

import (
	"io/fs"
	"testing"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestExamples(t *testing.T) {
	names, _ := fs.Glob(examples.Files, "*.yaml")
	e := testkit.Engine(t) // which checks and publishes them
	sets := map[string]*ruleset.RuleSet{}
	for _, rs := range e.Catalog.Callable(access.Operator()) {
		sets[rs.Name] = rs
	}
	for _, file := range names {
		t.Run(file, func(t *testing.T) {
			rs := sets[file[:len(file)-len(".yaml")]]
			if rs == nil || len(rs.Tests) == 0 {
				t.Fatal("an example is named as its file is, and has golden tests")
			}
			for _, trigger := range rs.Triggers {
				if trigger.Cron != nil {
					t.Error("a schedule would start runs in every demo and test")
				}
			}
			for _, result := range dryrun.Test(t.Context(), rs, sets) {
				for _, failure := range result.Failures {
					t.Errorf("%s: %s", result.Name, failure)
				}
			}
		})
	}
}

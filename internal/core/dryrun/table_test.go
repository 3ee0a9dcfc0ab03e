package dryrun_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestRowsThatHitTogether(t *testing.T) {
	for table, want := range map[string]string{
		`hit: unique, rows: [{then: 1}, {then: 1}]`:         "rows 1 and 2 of the table both match, which hit: unique forbids",
		`hit: any, rows: [{then: 1}, {then: 1}, {then: 2}]`: "rows 1 and 3 of the table both match, which hit: any forbids",
		`hit: any, rows: [{then: 1}, {then: 1}]`:            "[{a r [1 2]}] map[x:1]",
	} {
		o, err := dryrun.Evaluate(t.Context(),
			parse(t, `{name: a, rules: [{name: r, do: [{table: {into: x, `+table+`}}]}]}`), nil, dryrun.Scenario{})
		if got := fmt.Sprint(o.Error, o.Tables, o.Changes); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v", table, got, err)
		}
	}
}

func postcodes(t testing.TB) *ruleset.RuleSet {
	csv := []byte("code,then\n")
	for code := range 10_000 {
		csv = fmt.Appendf(csv, "%05d,%d\n", code*10, code)
	}
	source := []byte(`{name: a, inputs: {code: {}}, rules: [{do: [{table: {csv: t.csv, into: zone}}]}]}`)
	rs, problems := ruleset.Parse(ruleset.Bundle([]ruleset.File{{Path: "a.yaml", Content: source}, {Path: "t.csv", Content: csv}})[0], nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return rs
}

func TestASheetsNumberMatchesTheSameText(t *testing.T) {
	rs := postcodes(t)
	for code, want := range map[string]string{"01230": "map[zone:123]", "12340": "map[zone:1234]", "1230": "map[]"} {
		if o, err := dryrun.Evaluate(t.Context(), rs, nil, dryrun.Scenario{
			Inputs: map[string]any{"code": code},
		}); err != nil || fmt.Sprint(o.Changes) != want {
			t.Errorf("%s gives %v, %v", code, o.Changes, err)
		}
	}
}

func BenchmarkTheLastOfTenThousandRows(b *testing.B) {
	for rs := postcodes(b); b.Loop(); {
		if o, err := dryrun.Evaluate(b.Context(), rs, nil, dryrun.Scenario{
			Inputs: map[string]any{"code": "99990"},
		}); err != nil || len(o.Changes) != 1 {
			b.Fatal(o, err)
		}
	}
}

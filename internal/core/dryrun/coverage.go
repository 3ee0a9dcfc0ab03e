package dryrun

import (
	"fmt"
	"slices"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Gap is a rule that never fired, or a table's row that never hit.
type Gap struct {
	Ruleset string `json:"ruleset"`
	Rule    string `json:"rule"`
	// Row counts from 1, and is 0 for a whole rule.
	Row  int    `json:"row,omitempty"`
	File string `json:"file"`
	Line int    `json:"line"`

	// table is the path of a row's action.
	table string
}

// SameTable reports whether two gaps are rows of one table.
func (g Gap) SameTable(other Gap) bool {
	return g.Row > 0 && g.Ruleset == other.Ruleset && g.table == other.table
}

// reached is the set of rules and rows that a run came to.
type reached map[string]bool

func ruleKey(ruleset, rule string) string { return ruleset + "\x00" + rule }

func rowKey(ruleset, at string, row int) string { return fmt.Sprint(ruleset, "\x01", at, "\x01", row) }

func (r reached) add(ruleset string, event run.Event) {
	switch e := event.(type) {
	case *run.RuleEvaluated:
		if e.Fired {
			r[ruleKey(ruleset, e.Rule)] = true
		}
	case *run.TableHit:
		for _, row := range e.Rows {
			r[rowKey(ruleset, e.At, row)] = true
		}
	}
}

// Gaps lists what none of the tests reached in a rule set. The tests may be those of its callers.
func Gaps(rs *ruleset.RuleSet, tests []TestResult) (gaps []Gap) {
	missed := func(key string) bool {
		return !slices.ContainsFunc(tests, func(t TestResult) bool { return t.reached[key] })
	}
	for _, rule := range rs.Rules {
		if missed(ruleKey(rs.Name, rule.Name)) && rule.Do != nil {
			gaps = append(gaps, Gap{rs.Name, rule.Name, 0, rs.File, rule.Line, ""})
			continue
		}
		for a := range rs.Walk(rule) {
			table, ok := a.Step.(*ruleset.Table)
			for i := 0; ok && i < len(table.Rows); i++ {
				if missed(rowKey(rs.Name, a.Path, i+1)) {
					gaps = append(gaps, Gap{rs.Name, rule.Name, i + 1, table.File, table.Rows[i].Line, a.Path})
				}
			}
		}
	}
	return gaps
}

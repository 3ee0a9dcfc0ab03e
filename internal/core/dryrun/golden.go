package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// testEpoch is the time of a test that names none, so that it gives the same result on every day.
var testEpoch = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// A TestResult is the outcome of one golden test.
type TestResult struct {
	Ruleset  string   `json:"ruleset"`
	Name     string   `json:"name"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Failures []string `json:"failures,omitempty"`

	reached reached
}

// Failed reports whether the test has any failure.
func (t TestResult) Failed() bool { return len(t.Failures) > 0 }

// Complaint gives a failed test's place, name and failures in one line.
func (t TestResult) Complaint() string {
	return fmt.Sprintf("%s:%d: the test %q failed: %s", t.File, t.Line, t.Name, strings.Join(t.Failures, "; "))
}

// Test runs a rule set's golden tests and the examples of its patterns. all holds what it may call.
func Test(ctx context.Context, rs *ruleset.RuleSet, all map[string]*ruleset.RuleSet) []TestResult {
	results := make([]TestResult, len(rs.Tests))
	for i, t := range rs.Tests {
		results[i] = TestResult{Ruleset: rs.Name, Name: t.Name, File: rs.File, Line: t.Line}
		p, err := play(ctx, rs, all, Scenario{t.Inputs, t.Answers, t.Effects, t.StartedBy, t.Acceptances, t.Vars, cmp.Or(t.Now, testEpoch)})
		if err != nil {
			results[i].Failures = []string{err.Error()}
		} else {
			results[i].Failures, results[i].reached = p.differences(t.Expect), p.reached
		}
	}
	return append(results, patternTests(ctx, rs)...)
}

func (p *player) differences(want ruleset.Expectation) (failures []string) {
	fail := func(format string, args ...any) { failures = append(failures, fmt.Sprintf(format, args...)) }
	s := p.state
	// A test that says nothing of the status does not pass by failing or by stopping half way.
	unexpected := want.Status == "" && want.Error == "" && (s.Failure != nil || s.Status == run.StatusRunning)
	if unexpected || want.Status != "" && want.Status != string(s.Status) {
		fail("the status is %s, not %s%s", s.Status, cmp.Or(want.Status, string(run.StatusCompleted)), p.reason())
	}
	switch f := s.Failure; {
	case want.Error == "":
	case f == nil:
		fail("there is no error, but %q was expected", want.Error)
	case f.Code != want.Error && !strings.Contains(f.Message, want.Error):
		fail("the error is %s (%s), not %q", f.Code, f.Message, want.Error)
	}
	for _, key := range slices.Sorted(maps.Keys(want.Outputs)) {
		failures = append(failures, differ("the output "+key, s.Outputs[key], want.Outputs[key], false)...)
	}
	if want.Decision != "" && want.Decision != s.Decision() {
		fail("the decision is %s, not %s", cmp.Or(s.Decision(), "missing"), want.Decision)
	}
	var findings, effects []map[string]any
	for _, f := range s.Findings() {
		findings = append(findings, map[string]any{
			"ruleset": f.Ruleset, "rule": f.Rule, "severity": f.Severity,
			"field": f.Field, "message": f.Message, "fix": f.Fix, "status": f.Status,
		})
	}
	for _, e := range p.outcome.Effects {
		effect := map[string]any{"action": e.Action}
		maps.Copy(effect, e.sent)
		effects = append(effects, effect)
	}
	failures = slices.Concat(failures, differInOrder("findings", "rule", findings, want.Findings),
		differInOrder("effects", "action", effects, want.Effects))
	if p.answered < len(p.Answers) {
		fail("answer %d was never asked for", p.answered+1)
	}
	if len(p.Effects) > 0 {
		fail("%d of the results under effects were never needed", len(p.Effects))
	}
	return failures
}

// reason says why the run stands where it does.
func (p *player) reason() string {
	switch s := p.state; {
	case s.Failure != nil:
		return fmt.Sprintf(": %s (rule %s, line %d)", s.Failure.Message, s.Failure.Rule, s.Failure.Line)
	case len(s.Effects) > 0:
		return fmt.Sprintf(": effects has no result for the action %s", s.Effects[0].Action)
	case s.Pause > 0:
		return fmt.Sprintf(": answers has none for pause %d", s.Pause)
	}
	return ""
}

// spell writes a value as JSON does, so that 1 and "1" differ.
func spell(value any) string {
	list := expr.Text([]any{value})
	return list[1 : len(list)-1]
}

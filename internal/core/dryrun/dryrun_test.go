package dryrun_test

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

var specs = services.Specs(effect.Standard(nil, nil, nil))

func parse(t *testing.T, source string) *ruleset.RuleSet {
	t.Helper()
	rs, problems := ruleset.Parse(ruleset.File{Path: "a.yaml", Content: []byte(source)}, specs)
	if rs == nil {
		t.Fatal(problems)
	}
	return rs
}

func TestTheLanguage(t *testing.T) {
	_, all, problems := ruleset.Load([]string{"testdata"}, specs)
	manual, err := os.ReadFile("../../../docs/language.md")
	if err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		rs := parse(t, block[1])
		all[rs.Name] = rs
	}
	if all["discount"] == nil {
		t.Error("the manual's rule sets were not found")
	}
	for _, rs := range all {
		for _, result := range dryrun.Test(t.Context(), rs, all) {
			t.Run(rs.Name+"/"+result.Name, func(t *testing.T) {
				for _, failure := range result.Failures {
					t.Errorf("%s:%d: %s", result.File, result.Line, failure)
				}
			})
		}
	}
}

const sample = `
name: sample
inputs: {n: {type: number, default: 1}, call: {type: boolean, default: false}}
outputs: {half: {type: number}, pin: {secret: true}}
rules:
  - {name: call, when: call, do: [{http: {url: "https://example.com/{{ n }}", headers: {Key: "{{ secrets.KEY }}"}}}]}
  - {name: ask, do: [{set: {half: "{{ 1 / n }}", pin: "1234"}}, {log: {message: "pin {{ pin }}"}}, {human: {title: "Is it {{ half }}?"}}]}
`

func TestAFailingGoldenTestSaysWhy(t *testing.T) {
	for test, want := range map[string]string{
		`inputs: {n: 0}`: "the status is failed, " +
			"not completed: cannot divide by zero (rule ask, line 7)",
		`inputs: {call: true}`:                                "effects has no result for the action http",
		`expect: {status: completed}`:                         "answers has none for pause 1",
		`answers: [{}], expect: {outputs: {half: "1"}}`:       `the output half is 1, not "1"`,
		`answers: [{}], expect: {error: oops}`:                `there is no error, but "oops" was expected`,
		`inputs: {n: 0}, expect: {error: limit}`:              `the error is expression (cannot divide by zero), not "limit"`,
		`answers: [{}, {}]`:                                   "answer 2 was never asked for",
		`answers: [{refused: true}]`:                          "answer 1 was accepted, but should be refused",
		`answers: [{values: {x: 1}}]`:                         "answer 1 was refused",
		`answers: [{}], expect: {decision: allow}`:            "the decision is missing, not allow",
		`answers: [{}], expect: {findings: [ask]}`:            `the findings are [], not ["ask"]`,
		`inputs: {call: true}, expect: {effects: []}`:         `the effects are ["http"], not []`,
		`inputs: {call: true}, expect: {effects: [{url: x}]}`: `effects.0.url is "https://example.com/1", not "x"`,
		`answers: [{}], effects: [1]`:                         "1 of the results under effects were never needed",
	} {
		results := dryrun.Test(t.Context(), parse(t, sample+"tests: [{name: t, "+test+"}]"), nil)
		if got := strings.Join(results[0].Failures, "; "); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", test, got, want)
		}
	}
}

func TestAnAcceptanceNamesARiskThatCanBeAccepted(t *testing.T) {
	rs := parse(t, `{name: a, rules: [{name: risky, do: [{check: {assert: "false", message: No, accept: {by: [ann@x.test]}}}]}]}`)
	if outcome, err := dryrun.Evaluate(t.Context(), rs, nil, dryrun.Scenario{
		Acceptances: []string{"risky"},
	}); err != nil || outcome.Decision != "allow" {
		t.Errorf("got %v, %v", outcome, err)
	}
	if _, err := dryrun.Evaluate(t.Context(), rs, nil, dryrun.Scenario{
		Acceptances: []string{"riksy"},
	}); err == nil || !strings.Contains(err.Error(), `did you mean "risky"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnOutcomeShowsTheWayAndNoSecret(t *testing.T) {
	rs := parse(t, sample)
	for want, scenario := range map[string]dryrun.Scenario{
		`"params":{"headers":{"Key":"{{ secrets.KEY }}"}`: {Inputs: map[string]any{"call": true}},
		`"title":"Is it 0.5?"`:                            {Inputs: map[string]any{"n": 2}},
		`"outputs":{"half":1,"pin":"********"},"changes":{"half":1,"pin":"********"},"rules":[{"ruleset":"sample","rule":"call","fired":false},` +
			`{"ruleset":"sample","rule":"ask","fired":true}],"logs":["pin ********"]`: {Answers: []ruleset.Answer{{}}},
	} {
		outcome, err := dryrun.Evaluate(t.Context(), rs, nil, scenario)
		if got, _ := json.Marshal(outcome); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestADryRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dryrun.Evaluate(ctx, parse(t, sample), nil, dryrun.Scenario{}); !fault.Is(err, fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

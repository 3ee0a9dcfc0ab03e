package dryrun

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// AsTest writes the recording as one item of a rule set's tests, in YAML, with its secret
// fields masked. It tries the test first, and refuses one that would not pass.
func (r *Recording) AsTest(ctx context.Context, name string) (string, error) {
	switch s := r.state; {
	case s.LinkedFrom != uuid.Nil:
		return "", errors.New("a run that began from a many-use link has no inputs of its own; save the run that it came from")
	case s.Status == run.StatusRunning, s.Status == run.StatusCancelled, r.timedOut, len(r.retries) > 0:
		return "", errors.New("a test cannot repeat a run that is running, was cancelled or retried, or timed out")
	}
	scenario, v := r.scenario(), r.verdict()
	p, err := play(ctx, r.Ruleset(), r.Rulesets, scenario)
	if err != nil {
		return "", fmt.Errorf("a test, which has no secret values, hand-overs or escalations, cannot repeat this run: %w", err)
	}
	// A fingerprint that the test's own values do not give is a digest of a secret.
	scenario.Acceptances = slices.DeleteFunc(slices.Clone(scenario.Acceptances), func(fingerprint string) bool {
		return !p.accepted[fingerprint]
	})
	expect := ruleset.Expectation{Status: v.Status, Decision: v.Decision, Error: v.Error}
	if failures := p.differences(expect); len(failures) > 0 {
		return "", errors.New("a test cannot repeat this run: " + failures[0])
	}
	// An output that holds a secret, the run's id or a later time would differ in the test.
	unrepeatable := slices.Concat(changedKeys(v.Outputs, p.state.Outputs), changedKeys(v.Outputs, r.state.Mask(r.Rulesets, v.Outputs)))
	expect.Outputs = maps.Clone(v.Outputs)
	maps.DeleteFunc(expect.Outputs, func(key string, _ any) bool { return slices.Contains(unrepeatable, key) })
	text := writeTest(name, scenario, expect)
	if len(unrepeatable) > 0 {
		text += "    # Left out, since a test cannot repeat them: " +
			strings.Join(slices.Compact(slices.Sorted(slices.Values(unrepeatable))), ", ") + "\n"
	}
	return text, nil
}

func (r *Recording) scenario() Scenario {
	s := r.state
	scenario := Scenario{
		Inputs: run.Secrets{}.Mask(r.Ruleset(), r.start.Inputs), StartedBy: s.StartedBy.Email, Vars: s.Vars, Now: s.StartedAt,
	}
	for _, fingerprint := range slices.Sorted(maps.Keys(r.standing)) {
		if r.standing[fingerprint] != nil {
			scenario.Acceptances = append(scenario.Acceptances, fingerprint)
		}
	}
	for _, stop := range r.stops {
		for _, came := range stop.events {
			switch e := came.Event.(type) {
			case *run.FormSubmitted:
				if e.Run == uuid.Nil {
					values := stop.form.Step(r.Rulesets).Fields.With(stop.form.Settings).Mask(e.Values)
					scenario.Answers = append(scenario.Answers, ruleset.Answer{
						Values: values, By: e.By.Email, Kind: string(e.By.Kind), Roles: came.roles,
					})
				}
			case *run.Received:
				body, _ := e.Mask.Hide(e.Body).(map[string]any) // a test can post nothing else
				scenario.Answers = append(scenario.Answers, ruleset.Answer{Values: body})
			case *run.FormExpired:
				if stop.form.Uses == 0 || stop.form.Quorum > 0 { // else the run had moved on
					scenario.Answers = append(scenario.Answers, ruleset.Answer{Expire: true})
				}
			case *run.EffectCompleted:
				scenario.Effects = append(scenario.Effects, ruleset.EffectResult{Value: e.Mask.Hide(e.Result)})
			case *run.EffectFailed:
				if e.RetryAt.IsZero() {
					scenario.Effects = append(scenario.Effects, failedResult(e.Error))
				}
			}
		}
	}
	return scenario
}

func failedResult(f *run.Failure) ruleset.EffectResult {
	if f.Status == 0 {
		return ruleset.EffectResult{Error: f.Message}
	}
	response, _ := expr.Normalize(map[string]any{"status": f.Status, "body": f.BodyMask.Hide(f.Body)}) // both are values already
	return ruleset.EffectResult{Value: response}
}

func writeTest(name string, s Scenario, expect ruleset.Expectation) string {
	w := new(document.Writer)
	blank := func(_ string, value any) bool {
		return slices.Contains([]string{"null", `""`, "{}", "[]"}, spell(value))
	}
	add := func(key string, value any) {
		if !blank(key, value) {
			w.Field(key, spell(value))
		}
	}
	list := func(key string, items []any) {
		if len(items) == 0 {
			return
		}
		w.Block(key, func() {
			for _, item := range items {
				w.Item(func() { w.Line(spell(item)) })
			}
		})
	}
	vars := map[string]any{}
	for name, value := range s.Vars {
		vars[name] = value
	}
	var answers, effects []any
	for _, a := range s.Answers {
		answer := map[string]any{"by": a.By, "kind": a.Kind, "roles": texts(a.Roles)}
		maps.DeleteFunc(answer, blank)
		if answer["values"] = a.Values; a.Expire {
			answers = append(answers, "expire")
		} else {
			answers = append(answers, answer)
		}
	}
	for _, result := range s.Effects {
		if result.Error != "" {
			result.Value = map[string]any{"error": result.Error}
		}
		effects = append(effects, result.Value)
	}
	w.Item(func() {
		add("name", name)
		add("now", s.Now.Format(time.RFC3339Nano))
		add("started_by", s.StartedBy)
		add("vars", vars)
		add("inputs", s.Inputs)
		add("acceptances", texts(s.Acceptances))
		list("answers", answers)
		list("effects", effects)
		w.Block("expect", func() {
			add("status", expect.Status)
			add("decision", expect.Decision)
			add("error", expect.Error)
			add("outputs", expect.Outputs)
		})
	})
	return w.String()
}

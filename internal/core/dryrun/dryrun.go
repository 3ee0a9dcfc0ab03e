// Package dryrun runs rule sets through the real evaluator with a fake clock. It
// performs no effect and stores nothing.
package dryrun

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Scenario is all that happens to a dry run from outside.
type Scenario struct {
	Inputs map[string]any
	// Answers are taken in order, one or more at each pause.
	Answers []ruleset.Answer
	// Effects holds a result for each outbound action outside notify.
	Effects []ruleset.EffectResult
	// StartedBy is an e-mail address. Without it the operator starts the run.
	StartedBy string
	// Acceptances name the rules, or fingerprints, whose findings count as accepted already.
	Acceptances []string
	Vars        map[string]string
	// Now is the time at the start; the present if zero.
	Now time.Time
}

type player struct {
	Scenario
	machine
	reached reached
	outcome Outcome
	// answered counts the answers taken.
	answered int
	// accepted holds the fingerprints that an acceptance stood for.
	accepted map[string]bool
}

// Evaluate runs a rule set until it ends, or needs an answer or a result that the
// scenario lacks. all holds what it may call. An error means that the scenario does not fit.
func Evaluate(ctx context.Context, rs *ruleset.RuleSet, all map[string]*ruleset.RuleSet, scenario Scenario) (Outcome, error) {
	p, err := play(ctx, rs, all, scenario)
	if err != nil {
		if ctx.Err() != nil {
			return Outcome{}, fault.New(fault.TooLarge, "the dry run was stopped before its end").WithCause(err)
		}
		return Outcome{}, fault.From(err)
	}
	return p.finish(ctx), nil
}

func play(ctx context.Context, rs *ruleset.RuleSet, all map[string]*ruleset.RuleSet, scenario Scenario) (*player, error) {
	p := &player{Scenario: scenario, reached: reached{}, accepted: map[string]bool{}}
	rulesets := map[string]*ruleset.RuleSet{}
	maps.Copy(rulesets, all)
	rulesets[rs.Name] = rs
	if err := checkAcceptances(scenario.Acceptances, rulesets); err != nil {
		return nil, err
	}
	p.machine = newMachine(uuid.Nil, cmp.Or(scenario.Now, time.Now()).UTC().Truncate(time.Millisecond), rulesets, scenario.Vars, p.record)
	p.env.Acceptance = func(f run.Finding, _ string) (*run.Acceptance, error) {
		if slices.Contains(scenario.Acceptances, f.Rule) || slices.Contains(scenario.Acceptances, f.Fingerprint) {
			p.accepted[f.Fingerprint] = true
			return &run.Acceptance{By: "the scenario"}, nil
		}
		return nil, nil
	}
	inputs, err := rs.Inputs.Validate(ctx, scenario.Inputs, nil)
	if err != nil {
		return nil, err
	}
	starter := access.Operator()
	if scenario.StartedBy != "" {
		starter = access.User(scenario.StartedBy)
	}
	origin := run.Origin{Ruleset: rs.Name, Version: rs.Version, StartedBy: starter.Actor}
	if err := p.do(ctx, run.Start{Origin: origin, Inputs: inputs}); err != nil {
		return nil, err
	}
	p.Inputs = inputs
	return p, runUntilStopped(ctx, p.advance)
}

var fingerprintShape = regexp.MustCompile(`^[0-9a-f]{32}$`)

// checkAcceptances refuses a misspelt rule, which would silently accept nothing.
func checkAcceptances(names []string, rulesets map[string]*ruleset.RuleSet) error {
	if len(names) == 0 {
		return nil
	}
	var acceptable []string
	for _, rs := range rulesets {
		for _, rule := range rs.Rules {
			for a := range rs.Walk(rule) {
				if check, ok := a.Step.(*ruleset.Check); ok && check.Accept != nil {
					acceptable = append(acceptable, rule.Name)
				}
			}
		}
	}
	slices.Sort(acceptable)
	for _, name := range names {
		if !slices.Contains(acceptable, name) && !fingerprintShape.MatchString(name) {
			return fault.New(fault.InvalidValues, "the acceptance %.100q names no rule whose check has accept%s",
				name, suggest.Hint(name, acceptable))
		}
	}
	return nil
}

// advance gives the run what it needs next, and reports whether there was any such thing.
func (p *player) advance(ctx context.Context) (bool, error) {
	s := p.state
	if ready := s.Ready(); len(ready) > 0 {
		report, known := p.resultOf(ready[0])
		if !known {
			return false, nil
		}
		return true, p.do(ctx, report)
	}
	switch {
	case s.Status == run.StatusRunning:
		return true, p.do(ctx, run.Tick{})
	case !s.Until.IsZero():
		p.env.Now = s.Until
		return true, p.do(ctx, run.Tick{})
	case p.answered == len(p.Answers) || len(s.Forms) == 0:
		return false, nil
	}
	// After the end, an answer can still try the last link.
	f, answer := s.Forms[len(s.Forms)-1], p.Answers[p.answered]
	if f.Closed != "" && !answer.Refused {
		return false, nil
	}
	p.answered++
	return true, p.answer(ctx, f, answer)
}

package dryrun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A path is the way that a run took, for comparing it with another.
type path struct {
	state *run.State
	// steps hold each rule's condition, and what it then did.
	steps []step
	// rules holds the current rule at each depth.
	rules     []string
	asked     []string
	performed []string
	// requests are the places of the effects in performed.
	requests []string
}

type step struct {
	ruleset, rule string
	event         run.Event
}

func (p *path) follow(event run.Event, rulesets map[string]*ruleset.RuleSet) {
	add := func(place run.Place) {
		if place.Depth < len(p.rules) {
			p.steps = append(p.steps, step{cmp.Or(place.In, p.state.Ruleset), p.rules[place.Depth], event})
		}
	}
	switch e := event.(type) {
	case *run.RuleEvaluated:
		for len(p.rules) <= e.Depth {
			p.rules = append(p.rules, "")
		}
		p.rules[e.Depth] = e.Rule
		add(e.Place)
	case *run.RuleWrote:
		add(e.Place)
	case *run.FindingAdded:
		add(e.Place)
	case *run.FormOpened:
		add(e.Place)
		f := p.state.Form(e.Pause)
		p.asked = append(p.asked, ruleAt(rulesets, f.Ruleset, f.At))
	case *run.EffectRequested:
		if e.Pause == 0 && e.Repeats == 0 {
			add(e.Place)
			p.performed, p.requests = append(p.performed, e.Action), append(p.requests, placeOfEffect(&e.Effect, rulesets))
		}
	}
}

// outcome says what a step did, without what differs between any two runs.
func (s step) outcome() string {
	switch e := s.event.(type) {
	case *run.RuleEvaluated:
		return expr.Text([]any{e.Fired, e.Set, e.Append})
	case *run.RuleWrote:
		return expr.Text([]any{e.Set, e.Append})
	case *run.FindingAdded:
		return fmt.Sprint(e.Severity, e.Status)
	case *run.EffectRequested:
		return fmt.Sprint(e.Action, e.Holes)
	}
	return run.TypeOf(s.event)
}

func (s step) idle() bool {
	e, ok := s.event.(*run.RuleEvaluated)
	return ok && !e.Fired && e.Set == nil && e.Append == nil
}

func (s step) sameRule(t step) bool { return s.ruleset == t.ruleset && s.rule == t.rule }

// startsOutside reports whether the first step is of a rule that rulesets lack.
func startsOutside(steps []step, rulesets map[string]*ruleset.RuleSet) bool {
	if len(steps) == 0 {
		return false
	}
	rs := rulesets[steps[0].ruleset]
	return rs == nil || !slices.ContainsFunc(rs.Rules, func(rule *ruleset.Rule) bool { return rule.Name == steps[0].rule })
}

// firstDifference finds the first rule that fired on only one path, or did something else on each.
func firstDifference(before, after []step, old, draft map[string]*ruleset.RuleSet) step {
	for len(before)+len(after) > 0 {
		side := &after
		switch {
		case len(before) > 0 && len(after) > 0 && before[0].sameRule(after[0]):
			if before[0].outcome() != after[0].outcome() {
				return after[0]
			}
			before, after = before[1:], after[1:]
			continue
		case len(before) == 0, startsOutside(after, old):
		// Of two rules that both versions have, the one that the other path comes to later is not the cause.
		case startsOutside(before, draft), !slices.ContainsFunc(after, before[0].sameRule):
			side = &before
		}
		if !(*side)[0].idle() {
			return (*side)[0]
		}
		*side = (*side)[1:]
	}
	return step{}
}

// A Verdict is what a run came to.
type Verdict struct {
	Status   string         `json:"status"`
	Outputs  map[string]any `json:"outputs,omitempty"`
	Decision string         `json:"decision,omitempty"`
	// Error is the failure's code.
	Error string `json:"error,omitempty"`
	// Findings and Asked name the rules that added a finding or opened a form, and Performed the outbound actions.
	Findings  []string `json:"findings,omitempty"`
	Asked     []string `json:"asked,omitempty"`
	Performed []string `json:"performed,omitempty"`
}

// String gives the verdict in one line.
func (v Verdict) String() string {
	parts := []string{v.Status, v.Decision, v.Error}
	list := func(label string, names []string) {
		if len(names) > 0 {
			parts = append(parts, label+" "+strings.Join(names, "+"))
		}
	}
	list("findings of", v.Findings)
	list("asking in", v.Asked)
	list("performing", v.Performed)
	if len(v.Outputs) > 0 {
		parts = append(parts, fmt.Sprintf("%.200s", expr.Text(v.Outputs)))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (p *path) verdict() Verdict {
	s := p.state
	v := Verdict{Status: string(s.Status), Outputs: s.Outputs, Decision: s.Decision(), Asked: p.asked, Performed: p.performed}
	if s.Failure != nil {
		v.Error = s.Failure.Code
	}
	for _, f := range s.Findings() {
		v.Findings = append(v.Findings, f.Rule)
	}
	return v
}

// changedKeys lists, sorted, the keys under which two maps differ.
func changedKeys(a, b map[string]any) (keys []string) {
	for _, values := range []map[string]any{a, b} {
		for key := range values {
			if !expr.Equal(a[key], b[key]) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// samePath compares all but the outputs.
func (v Verdict) samePath(w Verdict) bool {
	return v.Status == w.Status && v.Decision == w.Decision && v.Error == w.Error &&
		slices.Equal(v.Findings, w.Findings) && slices.Equal(v.Asked, w.Asked) && slices.Equal(v.Performed, w.Performed)
}

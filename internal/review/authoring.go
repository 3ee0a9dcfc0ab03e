package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// draftTimeout bounds the dry runs of one call, and each replayed run, whatever timeout a draft gives itself.
const draftTimeout = 30 * time.Second

// ListActions describes every action that rule sets can use on this engine.
func (svc *Service) ListActions(_ context.Context, p access.Principal) ([]ruleset.ActionDoc, error) {
	if err := permit.Tool(p, "list_actions"); err != nil {
		return nil, err
	}
	return ruleset.Actions(svc.catalog.ActionSpecs()), nil
}

// A draft is rule sets that are not saved, with all that they may call.
type draft struct {
	sets     []*ruleset.RuleSet
	all      map[string]*ruleset.RuleSet
	problems ruleset.Problems
}

func (svc *Service) readDraft(ctx context.Context, p access.Principal, files []ruleset.File) (d draft, err error) {
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return d, err
	}
	if d.sets, d.problems, err = svc.catalog.Parse(files); err != nil {
		return d, err
	}
	d.problems, d.all = svc.catalog.Judge(c, p, d.sets, d.problems), c.CallableFrom(p)
	for _, rs := range d.sets {
		d.all[rs.Name] = rs
	}
	return d, nil
}

// Check finds what publishing files would find and, if they are sound, runs their golden
// tests. A failing test of a caller is a warning. It stores nothing.
func (svc *Service) Check(ctx context.Context, p access.Principal, files ...ruleset.File) (ruleset.Problems, []dryrun.TestResult, error) {
	if err := permit.Tool(p, "check_ruleset"); err != nil {
		return nil, nil, err
	}
	done, err := svc.pacer.DraftTurn(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	d, err := svc.readDraft(ctx, p, files)
	if err != nil || d.problems.Failed() {
		return d.problems, nil, err
	}
	return append(d.problems, d.brokenCallers(ctx, p)...), d.test(ctx, d.sets), nil
}

// affects reports whether the draft replaces any of a rule set's closure.
func (d draft) affects(closure map[string]*ruleset.RuleSet) bool {
	return slices.ContainsFunc(d.sets, func(rs *ruleset.RuleSet) bool { return closure[rs.Name] != nil })
}

// test runs the golden tests of sets, with the draft in place.
func (d draft) test(ctx context.Context, sets []*ruleset.RuleSet) (tests []dryrun.TestResult) {
	ctx, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	for _, rs := range sets {
		tests = append(tests, dryrun.Test(ctx, rs, d.all)...)
	}
	return tests
}

// brokenCallers warns of each test that fails in a rule set of p's that calls the draft.
func (d draft) brokenCallers(ctx context.Context, p access.Principal) (warnings ruleset.Problems) {
	var callers []*ruleset.RuleSet
	for _, name := range slices.Sorted(maps.Keys(d.all)) {
		if p.Reaches(name) && !slices.Contains(d.sets, d.all[name]) && d.affects(catalog.ClosureOf(d.all, name)) {
			callers = append(callers, d.all[name])
		}
	}
	for _, t := range d.test(ctx, callers) {
		if t.Failed() {
			warnings = append(warnings, ruleset.Problem{
				File: t.File, Line: t.Line, Column: 1, Warning: true,
				Message: fmt.Sprintf("the test %q of the caller %s fails with this draft: %s", t.Name, t.Ruleset, t.Failures[0]),
			})
		}
	}
	return warnings
}

// Evaluate makes a dry run of a rule set: that of the draft files with the given
// name, else the published one. Without a name it is the draft's first. The run
// sees only the scenario's vars, never the server's.
func (svc *Service) Evaluate(
	ctx context.Context,
	p access.Principal,
	name string,
	files []ruleset.File,
	scenario dryrun.Scenario,
) (dryrun.Outcome, error) {
	if err := permit.Tool(p, "evaluate_ruleset"); err != nil {
		return dryrun.Outcome{}, err
	}
	done, err := svc.pacer.DraftTurn(ctx, p)
	if err != nil {
		return dryrun.Outcome{}, err
	}
	defer done()
	rs, all, err := svc.toEvaluate(ctx, p, name, files)
	if err != nil {
		return dryrun.Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	return dryrun.Evaluate(ctx, rs, all, scenario)
}

func (svc *Service) toEvaluate(
	ctx context.Context,
	p access.Principal,
	name string,
	files []ruleset.File,
) (*ruleset.RuleSet, map[string]*ruleset.RuleSet, error) {
	var d draft
	if len(files) > 0 {
		var err error
		if d, err = svc.readDraft(ctx, p, files); err != nil {
			return nil, nil, err
		}
		if d.problems.Failed() {
			return nil, nil, fault.From(d.problems)
		}
	}
	for _, rs := range d.sets {
		if rs.Name == cmp.Or(name, rs.Name) {
			return rs, d.all, nil
		}
	}
	en, err := svc.catalog.Entry(ctx, p, name)
	switch {
	case err != nil:
		return nil, nil, err
	case en.Closure == nil:
		return nil, nil, en.Unstartable()
	case d.all == nil:
		return en.Set, en.Closure, nil
	}
	return en.Set, d.all, nil
}

package runs

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Perform performs one outbound action as a run of its own, whose output is result.
// The parameters are values, never templates, so they cannot name a secret.
func (svc *Service) Perform(ctx context.Context, p access.Principal, action string, params map[string]any) (Result, error) {
	specs := svc.catalog.Actions(p)
	i := slices.IndexFunc(specs, func(spec ruleset.EffectSpec) bool { return spec.Name == action })
	if i < 0 {
		return Result{}, fault.New(fault.NotFound, "there is no action %.64q", action)
	}
	params, err := ownValues(params)
	if err == nil {
		_, err = specs[i].Params.Validate(ctx, params, nil)
	}
	if err != nil {
		return Result{}, fault.From(err)
	}
	own := BuiltIn{Name: access.ActionToolPrefix + action, Source: singleAction(action, params), Inputs: map[string]any{"params": params}}
	if call := callIn(ctx); call != nil {
		own.ID, own.request = call.deed.Run, call.deed.String()
	} else if own.ID, err = uuid.NewV7(); err != nil {
		return Result{}, err
	}
	return svc.StartBuiltIn(ctx, p, own)
}

// A BuiltIn is a run of a rule set that the server wrote, and that is never published.
type BuiltIn struct {
	// Name is what the run is listed under.
	Name   string
	Source []byte
	Inputs map[string]any
	// ID is the run's. A second start with it returns the first run.
	ID uuid.UUID

	request string
}

// StartBuiltIn waits as [Service.Start] does. The caller has checked p's right to it.
func (svc *Service) StartBuiltIn(ctx context.Context, p access.Principal, own BuiltIn) (Result, error) {
	rs, problems := ruleset.Parse(ruleset.File{Path: own.Name, Content: own.Source}, svc.catalog.ActionSpecs())
	if rs == nil {
		return Result{}, fault.New(fault.InvalidValues, "%s", problems[0].Message)
	}
	inputs, err := ownValues(own.Inputs)
	if err == nil {
		inputs, err = rs.Inputs.Validate(ctx, inputs, nil)
	}
	if err != nil {
		return Result{}, fault.From(err)
	}
	if err := svc.catalog.StoreSource(ctx, rs); err != nil {
		return Result{}, err
	}
	origin := run.Origin{Ruleset: own.Name, Version: rs.Version, StartedBy: p.Actor, Request: own.request}
	l := launch{id: own.ID, start: run.Start{Origin: origin, Inputs: inputs}, rulesets: map[string]*ruleset.RuleSet{own.Name: rs}}
	return svc.launchAndSettle(ctx, p, l, maxWait)
}

// Inspect tells whoever started a built-in run whether it has ended, and its findings as they are stored.
func (svc *Service) Inspect(ctx context.Context, id uuid.UUID) (ended bool, _ []run.Finding, _ error) {
	r, err := svc.hold(ctx, id)
	if err != nil {
		return false, nil, err
	}
	defer r.release()
	return r.state.Status.Ended(), r.state.Findings(), nil
}

// singleAction writes the rule set that passes the given parameters to an action. They are secret, since a
// header may hold a key; the result is what the caller asked for, whatever it repeats of them.
func singleAction(action string, params map[string]any) []byte {
	holes := map[string]any{"into": "got"}
	for name, value := range params {
		if value != nil {
			holes[name] = fmt.Sprintf("{{ params[%q] }}", name)
		}
	}
	return fmt.Appendf(nil, `name: action
inputs: {params: {type: object, secret: true}}
outputs: {result: {type: object}}
rules:
  - name: perform
    do:
      - %s: %s
      - set: {result: "{{ reveal(got == null || type(got) == map ? got : {'value': got}) }}"}
`, action, expr.Text(holes))
}

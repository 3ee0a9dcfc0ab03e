package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Actions lists the outbound actions that p may perform by themselves.
func (e *Engine) Actions(p access.Principal) []ruleset.EffectSpec {
	c := e.catalog.latest.Load()
	return slices.DeleteFunc(slices.Clone(e.specs), func(spec ruleset.EffectSpec) bool { return !c.hasTool(spec) || !p.CanPerform(spec.Name) })
}

// hasTool is false if a rule set had the tool's name first. It keeps the name even once it is
// deleted, since tokens and stored runs go by that.
func (c *catalog) hasTool(spec ruleset.EffectSpec) bool {
	return !spec.Local && c.entries[access.ActionToolPrefix+spec.Name] == nil
}

// toolCollisions refuses a new rule set that is named like an action's tool.
func (e *Engine) toolCollisions(c *catalog, sets []*ruleset.RuleSet) (problems ruleset.Problems) {
	for _, rs := range sets {
		name, alike := strings.CutPrefix(rs.Name, access.ActionToolPrefix)
		switch action, known := e.actions[name]; {
		case !alike || !known || action.Local:
		case c.hasTool(action.EffectSpec):
			problems = append(problems, problemIn(rs, "%q is the name of the tool of the action %s; choose another", rs.Name, name))
		default:
			warning := problemIn(rs, "the action %s has no tool of its own, since this rule set had the name first", name)
			warning.Warning = true
			problems = append(problems, warning)
		}
	}
	return problems
}

// Perform performs one outbound action as a run of its own, whose output is result.
// The parameters are values, never templates, so they cannot name a secret.
func (e *Engine) Perform(ctx context.Context, p access.Principal, action string, params map[string]any) (Result, error) {
	specs := e.Actions(p)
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
	rs, problems := ruleset.Parse(ruleset.File{Path: action, Content: singleAction(action, params)}, e.specs)
	if rs == nil {
		return Result{}, fault.New(fault.InvalidValues, "%s", problems[0].Message)
	}
	if err := e.storeSource(ctx, rs); err != nil {
		return Result{}, err
	}
	name := access.ActionToolPrefix + action
	l := launch{rulesets: map[string]*ruleset.RuleSet{name: rs}}
	l.start = run.Start{Origin: run.Origin{Ruleset: name, Version: rs.Version, StartedBy: p.Actor}, Inputs: map[string]any{"params": params}}
	if call := callIn(ctx); call != nil {
		l.id, l.start.Request = call.deed.Run, call.deed.String()
	} else if l.id, err = uuid.NewV7(); err != nil {
		return Result{}, err
	}
	return e.launchAndSettle(ctx, p, l, maxWait)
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

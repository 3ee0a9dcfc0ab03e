package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// ActionSpecs describes the outbound actions that rule sets can use.
func (svc *Service) ActionSpecs() []ruleset.EffectSpec { return svc.specs }

// PublishedNames lists the published rule sets, sorted.
func (svc *Service) PublishedNames(ctx context.Context) ([]string, error) {
	c, err := svc.Current(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(c.Sets())), nil
}

// Actions lists the outbound actions that p may perform by themselves.
func (svc *Service) Actions(p access.Principal) []ruleset.EffectSpec {
	c := svc.Latest()
	return slices.DeleteFunc(
		slices.Clone(svc.specs),
		func(spec ruleset.EffectSpec) bool { return !c.hasTool(spec) || !p.CanPerform(spec.Name) },
	)
}

// hasTool is false if a rule set had the tool's name first. It keeps the name even once it is
// deleted, since tokens and stored runs go by that.
func (c *Snapshot) hasTool(spec ruleset.EffectSpec) bool {
	return !spec.Local && c.Entries[access.ActionToolPrefix+spec.Name] == nil
}

// toolCollisions refuses a new rule set that is named like an action's tool.
func (svc *Service) toolCollisions(c *Snapshot, sets []*ruleset.RuleSet) (problems ruleset.Problems) {
	for _, rs := range sets {
		name, alike := strings.CutPrefix(rs.Name, access.ActionToolPrefix)
		switch action, known := svc.actions[name]; {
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

// ToolNames lists what a selector may name beside the built-in tools.
func (svc *Service) ToolNames(ctx context.Context) ([]string, error) {
	names, err := svc.PublishedNames(ctx)
	for _, spec := range svc.Actions(access.Operator()) {
		names = append(names, access.ActionToolPrefix+spec.Name)
	}
	return names, err
}

// Tools names the MCP tools that p has.
func (svc *Service) Tools(p access.Principal) []string {
	names := []string{}
	for _, rs := range svc.Callable(p) {
		names = append(names, rs.Name)
	}
	own := slices.Clip(names) // a rule set keeps its name over a tool that came later
	names = append(names, slices.DeleteFunc(p.BuiltInTools(), func(name string) bool { return slices.Contains(own, name) })...)
	for _, spec := range svc.Actions(p) {
		names = append(names, access.ActionToolPrefix+spec.Name)
	}
	return names
}

package services_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func idleAction(name string) effect.Action {
	return effect.Action{EffectSpec: ruleset.EffectSpec{Name: name}, Perform: func(context.Context, effect.Call) (any, error) { return "done", nil }}
}

func TestNoTwoToolsHaveOneName(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(edition("action_late", "one"), `{name: replay}`)
		caller := r.agent(access.Grant{Rulesets: []string{"action_late"}, Tools: "action_late"})
		r.config.Actions = []effect.Action{idleAction("early"), idleAction("late")}
		r.restart(0)

		refusal := r.refused(fault.InvalidRuleset, errOf(r.Catalog.Publish(r.ctx, operator, sourceFiles(`{name: action_early}`)...)))
		r.same(strings.Contains(r.json(refusal), "the tool of the action early"), true)
		r.same(r.propose(operator, `{name: action_early}`).Status, catalog.ProposalInvalid)
		synced, err := r.Catalog.SyncFolder(r.ctx, sourceFiles(`{name: action_early}`))
		r.check(err)
		r.same(synced.Warnings.Failed(), true)

		r.publish(edition("action_late", "two"))
		r.same(r.startAs(caller, "action_late", nil).Outputs["edition"], "two")
		tools := slices.Sorted(slices.Values(r.Catalog.Tools(operator)))
		r.same(slices.Compact(slices.Clone(tools)), tools)
		r.same(slices.Contains(tools, "action_early"), true)
		r.same(slices.Contains(tools, "action_late"), true)

		r.refused(fault.NotFound, errOf(r.Runs.Perform(r.ctx, caller, "late", nil)))
		r.check(r.Catalog.DeleteRuleset(r.ctx, operator, "action_late"))
		r.refused(fault.NotFound, errOf(r.Runs.Perform(r.ctx, caller, "late", nil)))
	})
}

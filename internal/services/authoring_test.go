package services_test

import (
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func TestADraftStoresNothingAndReachesOnlyItsAuthorsScope(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(edition("mine", "one"), edition("theirs", "two"))
		author := r.agent(access.Grant{Rulesets: []string{"mine"}, Tools: "authoring"})
		before := len(r.commits())
		calling := func(callee string) string {
			return `{name: draft, outputs: {got: {}}, rules: [{do: [{rule: {ruleset: ` + callee + `, into: c}}, {set: {got: "{{ c.edition }}"}}]}],
				tests: [{name: passes, expect: {outputs: {got: one}}}, {name: fails, expect: {outputs: {got: two}}}]}`
		}
		problems, tests, err := r.Review.Check(r.ctx, author, sourceFiles(calling("mine"))...)
		r.check(err)
		r.same(len(problems), 0)
		r.same(len(tests[0].Failures), 0)
		r.same(len(tests[1].Failures), 1)
		r.refused(fault.InvalidRuleset, errOf(r.Review.Evaluate(r.ctx, author, "", sourceFiles(calling("theirs")), dryrun.Scenario{})))
		r.refused(fault.NotFound, errOf(r.Review.Evaluate(r.ctx, author, "theirs", nil, dryrun.Scenario{})))

		peek := `{name: peek, outputs: {v: {}}, rules: [{do: [{set: {v: "{{ vars.V }}"}}]}]}`
		outcome, err := r.Review.Evaluate(r.ctx, author, "", sourceFiles(peek), dryrun.Scenario{})
		r.check(err)
		r.same(outcome.Status, runs.Failed)
		r.same(len(r.commits()), before)
	}, func(c *services.Config) { c.Vars = map[string]string{"V": "the server's"} })
}

func TestAGroupOnlyNarrows(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: mine}`, `{name: also}`, `{name: theirs}`)
		r.check(errOf(r.Identity.SaveGroup(r.ctx, operator, identity.Group{Name: "desk", Tools: "mine, theirs, manage, get_run"})))
		p, err := r.Identity.Narrow(r.ctx, r.agent(access.Grant{Rulesets: []string{"mine", "also"}}), "desk")
		r.check(err)
		r.same(r.Catalog.Tools(p), []string{"mine", "get_run"})
		r.startAs(p, "mine", nil)
		r.refused(fault.Forbidden, errOf(r.Runs.Start(r.ctx, p, runs.StartRequest{Ruleset: "also"})))
		r.refused(fault.NotFound, errOf(r.Runs.Start(r.ctx, p, runs.StartRequest{Ruleset: "theirs"})))
		r.check(r.Identity.DeleteGroup(r.ctx, operator, "desk"))
		r.refused(fault.NotFound, errOf(r.Identity.Narrow(r.ctx, p, "desk")))
	})
}

func TestAPromptNeedsItsGrantAndArguments(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: shop, prompts: {order: {arguments: {n: {type: integer, required: true}}, messages: [{text: "Buy {{ n + 1 }}"}]}}}`)
		p, two := r.agent(access.Grant{AllRulesets: true, Prompts: true}), map[string]string{"n": "2"}
		messages, err := r.Catalog.Prompt(r.ctx, p, "shop_order", two)
		r.check(err)
		r.same(messages, []catalog.PromptMessage{{Role: "user", Text: "Buy 3"}})
		r.refused(fault.InvalidValues, errOf(r.Catalog.Prompt(r.ctx, p, "shop_order", map[string]string{"n": ""})))
		r.refused(fault.NotFound, errOf(r.Catalog.Prompt(r.ctx, r.agent(access.Grant{AllRulesets: true}), "shop_order", two)))
	})
}

func TestARulesetWhoseActionHasGoneHarmsNoOther(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, `{name: worker, rules: [{do: [{human: {}}, {toil: {seconds: 1}}]}]}`, `{name: boss, rules: [{do: [{rule: {ruleset: worker}}]}]}`)
		stranded := r.start("worker", nil)
		r.config.Actions = nil
		r.restart(0)
		r.refused(fault.Disabled, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "boss"})))
		r.refused(fault.Internal, errOf(r.submit(linkHolder, stranded, nil)))
		r.start("ask", nil)
		listed, err := r.Runs.Forms(r.ctx, operator, journal.Page{})
		r.check(err)
		r.same(len(listed.Forms), 1)

		withToil(&r.config)
		r.restart(0)
		r.same(r.answer(stranded, nil).Status, runs.Completed)
	}, withToil)
}

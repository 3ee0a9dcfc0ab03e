package services_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// edition is a rule set that says which edition it is.
func edition(name, text string) string {
	return `{name: ` + name + `, outputs: {edition: {}}, rules: [{do: [{set: {edition: ` + text + `}}]}]}`
}

func TestARunFinishesOnItsOwnVersions(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, edition("last", "old"), `
name: parent
outputs: {text: {}}
rules:
  - do:
      - rule: {ruleset: ask, into: child}
      - rule: {ruleset: last, into: last}
      - set: {text: "{{ child.said }} {{ last.edition }}"}
`)
		old := r.start("parent", nil)
		r.publish(edition("last", "new"), strings.Replace(askSource, "{{ answer.word }}", "{{ answer.word }}!", 1))
		current := r.start("parent", nil)
		r.refused(fault.Conflict, r.Catalog.DeleteRuleset(r.ctx, operator, "last"))
		breaking, err := r.Catalog.Publish(r.ctx, operator, sourceFiles(`{name: last}`)...)
		r.check(err)
		r.same(breaking.Warnings[0].File, "parent.yaml")
		for _, name := range []string{"parent", "last", "ask"} {
			r.check(r.Catalog.DeleteRuleset(r.ctx, operator, name))
		}
		r.restart(0)
		r.same(r.answer(old, sayYes).Outputs["text"], "yes old")
		r.same(r.answer(current, sayYes).Outputs["text"], "yes! new")
	})
}

func TestRollback(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(edition("a", "one"))
		r.refused(fault.Conflict, errOf(r.Catalog.Rollback(r.ctx, operator, "a", "")))
		r.publish(edition("a", "two"))
		two := r.start("a", nil)
		r.check(errOf(r.Catalog.Rollback(r.ctx, operator, "a", "")))
		r.same(r.start("a", nil).Outputs["edition"], "one")
		r.check(errOf(r.Catalog.Rollback(r.ctx, operator, "a", strings.ToUpper(two.Version[:15]))))
		r.same(r.start("a", nil).Version, two.Version)
		r.refused(fault.NotFound, errOf(r.Catalog.Rollback(r.ctx, operator, "a", "zz")))
	})
}

func TestPublishedRulesetsFollowAFolder(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		step := func(what, path, source string, warnings int, serving any) {
			t.Helper()
			files := []ruleset.File{{Path: "rules/other.yaml", Content: []byte(`{name: other}`)}}
			if path != "" {
				files = append(files, ruleset.File{Path: "rules/" + path, Content: []byte(source)})
			}
			result, err := r.Catalog.SyncFolder(r.ctx, files)
			r.check(err)
			r.restart(0)
			before := len(r.commits())
			r.check(errOf(r.Catalog.SyncFolder(r.ctx, files)))
			r.sameFor(what, len(r.commits()), before)
			run, err := r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "a"})
			served := run.Outputs["edition"]
			if err != nil {
				served = fault.From(err).Code
			}
			r.sameFor(what, len(result.Warnings), warnings)
			r.sameFor(what, served, serving)
		}
		step("new", "a.yaml", edition("a", "one"), 0, "one")
		step("edited", "a.yaml", edition("a", "two"), 0, "two")
		step("broken", "a.yaml", "name: [", 1, "two")
		step("calling nothing", "a.yaml", `{name: a, rules: [{do: [{rule: {ruleset: gone}}]}]}`, 1, "two")
		step("removed", "", "", 0, fault.Disabled)
		step("back, renamed", "b.yaml", edition("a", "two"), 0, "two")
		r.publish(edition("a", "api"))
		step("published by other means", "b.yaml", edition("a", "two"), 0, "api")
		step("edited over that", "b.yaml", edition("a", "older"), 1, "api")
		step("pulled", "b.yaml", edition("a", "api"), 0, "api")
		step("edited again", "b.yaml", edition("a", "three"), 0, "three")
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "a", false)))
		step("edited while disabled", "b.yaml", edition("a", "four"), 0, fault.Disabled)
		step("removed while disabled", "", "", 0, fault.Disabled)
		step("back while disabled", "b.yaml", edition("a", "four"), 0, fault.Disabled)
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "a", true)))
		step("enabled", "b.yaml", edition("a", "four"), 0, "four")
		step("holding another name", "b.yaml", edition("c", "five"), 0, fault.Disabled)
	})
}

func TestAnOlderFileDoesNotUndoAnAcceptedProposal(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		follow := func(text string) ruleset.Problems {
			result, err := r.Catalog.SyncFolder(r.ctx, sourceFiles(edition("a", text)))
			r.check(err)
			return result.Warnings
		}
		_ = follow("one")
		accepted, edited := r.propose(operator, edition("a", "accepted")), r.propose(operator, edition("a", "edited"))
		r.check(r.accept(accepted))
		conflict := r.json(follow("edited"))
		for _, version := range []string{accepted.Rulesets[0].Version, edited.Rulesets[0].Version} {
			if !strings.Contains(conflict, version[:19]) {
				t.Errorf("%s does not name %s", conflict, version)
			}
		}
		r.same(r.start("a", nil).Outputs["edition"], "accepted")
		trail, err := r.Console.Audit(r.ctx, operator, journal.Page{})
		r.check(err)
		r.same(trail.Entries[0].Type, "ruleset.conflicted")

		r.publish(edition("a", "edited"))
		r.restart(0)
		r.same(follow("later"), nil)
		r.same(r.start("a", nil).Outputs["edition"], "later")
	})
}

package services_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

const bonusSource = `
name: bonus
inputs: {who: {type: string}, score: {type: number}}
outputs: {band: {type: string, options: [low, high]}, remark: {type: string}, private: {type: string}}
expose: [band, remark]
rules:
  - {name: start, do: [{set: {band: low, remark: fine, private: "{{ who }}"}}]}
  - {name: high, when: score > 5, do: [{set: {band: high}}]}
`

func bonusWith(edits ...string) string { return strings.NewReplacer(edits...).Replace(bonusSource) }

func (r *rig) author(logs access.Level, rulesets ...string) access.Principal {
	r.t.Helper()
	return r.agent(access.Grant{Rulesets: rulesets, Tools: "authoring,manage,replay", Logs: logs})
}

func (r *rig) propose(p access.Principal, sources ...string) review.Proposal {
	r.t.Helper()
	proposal, err := r.Review.Propose(r.ctx, p, review.ProposalRequest{Files: sourceFiles(sources...), Rationale: "A reason."})
	r.check(err)
	return proposal
}

func (r *rig) proposal(p access.Principal, id string) review.Proposal {
	r.t.Helper()
	proposal, err := r.Review.Proposal(r.ctx, p, id)
	r.check(err)
	return proposal
}

func (r *rig) accept(p review.Proposal) error {
	return errOf(r.Review.AcceptProposal(r.ctx, operator, p.ID))
}

func TestATokensReportHoldsOnlyExposedValues(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		const hidden = "Hidden Name"
		r.publish(bonusSource, `{name: payroll, outputs: {b: {type: object}}, expose: [b], rules: [{do: [{rule: {ruleset: bonus, with: {who: a, score: 6}, into: b}}]}]}`)
		r.start("bonus", values{"who": hidden, "score": 6})
		beyond, reader := r.start("payroll", nil), r.author(access.Read, "bonus")
		for _, draft := range []string{
			bonusWith("remark: fine", `remark: "{{ who }}"`),
			bonusWith("remark]", "remark, private, who]", "> 5", "> 7"),
			bonusWith("{set: {band: high}}", `{fail: "{{ who }}"}`),
			bonusWith("{set: {band: high}}", `{check: {assert: "false", message: "{{ who }}"}}`),
			bonusWith("{set: {band: high}}", `{human: {title: "{{ who }}", fields: {ok: {type: boolean}}, into: a}}`),
		} {
			report, err := r.Review.Replay(r.ctx, reader, sourceFiles(draft), nil)
			r.check(err)
			proposal := r.propose(reader, draft)
			r.same(report.Replayed, 1)
			r.same(report.Same, 0)
			r.same(r.proposal(operator, proposal.ID).Replay.Replayed, 2)
			if shown := r.json([]any{report, proposal, r.proposal(reader, proposal.ID)}); strings.Contains(shown, hidden) || strings.Contains(shown, beyond.RunID) {
				t.Errorf("the token was shown %s", shown)
			}
		}
		draft := bonusWith("remark: fine", `remark: "{{ who }}"`, "> 5", "> 7")
		r.same(r.propose(reader, draft).Replay.Runs[0].After.Outputs, values{"band": "low", "remark": forms.Masked})
		r.same(r.replay(draft).Runs[0].After.Outputs["remark"], hidden)
		blind := r.propose(r.author(access.None, "bonus"), draft).Replay.Runs[0]
		r.same(blind.Before.Outputs, nil)
		r.same(blind.After.Outputs, nil)
		r.same(blind.String(), "was completed; would be completed, with a change to band+remark (from rule start on)")

		outsider := r.author(access.Read, "payroll")
		r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, outsider, sourceFiles(draft), nil)))
		r.refused(fault.NotFound, errOf(r.Review.Proposal(r.ctx, outsider, r.propose(reader, draft).ID)))
	})
}

func TestErasingARunTakesItsValuesOutOfProposals(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		const name = "Kim Exposed"
		source := bonusWith("remark: fine", `remark: "{{ who }}"`)
		r.publish(source)
		run := r.start("bonus", values{"who": name, "score": 6})
		id := r.propose(operator, strings.Replace(source, "> 5", "> 7", 1)).ID
		flip := r.proposal(operator, id).Replay.Runs[0]
		r.same(flip.Before.Outputs, values{"band": "high", "remark": name})
		r.same(flip.After.Outputs, values{"band": "low", "remark": name})

		r.check(r.Runs.EraseRun(r.ctx, operator, run.RunID))
		flip = r.proposal(operator, id).Replay.Runs[0]
		r.same(flip.RunID, run.RunID)
		r.same(flip.Rule, "high")
		r.same(flip.Before.Outputs, nil)
		r.same(flip.After.Outputs, nil)
		for _, c := range r.commits() {
			for _, event := range c.Events {
				if strings.Contains(string(event.Data), name) {
					t.Errorf("%s still holds the name", c.Stream)
				}
			}
		}
	})
}

func TestAcceptingPublishesWhatWasReviewed(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(bonusSource)
		author, draft := r.author(access.None, "bonus"), bonusWith("> 5", "> 7")
		first, second := r.propose(author, draft), r.propose(author, bonusWith("> 5", "> 8"))
		r.same(strings.Contains(first.Diff, "+  - {name: high, when: score > 7"), true)
		r.refused(fault.Forbidden, errOf(r.Review.AcceptProposal(r.ctx, author, first.ID)))
		r.refused(fault.Forbidden, errOf(r.Review.RejectProposal(r.ctx, author, first.ID, "")))
		r.refused(fault.Forbidden, errOf(r.Review.AcceptProposal(r.ctx, r.colleague("ann", "ops"), first.ID)))
		r.same(r.start("bonus", values{"score": 6}).Outputs["band"], "high")

		r.restart(0)
		r.check(errOf(r.Review.AcceptProposal(r.ctx, r.colleague("bob", "admin"), first.ID)))
		run := r.start("bonus", values{"score": 6})
		r.same(run.Version, first.Rulesets[0].Version)
		r.same(run.Outputs["band"], "low")
		r.refused(fault.Conflict, r.accept(first))
		r.refused(fault.Conflict, errOf(r.Review.RejectProposal(r.ctx, operator, first.ID, "")))
		r.refused(fault.Conflict, r.accept(second))
		r.restart(0)
		r.same(r.proposal(author, first.ID).DecidedBy.Email, "bob@x.test")
		r.same(r.proposal(author, second.ID).Outdated, true)

		r.check(errOf(r.Catalog.Rollback(r.ctx, operator, "bonus", first.Rulesets[0].Base)))
		r.check(errOf(r.Review.RejectProposal(r.ctx, operator, second.ID, "No.")))
		r.refused(fault.Conflict, r.accept(second))
	})
}

func TestFailingChecksStopAProposal(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(bonusSource)
		for _, draft := range []string{bonusWith("score >", "scroe >"), bonusSource + "tests: [{name: a, inputs: {score: 1}, expect: {outputs: {band: high}}}]"} {
			proposal := r.propose(operator, draft)
			r.same(proposal.Status, catalog.ProposalInvalid)
			r.refused(fault.Conflict, r.accept(proposal))
		}
		caller := r.propose(operator, `
name: caller
outputs: {b: {type: object}}
rules: [{do: [{rule: {ruleset: bonus, with: {score: 6}, into: b}}, {fail: Low, when: b.band == "low"}]}]
tests: [{name: six is high, expect: {status: completed}}]`)
		r.same(caller.Status, catalog.ProposalPending)
		r.publish(bonusWith("> 5", "> 7"))
		r.same(strings.Contains(r.refused(fault.Conflict, r.accept(caller)).Message, "six is high"), true)
		r.check(r.Catalog.DeleteRuleset(r.ctx, operator, "bonus"))
		r.refused(fault.InvalidRuleset, r.accept(caller))
	})
}

func TestOneOfRacingDecisionsWins(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(bonusSource)
		var racers sync.WaitGroup
		proposals := []review.Proposal{r.propose(operator, bonusWith("> 5", "> 6")), r.propose(operator, bonusWith("> 5", "> 7"))}
		errs := make([]error, 8)
		for i := range errs {
			racers.Go(func() { errs[i] = r.accept(proposals[i%2]) })
		}
		racers.Wait()
		var published []string
		for i, err := range errs {
			if err == nil {
				published = append(published, proposals[i%2].Rulesets[0].Version)
			} else {
				r.refused(fault.Conflict, err)
			}
		}
		r.same(published, []string{r.start("bonus", values{"score": 1}).Version})
	})
}

func TestAProposalTellsOfNewHostsAndSecrets(t *testing.T) {
	r := newRig(t, nil, func(c *services.Config) { c.Actions = effect.Standard(nil, nil, nil) })
	caller := func(params string) string {
		return `{name: a, inputs: {id: {type: string}}, rules: [{do: [{http: {` + params + `}}, {http: {url: "https://two.test/"}}]}]}`
	}
	const key = `headers: {Authorization: "Bearer {{ secrets.KEY }}"}`
	r.publish(caller(`url: "https://one.test/a", ` + key))
	for params, want := range map[string]string{
		`url: "https://ONE.test/b/{{ id }}", ` + key:          "",
		`url: "https://one.test@new.test/"`:                   "a now contacts the host new.test",
		`url: "https://one.test{{ id }}"`:                     "a now contacts the host that https://one.test{{ id }} gives",
		`url: "https://two.test/", ` + key:                    "a now sends the secret KEY to the host two.test",
		`url: "https://one.test/", json: ["{{ secrets.B }}"]`: "a now sends the secret B to the host one.test; a now uses the secret B",
	} {
		proposal := r.propose(operator, caller(params))
		reach := slices.DeleteFunc(proposal.Notices, func(notice string) bool { return !strings.HasPrefix(notice, "a now ") })
		r.same(proposal.Status, catalog.ProposalPending)
		r.same(strings.Join(reach, "; "), want)
	}
}

func TestAProposalTellsOfNewTriggers(t *testing.T) {
	r := newRig(t, nil)
	r.same(r.propose(operator, `{name: a, triggers: [{cron: {at: "0 9 * * *"}}, {nats: {subject: orders.*}}, {webhook: {secret: "{{ secrets.K }}", signature: github}}]}`).Notices, []string{
		"a now starts from a webhook signed with K", "a now starts from the subject orders.*", "a now starts on the schedule 0 9 * * *", "a now uses the secret K",
	})
}

func TestADraftIsWarnedOfTheCallersTestsThatItBreaks(t *testing.T) {
	r := newRig(t, nil)
	r.publish(bonusSource, `
name: payroll
outputs: {band: {type: string}}
rules: [{do: [{rule: {ruleset: bonus, with: {score: 6}, into: b}}, {set: {band: "{{ b.band }}"}}]}]
tests: [{name: six is high, expect: {outputs: {band: high}}}]`)
	wide, narrow, draft := r.author(access.None, "bonus", "payroll"), r.author(access.None, "bonus"), bonusWith("> 5", "> 7")
	problems, _, err := r.Review.Check(r.ctx, wide, sourceFiles(draft)...)
	r.check(err)
	proposal := r.propose(wide, draft)
	r.same(proposal.Status, catalog.ProposalPending)
	r.same(proposal.Problems, problems)
	r.same(r.proposal(operator, proposal.ID).Problems, problems)
	r.same(problems[0].Message, `the test "six is high" of the caller payroll fails with this draft: the output band is "low", not "high"`)
	for _, quiet := range []review.Proposal{r.propose(wide, bonusWith("> 5", "> 4")), r.propose(narrow, draft), r.proposal(narrow, proposal.ID)} {
		r.same(len(quiet.Problems), 0)
	}
}

func TestProposalsSurviveBackupAndCompaction(t *testing.T) {
	r := newRig(t, nil)
	padding := "# " + strings.Repeat("a", 400<<10) + "\n" // the review then fills several commits
	accepted, rejected := r.propose(operator, padding+bonusSource), r.propose(operator, bonusSource)
	r.check(r.accept(accepted))
	r.check(errOf(r.Review.RejectProposal(r.ctx, operator, rejected.ID, "No.")))
	want := []review.Proposal{r.proposal(operator, accepted.ID), r.proposal(operator, rejected.ID)}
	r.check(r.Close())
	r.check(errOf(upkeep.Compact(r.ctx, r.config.Dir, nil)))
	backup, err := upkeep.Backup(r.ctx, r.config.Dir, nil)
	r.check(err)
	defer backup.Close()
	r.config.Dir = t.TempDir()
	r.check(errOf(upkeep.Restore(r.ctx, r.config.Dir, backup, upkeep.RestoreOptions{})))
	found, err := upkeep.Verify(r.ctx, r.config.Dir, nil)
	r.check(err)
	r.same(found.Damage, []string{})
	r.open()
	r.same(r.proposal(operator, accepted.ID), want[0])
	r.same(r.proposal(operator, rejected.ID), want[1])
	r.check(r.Close()) // before its folder is removed
}

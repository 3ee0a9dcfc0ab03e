package services_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// lockWith is a rule set with a secret input, whose rule has the given actions.
func lockWith(actions string) string {
	return `{name: lock, inputs: {pin: {type: string, secret: true}}, outputs: {low: {type: boolean}}, expose: [low], rules: [{do: [` + actions + `]}]}`
}

const askLow = `{set: {low: "{{ pin < '5' }}"}}`

func (r *rig) replaysAudited() (uses []string) {
	r.t.Helper()
	page, err := r.Console.Audit(r.ctx, operator, journal.Page{})
	r.check(err)
	for _, entry := range page.Entries {
		if strings.HasSuffix(entry.Type, ".replayed") {
			uses = append(uses, fmt.Sprint(entry.Type, " ", entry.Subject, " ", entry.By.Name))
		}
	}
	return uses
}

func TestADraftMeetsStoredRunsOnlyForATokenThatNamesReplay(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(lockWith(""))
		r.start("lock", values{"pin": "4711"})
		draft := lockWith(askLow)
		var proposal review.Proposal
		for _, tools := range []access.Selector{"authoring", "*", "*,manage,actions", "authoring,re*", "authoring,replay*", "authoring,replay,-replay"} {
			p := r.agent(access.Grant{AllRulesets: true, Logs: access.Write, Tools: tools})
			r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, p, sourceFiles(draft), nil)))
			r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, p.Within("replay"), sourceFiles(draft), nil)))
			proposal = r.propose(p, draft)
			r.same(r.proposal(operator, proposal.ID).Replay.Changed, 1)
			r.sameFor(string(tools), proposal.Status, catalog.ProposalPending)
			r.sameFor(string(tools), proposal.Replay, nil)
			r.sameFor(string(tools), r.proposal(p, proposal.ID).Replay, nil)
		}
		r.same(r.replaysAudited(), nil)

		trusted := r.agent(access.Grant{AllRulesets: true, Tools: "authoring,replay"})
		r.restart(time.Second)
		report, err := r.Review.Replay(r.ctx, trusted, sourceFiles(draft), nil)
		r.check(err)
		r.same(report.Changed, 1)
		r.same(r.proposal(trusted, proposal.ID).Replay.Changed, 1)
		r.same(r.replaysAudited(), []string{"proposal.replayed " + proposal.ID + " agent", "ruleset.replayed lock agent"})
		r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, trusted.Within("*"), sourceFiles(draft), nil)))

		r.refuseAppends(func(eventlog.Commit) error { return eventlog.ErrClosed })
		r.refused(fault.Unavailable, errOf(r.Review.Replay(r.ctx, trusted, sourceFiles(draft), nil)))
	})
}

// A report that was made with the proposal would tell of the runs by the time that it took.
func TestAProposalsReportIsMadeOnceWhenItsReviewerAsks(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(lockWith(""))
		id := r.propose(r.agent(access.Grant{AllRulesets: true, Tools: "authoring"}), lockWith(askLow)).ID
		for range 2 {
			r.start("lock", values{"pin": "4711"})
			r.same(r.proposal(operator, id).Replay.Replayed, 1)
			r.restart(0)
		}
	})
}

func TestAGrantThatNamesARulesetReplayCannotReplay(t *testing.T) {
	r := newRig(t, nil)
	r.publish(lockWith(""), `{name: replay}`)
	stored := access.Principal{Actor: access.Actor{Kind: access.KindAgent}}
	r.check(json.Unmarshal([]byte(`{"all_rulesets": true, "tools": "authoring,replay"}`), &stored.Grant))
	for _, p := range []access.Principal{stored, r.agent(access.Grant{AllRulesets: true, Tools: "authoring,replay"})} {
		r.same(r.startAs(p, "replay", nil).Status, runs.Completed)
		r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, p, sourceFiles(lockWith(askLow)), nil)))
	}
	r.check(r.Catalog.DeleteRuleset(r.ctx, operator, "replay"))
	r.refused(fault.Forbidden, errOf(r.Review.Replay(r.ctx, stored, sourceFiles(lockWith(askLow)), nil)))
}

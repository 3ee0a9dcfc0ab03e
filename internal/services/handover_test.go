package services_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

func (r *rig) says(got, fragment string) {
	r.t.Helper()
	if !strings.Contains(got, fragment) {
		r.t.Errorf("%q does not say %q", got, fragment)
	}
}

func TestAHandOverThatCouldNotBeFinishedIsRefused(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ann, cy := r.colleague("ann", "ops"), r.colleague("cy")
		r.colleague("bob", "ops")
		r.colleague("eve", "interns")
		r.colleague("gone")
		r.check(r.Identity.RemoveUser(r.ctx, operator, "gone@x.test"))
		link := r.askApproval(`assignees: ["role:ops"], quorum: 2, exclude: ["role:interns"]`).Form.URL
		for to, want := range map[string]string{
			"bob@x.test": "already asked", "eve@x.test": "may not answer", "gone@x.test": "was removed", "typo@x.test": "has no account",
		} {
			r.says(r.refused(fault.InvalidValues, r.Runs.HandOver(r.ctx, ann, link, to)).Fields["to"], want)
		}
		r.refused(fault.NotAssignee, r.Runs.HandOver(r.ctx, cy, link, "typo@x.test"))
		r.Identity.ExpectSignOn()
		r.check(r.Runs.HandOver(r.ctx, ann, link, "typo@x.test"))

		link = r.askApproval(`assignees: [ann@x.test], quorum: 2, escalate: {after: 1h, to: [cy@x.test]}`).Form.URL
		r.says(r.refused(fault.InvalidValues, r.Runs.HandOver(r.ctx, ann, link, "cy@x.test")).Fields["to"], "only 1 of the assignees")
	})
}

func TestTheGiverTakesAPlaceBackUntilItIsUsed(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ann, bob, cy, di := r.colleague("ann", "ops"), r.colleague("bob"), r.colleague("cy"), r.colleague("di")
		run := r.askApproval(`assignees: ["role:ops", bob@x.test], quorum: 2`)
		link := run.Form.URL
		r.refused(fault.NotAssignee, r.Runs.TakeBack(r.ctx, ann, link))
		r.check(r.Runs.HandOver(r.ctx, ann, link, "cy@x.test"))
		r.check(r.Runs.HandOver(r.ctx, cy, link, "di@x.test"))
		r.restart(0)
		given, err := r.Runs.HandedOver(r.ctx, ann, journal.Page{})
		r.check(err)
		r.same(len(given.Forms), 1)
		r.refused(fault.Forbidden, r.Runs.TakeBack(r.ctx, access.User("ann@x.test"), link)) // without the role
		r.check(r.Runs.TakeBack(r.ctx, ann, given.Forms[0].URL))
		r.same(r.expect(run, runs.Paused).Form.WaitingFor, []string{"role:ops", "bob@x.test"})
		r.refused(fault.NotAssignee, r.vote(di, run, true))
		r.refused(fault.NotAssignee, r.Runs.TakeBack(r.ctx, cy, link))

		r.check(r.Runs.HandOver(r.ctx, bob, link, "cy@x.test"))
		r.check(r.vote(cy, run, true))
		r.says(r.refused(fault.Conflict, r.Runs.TakeBack(r.ctx, bob, link)).Message, "cy@x.test has already answered")
		r.check(r.vote(ann, run, true))
		r.expect(run, runs.Completed)
	})
}

func TestTheGiverLearnsWhetherAnyoneWasTold(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		ann, cy := r.colleague("ann"), r.colleague("cy")
		handOver := func(notify string) runs.Handover {
			link := r.askApproval(`assignees: [ann@x.test], ` + notify).Form.URL
			r.check(r.Runs.HandOver(r.ctx, ann, link, cy.Email))
			h, err := r.Runs.Handover(r.ctx, ann, link)
			r.check(err)
			return h
		}
		const call = `call: {text: "{{ assignees[0] }}"}`
		r.same(handOver(`title: A`), runs.Handover{Holder: cy.Email})
		r.same(handOver(`notify: [{call: {text: Something waits}}]`), runs.Handover{Holder: cy.Email})
		r.same(handOver(`notify: [{`+call+`}]`), runs.Handover{Holder: cy.Email, Told: true})
		far.responds(func(context.Context, effect.Call) (any, error) { return nil, errors.New("no such mailbox") })
		r.same(handOver(`notify: [{`+call+`}]`), runs.Handover{Holder: cy.Email})
		r.same(handOver(`notify: [{`+call+`, retry: {attempts: 2, backoff: 1h}}]`), runs.Handover{Holder: cy.Email, Telling: true})
	})
}

func TestAnAdministratorReassignsAnyForm(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		ann, bob, cy := r.colleague("ann"), r.colleague("bob"), r.colleague("cy", "legal")
		r.colleague("dev")
		run := r.askApproval(`assignees: [ann@x.test, bob@x.test], quorum: 2, ` + tellAssignees)
		r.check(r.vote(ann, run, true))
		r.refused(fault.Forbidden, errOf(r.Runs.Reassign(r.ctx, bob, run.Form.URL, []string{cy.Email})))
		for people, want := range map[string]string{
			"": "must name 1 to 200", "cy": "neither an e-mail address", "role:leagl": "nobody has", "typo@x.test": "has no account",
			"dev@x.test cy@x.test": "dev@x.test started the run", "ann@x.test": "none of the assignees",
		} {
			r.says(r.refused(fault.InvalidValues, errOf(r.Runs.Reassign(r.ctx, operator, run.RunID, strings.Fields(people)))).Fields["assignees"], want)
		}
		form, err := r.Runs.Reassign(r.ctx, operator, run.RunID, []string{"Role:Legal"})
		r.check(err)
		r.same(form.WaitingFor, []string{"role:legal"})
		r.same(form.Notified, true)
		r.heard(far, "0s:ann+bob 0s:cy", 2)
		r.restart(time.Minute)
		r.refused(fault.NotAssignee, r.vote(bob, run, true))
		r.check(r.vote(cy, run, true))
		r.expect(run, runs.Completed)

		r.publish(`{name: open, rules: [{do: [{human: {}}]}]}`, `{name: gated, rules: [{do: [{check: {assert: "false", accept: {by: [ann@x.test]}}}]}]}`)
		for name, answer := range map[string]values{"open": nil, "gated": {"decision": "accept", "reason": "Known."}} {
			run = r.start(name, nil)
			form, err = r.Runs.Reassign(r.ctx, operator, run.Form.URL, []string{bob.Email})
			r.check(err)
			r.same(form.Notified, false)
			r.refused(fault.SignInRequired, errOf(r.submit(linkHolder, run, answer)))
			r.check(errOf(r.submit(bob, run, answer)))
			r.expect(run, runs.Completed)
		}
	})
}

func TestAFormThatNobodyCouldFinishFailsAtOnce(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.colleague("dev", "pair")
		r.colleague("ann", "pair", "interns")
		r.colleague("gone")
		r.check(r.Identity.RemoveUser(r.ctx, operator, "gone@x.test"))
		const few, nobody = "needs 2 more answers, but only 1 of the assignees may", "none of the assignees may answer"
		for settings, want := range map[string]string{
			`assignees: [dev@x.test, ann@x.test], quorum: 2`:                              few,
			`assignees: ["role:pair"], quorum: 2`:                                         few,
			`assignees: [ann@x.test], quorum: 2, escalate: {after: 1h, to: [dev@x.test]}`: few,
			`assignees: [ann@x.test], quorum: 2, escalate: {after: 2d, to: [bob@x.test]}`: few,
			`assignees: [DEV@x.test]`:                                                     nobody,
			`assignees: [gone@x.test]`:                                                    nobody,
			`assignees: [ann@x.test], exclude: ["role:interns"]`:                          nobody,
			`assignees: ["role:later"], exclude: ["role:later"]`:                          nobody,

			`assignees: [dev@x.test, ann@x.test], quorum: 2, allow_self: true`:            "",
			`assignees: [dev@x.test, "role:later"]`:                                       "",
			`assignees: ["role:interns"], quorum: 2`:                                      "",
			`assignees: [ann@x.test], quorum: 2, escalate: {after: 1h, to: [bob@x.test]}`: "",
		} {
			run := r.askApproval(settings)
			if failed := run.Error != nil; failed != (want != "") || failed && !strings.Contains(run.Error.Message, want) {
				t.Errorf("%s gave %s, want %q", settings, r.json(run), want)
			}
		}

		run := r.askApproval(`assignees: [dev@x.test], escalate: {after: 1h, to: [ann@x.test]}`)
		r.same(r.expect(run, runs.Paused).Form.WaitingFor, []string{"ann@x.test"})

		r.publish(`{name: gated, rules: [{do: [{check: {assert: "false", accept: {by: [dev@x.test]}}}]}]}`)
		r.says(r.expect(r.startAs(r.agentOf("dev"), "gated", nil), runs.Failed).Error.Message, nobody)
	})
}

func TestARemovedUserIsNotReminded(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		r.colleague("ann")
		r.askApproval(`assignees: [ann@x.test, bob@x.test], remind_every: 1h, ` + tellAssignees)
		r.check(r.Identity.RemoveUser(r.ctx, operator, "ann@x.test"))
		r.pass(time.Hour)
		r.heard(far, "0s:ann+bob 1h0m0s:bob", 2)
	})
}

func TestAssigneesAreSentTheLinkThatReplacesTheirs(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		run := r.askApproval(`assignees: [ann@x.test], notify: [{call: {text: "{{ link }}"}}]`)
		form, err := r.Runs.RevokeLink(r.ctx, operator, run.RunID)
		r.check(err)
		r.pass(0)
		r.same(far.lastText(), form.URL)
	})
}

func TestReplayFollowsATakingBackAndAReassignment(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		const source = "name: ask\nrules: [{do: [{human: {assignees: [ann@x.test, bob@x.test], quorum: 2}}]}]\n"
		ann, cy := r.colleague("ann"), r.colleague("cy")
		r.publish(source)
		run := r.start("ask", nil)
		r.check(r.Runs.HandOver(r.ctx, ann, run.Form.URL, cy.Email))
		r.check(r.Runs.TakeBack(r.ctx, ann, run.Form.URL))
		r.check(errOf(r.submit(ann, run, nil)))
		r.check(errOf(r.Runs.Reassign(r.ctx, operator, run.RunID, []string{cy.Email})))
		r.check(errOf(r.submit(cy, run, nil)))
		r.same(r.replay(source+"title: Another version").Same, 1)
	})
}

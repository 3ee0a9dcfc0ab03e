package services_test

import (
	"context"
	"errors"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// colleague saves a user at x.test, and returns them signed in.
func (r *rig) colleague(name string, roles ...string) access.Principal {
	r.t.Helper()
	r.check(errOf(r.Identity.SaveUser(r.ctx, operator, name+"@x.test", identity.UserRequest{Roles: roles})))
	return access.User(name+"@x.test", roles...)
}

// agentOf returns a token that a person owns.
func (r *rig) agentOf(name string) access.Principal {
	r.t.Helper()
	request := identity.TokenRequest{Name: name, Owner: name + "@X.test", Grant: access.Grant{AllRulesets: true}}
	token, err := r.Identity.CreateToken(r.ctx, operator, request)
	r.check(err)
	p, err := r.Identity.Authenticate(r.ctx, token.Secret)
	r.check(err)
	return p
}

// askApproval has dev's agent start a run that pauses on a form with the given settings.
func (r *rig) askApproval(settings string) runs.Result {
	r.t.Helper()
	r.publish(`
name: approval
outputs: {answer: {type: object}}
rules: [{do: [{human: {fields: {ok: {type: boolean}}, into: answer, ` + settings + `}}]}]`)
	run := r.startAs(r.agentOf("dev"), "approval", nil)
	r.pass(0)
	return run
}

func (r *rig) vote(p access.Principal, run runs.Result, ok bool) error {
	return errOf(r.submit(p, run, values{"ok": ok}))
}

const tellAssignees = `notify: [{call: {text: "{{ assignees.map(a, a.split('@')[0]).join('+') }}"}}]`

func TestOnlyAssigneesAnswer(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		dev, ann, bob := r.colleague("dev", "ops"), r.colleague("ann", "ops"), r.colleague("bob", "ops")
		run := r.askApproval(`assignees: ["role:Ops", Cy@X.test], exclude: [BOB@x.test], allow_agents: true, ` + tellAssignees)
		r.heard(far, "0s:ann+cy", 1)
		r.refused(fault.SignInRequired, r.vote(linkHolder, run, true))
		for _, p := range []access.Principal{dev, bob, r.agentOf("dev")} {
			r.refused(fault.Excluded, r.vote(p, run, true))
		}
		for _, p := range []access.Principal{operator, r.colleague("root", "admin"), r.agent(access.Grant{AllRulesets: true})} {
			r.refused(fault.NotAssignee, r.vote(p, run, true))
		}
		r.check(r.vote(r.agentOf("ann"), run, true))
		r.refused(fault.UsedUp, r.vote(ann, run, true))

		run = r.askApproval(`assignees: ["role:ops"], allow_self: true`)
		r.refused(fault.AgentsNotAllowed, r.vote(r.agentOf("dev"), run, true))
		r.check(r.vote(dev, run, true))
	})
}

func TestQuorumCountsPeopleAndVetoEndsIt(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ann, bob, cy := r.colleague("ann", "ops"), r.colleague("bob", "ops"), r.colleague("cy", "ops")
		const settings = `assignees: ["role:ops"], quorum: 2, veto: "!form.ok", on_veto: [{stop: {}}], allow_agents: true`
		run := r.askApproval(settings)
		r.check(r.vote(ann, run, true))
		r.restart(time.Hour)
		r.refused(fault.AlreadyAnswered, r.vote(r.agentOf("ann"), run, true))
		r.expect(run, runs.Paused)
		r.check(r.vote(bob, run, true))
		r.refused(fault.UsedUp, r.vote(cy, run, false))
		r.same(r.expect(run, runs.Completed).Outputs["answer"], values{"vetoed": false, "answers": []values{
			{"by": "ann@x.test", "kind": "user", "at": "2000-01-01T00:00:00Z", "values": values{"ok": true}},
			{"by": "bob@x.test", "kind": "user", "at": "2000-01-01T01:00:00Z", "values": values{"ok": true}},
		}})

		run = r.askApproval(settings)
		r.check(r.vote(cy, run, false))
		r.same(r.expect(run, runs.Completed).Outputs["answer"].(values)["vetoed"], true)
	})
}

func TestRemindersAndEscalation(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		ann, boss := r.colleague("ann"), r.colleague("boss")
		run := r.askApproval(`assignees: [ann@x.test, bob@x.test], quorum: 2, remind_every: 2h, ` + tellAssignees +
			`, escalate: {after: 3h, to: [boss@x.test], ` + tellAssignees + `}`)
		r.check(r.vote(ann, run, true))
		r.refused(fault.NotAssignee, r.vote(boss, run, true))
		r.pass(4 * time.Hour)
		r.restart(9 * time.Hour)
		r.check(r.vote(boss, run, true))
		r.pass(48 * time.Hour)
		r.heard(far, "0s:ann+bob 2h0m0s:bob 3h0m0s:boss 4h0m0s:bob+boss 13h0m0s:bob+boss", 5)
		r.expect(run, runs.Completed)
	})
}

func TestHandOverMovesOnePlace(t *testing.T) {
	withRemote(t, func(t *testing.T, r *rig, far *remote) {
		ann, cy, eve := r.colleague("ann", "ops"), r.colleague("cy"), r.colleague("eve", "interns")
		run := r.askApproval(`assignees: ["role:ops"], exclude: ["role:interns"], ` + tellAssignees)
		link := run.Form.URL
		r.refused(fault.NotAssignee, r.Runs.HandOver(r.ctx, cy, link, "eve@x.test"))
		r.refused(fault.InvalidValues, r.Runs.HandOver(r.ctx, ann, link, "DEV@x.test"))
		r.check(r.Runs.HandOver(r.ctx, ann, link, " Cy@X.test "))
		r.heard(far, "0s:ann 0s:cy", 2)
		r.refused(fault.NotAssignee, r.vote(ann, run, true))
		r.refused(fault.Excluded, r.vote(eve, run, true))
		r.check(r.vote(cy, run, true))
		if history := r.history(run); !strings.Contains(history, "form.handed_over") {
			t.Error(history)
		}
	})
}

func TestExtendAndRevokeALink(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		run := r.askApproval(`remind_every: 30h, notify: [{call: {text: "{{ link }}"}}]`)
		r.refused(fault.Forbidden, errOf(r.Runs.Extend(r.ctx, r.agentOf("dev"), run.RunID, "24h")))
		r.refused(fault.InvalidValues, errOf(r.Runs.Extend(r.ctx, operator, run.RunID, "1999-01-01")))
		r.check(errOf(r.Runs.Extend(r.ctx, operator, run.RunID, "24h")))
		r.check(errOf(r.Runs.RevokeLink(r.ctx, operator, run.Form.URL)))
		r.restart(47 * time.Hour)
		r.refused(fault.NotFound, r.vote(linkHolder, run, true))
		run = r.expect(run, runs.Paused)
		r.same(far.lastText(), run.Form.URL)
		r.pass(time.Hour)
		r.expect(run, runs.Expired)
		r.refused(fault.Conflict, errOf(r.Runs.Extend(r.ctx, operator, run.RunID, "24h")))
	})
}

func TestNotifyNeverHoldsUpAForm(t *testing.T) {
	withRemote(t, func(t *testing.T, r *rig, far *remote) {
		const settings = `notify: [{call: {text: "{{ link }}"}, retry: {attempts: 2}}]`
		far.responds(func(_ context.Context, call effect.Call) (any, error) {
			return nil, errors.New("cannot send " + call.Params["text"].(string))
		})
		run := r.askApproval(settings)
		r.pass(time.Minute)
		if warnings := r.expect(run, runs.Paused).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "cannot send") {
			t.Errorf("the warnings are %q", warnings)
		}
		r.neverStored(path.Base(run.Form.URL))

		ended := far.hangs()
		run = r.askApproval(settings)
		r.same(r.answer(run, nil).Status, runs.Completed)
		r.pass(time.Hour)
		r.same(len(ended), 1)
	})
}

package services_test

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// withMail is onBothLogs with mail. mailed asks for a form's one-time link, and gives the link in the mail, if one came.
func withMail(t *testing.T, test func(r *rig, mailed func(link, address string) string)) {
	t.Helper()
	mails, email := make(chan string, 10), effect.Email(nil)
	email.Missing, email.Perform = "", func(_ context.Context, call effect.Call) (any, error) {
		mails <- call.Params["body"].(string)
		return nil, nil
	}
	onBothLogs(t, func(_ *testing.T, r *rig) {
		test(r, func(link, address string) string {
			r.check(r.Runs.MailProof(r.ctx, link, address))
			if r.pass(time.Second); len(mails) == 0 {
				return ""
			}
			return regexp.MustCompile(`http[^>]+`).FindString(<-mails)
		})
	}, func(c *services.Config) { c.Actions = []effect.Action{email} })
}

func TestATokensLinkOpensOnlyForAKnownPerson(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		given := r.askApproval(`max_uses: 4`)
		bearer := r.expect(given, runs.Paused)
		if !given.Form.PersonOnly || bearer.Form.PersonOnly || given.Form.URL == bearer.Form.URL {
			t.Fatalf("the token got %+v, and the operator %+v", given.Form, bearer.Form)
		}
		for code, p := range map[fault.Code]access.Principal{
			fault.SignInRequired: linkHolder, fault.NotAssignee: access.User("stranger@x.test"), fault.AgentsNotAllowed: r.agentOf("dev"),
		} {
			r.refused(code, r.vote(p, given, true))
			r.refused(code, errOf(r.Runs.Upload(r.ctx, p, given.Form.URL, "a.txt", "", strings.NewReader("a"))))
		}
		r.refused(fault.SignInRequired, errOf(r.Runs.Form(r.ctx, linkHolder, given.Form.URL)))
		r.refused(fault.SignInRequired, r.Runs.HandOver(r.ctx, linkHolder, given.Form.URL, "eve@x.test"))

		ann := r.colleague("ann")
		form, err := r.Runs.Form(r.ctx, ann, given.Form.URL)
		r.check(err)
		r.same(form.URL, given.Form.URL)
		r.check(r.vote(ann, given, true))
		r.check(r.vote(access.User("dev@x.test"), given, true))
		r.check(r.vote(linkHolder, bearer, true))
		r.check(r.vote(operator, given, true))
		r.refused(fault.UsedUp, r.vote(linkHolder, given, true))
		r.refused(fault.UsedUp, r.vote(linkHolder, bearer, true))
		var answeredBy []any
		for _, event := range r.events(operator, given) {
			if event.Type == "form.submitted" {
				answeredBy = append(answeredBy, event.Data["by"].(values)["email"])
			}
		}
		r.same(answeredBy, []any{"ann@x.test", "dev@x.test", nil, nil})
	})
}

func TestBothLinksAreRevokedAndExpireTogether(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ann, given := r.colleague("ann"), r.askApproval(`expires_in: 1h`)
		bearer := r.expect(given, runs.Paused)
		r.check(errOf(r.Runs.RevokeLink(r.ctx, operator, given.Form.URL)))
		r.refused(fault.NotFound, r.vote(ann, given, true))
		r.refused(fault.NotFound, r.vote(ann, bearer, true))

		given = r.askApproval(`expires_in: 1h`)
		r.check(errOf(r.Runs.Extend(r.ctx, operator, given.RunID, "1h")))
		r.restart(90 * time.Minute)
		r.check(errOf(r.Runs.Form(r.ctx, ann, given.Form.URL)))
		r.pass(30 * time.Minute)
		r.refused(fault.Expired, r.vote(linkHolder, given, true))
		r.refused(fault.Expired, r.vote(ann, given, true))
	})
}

func TestNoReplyToATokenHoldsTheBearerLink(t *testing.T) {
	withRemote(t, func(t *testing.T, r *rig, far *remote) {
		far.responds(func(_ context.Context, call effect.Call) (any, error) {
			return nil, errors.New("cannot send " + strings.ToUpper(call.Params["text"].(string)))
		})
		r.publish(`
name: twice
rules:
  - do:
      - human: {allow_agents: true}
      - human: {notify: [{call: {text: "{{ link }}"}}]}`, `
name: gated
rules: [{do: [{check: {assert: "false", accept: {by: [ann@x.test]}}}, {gate: {notify: [{call: {text: "{{ link }}"}}]}}]}]`)
		agent := r.agent(access.Grant{AllRulesets: true, Logs: access.Read})
		second, err := r.submit(agent, r.startAs(agent, "twice", nil), nil)
		r.check(err)
		for _, run := range []runs.Result{second, r.startAs(agent, "gated", nil)} {
			r.pass(time.Second)
			bearer := r.expect(run, runs.Paused).Form.URL
			replies := map[string]any{"the result": run, "the events": r.events(agent, run)}
			replies["Run"], _ = r.Runs.Run(r.ctx, agent, run.RunID, 0)
			replies["RunDetail"], _ = r.Runs.RunDetail(r.ctx, agent, run.RunID)
			replies["Runs"], _ = r.Runs.List(r.ctx, agent, runs.RunFilter{})
			replies["Forms"], _ = r.Runs.Forms(r.ctx, agent, journal.Page{})
			replies["Form"], replies["Form's error"] = r.Runs.Form(r.ctx, agent, run.Form.URL)
			replies["Form of the bearer link"], _ = r.Runs.Form(r.ctx, agent, bearer)
			replies["another token's Form"], _ = r.Runs.Form(r.ctx, r.agentOf("dev"), run.Form.URL)
			replies["Submit's error"] = errOf(r.submit(agent, run, nil))
			for name, reply := range replies {
				if strings.Contains(strings.ToLower(r.json(reply)), path.Base(bearer)[32:]) {
					t.Errorf("%s of %s holds the bearer link", name, run.Ruleset)
				}
			}
			r.same(replies["Run"].(runs.Result).Warnings, []string{"notify by call failed"})
		}
	})
}

func TestOnlyTheOwnerIsMailedAProofForAPersonOnlyLink(t *testing.T) {
	withMail(t, func(r *rig, mailed func(link, address string) string) {
		given := r.askApproval(`title: A`)
		r.same(mailed(given.Form.URL, "eve@x.test"), "")
		link, proof, _ := strings.Cut(mailed(given.Form.URL, "Dev@x.test"), "/confirm/")
		r.same(link, given.Form.URL)
		session, err := r.Identity.Prove(r.ctx, path.Base(link), proof)
		r.check(err)
		owner, err := r.Identity.AuthenticateGuest(r.ctx, path.Base(link), session.Secret)
		r.check(err)
		r.check(r.vote(owner, given, true))

		assigned := r.askApproval(`assignees: [ann@x.test]`)
		r.same(mailed(assigned.Form.URL, "dev@x.test"), "")
		r.refused(fault.NotAssignee, r.vote(r.colleague("bob"), assigned, true))
		r.check(r.vote(access.User("ann@x.test"), assigned, true))
	})
}

func TestATokenThatRelaysLinksGetsTheBearerLink(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: ask, rules: [{do: [{human: {}}]}]}`)
		token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "backend", Grant: access.Grant{AllRulesets: true}})
		r.check(err)
		backend, err := r.Identity.Authenticate(r.ctx, token.Secret)
		r.check(err)
		run := r.startAs(backend, "ask", nil)
		bearer := r.expect(run, runs.Paused).Form.URL
		r.refused(fault.Forbidden, errOf(r.Identity.UpdateToken(r.ctx, backend, token.ID, identity.TokenUpdate{RelayLinks: new(true)})))
		r.refused(fault.InvalidValues, errOf(r.Identity.UpdateToken(r.ctx, operator, token.ID, identity.TokenUpdate{})))
		for _, relays := range []bool{true, false} {
			r.check(errOf(r.Identity.UpdateToken(r.ctx, operator, token.ID, identity.TokenUpdate{RelayLinks: &relays})))
			backend, err = r.Identity.Authenticate(r.ctx, token.Secret)
			r.check(err)
			seen, err := r.Runs.Run(r.ctx, backend, run.RunID, 0)
			r.check(err)
			r.same(values{"bearer": seen.Form.URL == bearer, "can_submit": seen.Form.CanSubmit}, values{"bearer": relays, "can_submit": false})
			audit, err := r.Console.Audit(r.ctx, operator, journal.Page{})
			r.check(err)
			r.same(audit.Entries[0].Type, "token.updated")
			r.same(strings.Contains(audit.Entries[0].Detail, "relays links"), relays)
		}
		r.check(errOf(r.Identity.RevokeToken(r.ctx, operator, token.ID)))
		r.refused(fault.Conflict, errOf(r.Identity.UpdateToken(r.ctx, operator, token.ID, identity.TokenUpdate{RelayLinks: new(true)})))
	})
}

func TestARemovedUserIsRefusedUntilAddedAgain(t *testing.T) {
	withMail(t, func(r *rig, mailed func(link, address string) string) {
		const ann = "ann@x.test"
		run := r.askApproval(`assignees: [ann@x.test, bob@x.test], allow_agents: true`)
		form := path.Base(run.Form.URL)
		unused := path.Base(mailed(form, ann))
		guest, err := r.Identity.Prove(r.ctx, form, path.Base(mailed(form, ann)))
		r.check(err)
		signedOn, err := r.Identity.SignInVerified(r.ctx, ann)
		r.check(err)

		person := r.colleague("ann")
		r.check(r.Identity.RemoveUser(r.ctx, operator, ann))
		r.restart(0)
		r.same(mailed(form, ann), "")
		r.refused(fault.Forbidden, errOf(r.Identity.Prove(r.ctx, form, unused)))
		r.refused(fault.Forbidden, errOf(r.Identity.AuthenticateGuest(r.ctx, form, guest.Secret)))
		r.refused(fault.Forbidden, errOf(r.Identity.AuthenticateSession(r.ctx, signedOn.Secret)))
		r.refused(fault.Forbidden, errOf(r.Identity.SignInVerified(r.ctx, "Ann@x.test")))
		r.refused(fault.Forbidden, r.vote(person, run, true))
		r.refused(fault.Forbidden, r.vote(r.agentOf("ann"), run, true))

		r.colleague("ann")
		r.check(errOf(r.Identity.SignInVerified(r.ctx, ann)))
		r.check(r.vote(person, run, true))
	})
}

package services_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func TestEachPrincipalDoesOnlyWhatItsGrantAllows(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(askSource, `{name: other}`)
		ask := []string{"ask"}
		starter := r.agent(access.Grant{Rulesets: ask})
		everything := access.Grant{Rulesets: []string{"other"}, Logs: access.Write, LogFiles: access.Write, Tools: "*,manage"}
		deeds := map[string]func(access.Principal, runs.Result) error{
			"start": func(p access.Principal, _ runs.Result) error {
				return errOf(r.Runs.Start(r.ctx, p, runs.StartRequest{Ruleset: "ask"}))
			},
			"read": func(p access.Principal, run runs.Result) error { return errOf(r.Runs.RunDetail(r.ctx, p, run.RunID)) },
			"events": func(p access.Principal, run runs.Result) error {
				return errOf(r.Runs.Events(r.ctx, p, run.RunID, journal.Page{}))
			},
			"log": func(p access.Principal, run runs.Result) error {
				return r.Runs.AddLogEntry(r.ctx, p, run.RunID, "", "x")
			},
			"attach": func(p access.Principal, run runs.Result) error {
				return errOf(r.Runs.AttachFile(r.ctx, p, run.RunID, "a.txt", "", strings.NewReader("x")))
			},
			"form":   func(p access.Principal, run runs.Result) error { return errOf(r.Runs.Form(r.ctx, p, run.Form.URL)) },
			"submit": func(p access.Principal, run runs.Result) error { return errOf(r.submit(p, run, sayYes)) },
			"cancel": func(p access.Principal, run runs.Result) error { return errOf(r.Runs.Cancel(r.ctx, p, run.RunID)) },
			"extend": func(p access.Principal, run runs.Result) error {
				return errOf(r.Runs.Extend(r.ctx, p, run.Form.URL, "1h"))
			},
			"publish": func(p access.Principal, _ runs.Result) error {
				return errOf(r.Catalog.Publish(r.ctx, p, sourceFiles(askSource)...))
			},
			"enable": func(p access.Principal, _ runs.Result) error {
				return errOf(r.Catalog.SetEnabled(r.ctx, p, "ask", true))
			},
			"try": func(p access.Principal, _ runs.Result) error {
				return errOf(r.Review.Evaluate(r.ctx, p, "ask", nil, dryrun.Scenario{}))
			},
			"mint": func(p access.Principal, _ runs.Result) error {
				return errOf(r.Identity.CreateToken(r.ctx, p, identity.TokenRequest{Name: "n"}))
			},
		}
		const all = "start read events log attach form submit cancel extend publish enable try mint"
		for name, c := range map[string]struct {
			p   access.Principal
			may string
		}{
			"nobody":      {access.Principal{}, ""},
			"link holder": {linkHolder, "form submit"},
			"user":        {access.User("kim@example.com"), "form submit"},
			"admin":       {access.User("lee@example.com", access.AdminRole), all},
			"starter":     {starter, "start read form submit cancel"},
			"narrowed":    {starter.Within("read_form,manage,authoring"), "read form"},
			"peer":        {r.agent(access.Grant{Rulesets: ask}), "start form submit"},
			"reader":      {r.agent(access.Grant{Rulesets: ask, Logs: access.Read, Tools: "runs,-run_ruleset"}), "read events"},
			"writer":      {r.agent(access.Grant{Rulesets: ask, Logs: access.Write, LogFiles: access.Write, Tools: "*"}), "start read events log attach form submit try"},
			"manager":     {r.agent(access.Grant{Rulesets: ask, Tools: "manage"}), "publish enable"},
			"elsewhere":   {r.agent(everything), ""},
		} {
			for deed, do := range deeds {
				run := r.startAs(starter, "ask", nil)
				err := do(c.p, run)
				refused := fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound)
				if may := strings.Contains(c.may, deed); may && err != nil || !may && !refused {
					t.Errorf("%s, %s: got %v, but allowed is %t", name, deed, err, may)
				}
			}
			if listed := len(r.allRuns(c.p, runs.RunFilter{})) > 0; listed != strings.Contains(c.may, "read") && name != "peer" {
				t.Errorf("%s lists runs: %t", name, listed)
			}
		}
	})
}

func TestALinkForPeopleGoesOnlyToItsStarter(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		starter, reader := r.agent(access.Grant{AllRulesets: true}), r.agent(access.Grant{AllRulesets: true, Logs: access.Read})
		human, open := r.startAs(starter, "ask", values{"agents": false}), r.startAs(starter, "ask", nil)
		r.same(human.Form.URL != "", true)
		r.same(human.Form.CanSubmit, false)
		seen, err := r.Runs.Run(r.ctx, reader, human.RunID, 0)
		r.check(err)
		r.same(seen.Form.URL, "")
		r.same(seen.Form.Title, "")
		listed, err := r.Runs.Forms(r.ctx, reader, journal.Page{})
		r.check(err)
		r.same(len(listed.Forms), 1)
		r.same(listed.Forms[0].URL, open.Form.URL)

		result, err := r.submit(linkHolder, r.expect(human, runs.Paused), sayYes)
		r.check(err)
		r.same(result.Status, runs.Completed)
		r.same(result.Outputs, nil)
	})
}

func TestATokenEndsAtOnce(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		for _, revoke := range []bool{true, false} {
			token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "n", Expires: "10s", Grant: access.Grant{AllRulesets: true}})
			r.check(err)
			p, err := r.Identity.Authenticate(r.ctx, token.Secret)
			r.check(err)
			paused := r.startAs(p, "ask", nil)
			stream, stop := r.Identity.WhileValid(r.ctx, p)
			if revoke {
				r.check(errOf(r.Identity.RevokeToken(r.ctx, operator, token.ID)))
				r.pass(0)
			} else {
				r.pass(10 * time.Second)
			}
			r.same(stream.Err() != nil, true)
			stop()
			r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, token.Secret)))
			r.refused(fault.Unauthorized, errOf(r.Runs.Run(r.ctx, p, paused.RunID, time.Second)))
			r.check(errOf(r.submit(linkHolder, paused, sayYes)))
		}
	})
}

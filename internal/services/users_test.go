package services_test

import (
	"context"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

const kimsAddress, kimsPassword = "kim@example.com", "caf\u00e9 au lait"

func (r *rig) saveKim(request identity.UserRequest) identity.SavedUser {
	r.t.Helper()
	saved, err := r.Identity.SaveUser(r.ctx, operator, "Kim@Example.com", request)
	r.check(err)
	return saved
}

func (r *rig) signInKim() string {
	r.t.Helper()
	session, err := r.Identity.SignIn(r.ctx, " KIM@example.com", "cafe\u0301 au lait")
	r.check(err)
	return session.Secret
}

func (r *rig) sessionRoles(secret string) []string {
	r.t.Helper()
	p, err := r.Identity.AuthenticateSession(r.ctx, secret)
	r.check(err)
	return p.Roles
}

// winners runs a call in several goroutines, and counts those that succeed.
func winners(call func() error) int32 {
	var racing sync.WaitGroup
	var won atomic.Int32
	for range 3 {
		racing.Go(func() {
			if call() == nil {
				won.Add(1)
			}
		})
	}
	racing.Wait()
	return won.Load()
}

func TestSessionsFollowTheAccount(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		withPassword := identity.UserRequest{Password: kimsPassword}
		r.saveKim(withPassword)
		secret := r.signInKim()
		r.saveKim(identity.UserRequest{Roles: []string{"Finance", "finance"}})
		r.restart(time.Hour)
		r.same(r.sessionRoles(secret), []string{"finance"})
		r.same(r.saveKim(identity.UserRequest{}).Roles, []string{"finance"})
		r.saveKim(identity.UserRequest{Roles: []string{}})
		r.same(r.sessionRoles(secret), nil)
		r.refused(fault.NotFound, errOf(r.Identity.AuthenticateSession(r.ctx, "f"+secret[1:])))
		r.refused(fault.Forbidden, errOf(r.Identity.SaveUser(r.ctx, access.User(kimsAddress), kimsAddress, withPassword)))

		for _, end := range []func(){
			func() { r.saveKim(withPassword) },
			func() { r.check(r.Identity.SignOut(r.ctx, access.User(kimsAddress))) },
			func() { r.check(r.Identity.RemoveUser(r.ctx, operator, kimsAddress)); r.saveKim(withPassword) },
		} {
			end()
			r.refused(fault.UsedUp, errOf(r.Identity.AuthenticateSession(r.ctx, secret)))
			secret = r.signInKim()
		}
		r.restart(14 * 24 * time.Hour)
		r.refused(fault.Expired, errOf(r.Identity.AuthenticateSession(r.ctx, secret)))
		r.refused(fault.InvalidValues, errOf(r.Identity.SignInVerified(r.ctx, "\u212aim@example.com")))
	})
}

func TestAPasswordLinkWorksOnceAndExpires(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		token := path.Base(r.saveKim(identity.UserRequest{}).PasswordURL)
		r.refused(fault.NotFound, errOf(r.Identity.AuthenticateSession(r.ctx, token)))
		r.refused(fault.InvalidValues, errOf(r.Identity.SetPassword(r.ctx, token, "short")))
		r.check(errOf(r.Identity.SetPassword(r.ctx, token, kimsPassword)))
		r.refused(fault.UsedUp, errOf(r.Identity.SetPassword(r.ctx, token, "another one")))
		r.signInKim()

		token = path.Base(r.saveKim(identity.UserRequest{}).PasswordURL)
		r.restart(72 * time.Hour)
		r.refused(fault.Expired, errOf(r.Identity.SetPassword(r.ctx, token, kimsPassword)))
	})
}

func TestSetUpMakesOneAdministrator(t *testing.T) {
	r := newRig(t, nil)
	link, err := r.Identity.SetUpLink(r.ctx)
	r.check(err)
	other, err := r.Identity.SetUpLink(r.ctx)
	r.check(err)
	r.refused(fault.InvalidValues, errOf(r.Identity.SetUp(r.ctx, path.Base(link), kimsAddress, "")))
	r.same(winners(func() error { return errOf(r.Identity.SetUp(r.ctx, path.Base(link), kimsAddress, kimsPassword)) }), 1)
	r.same(r.sessionRoles(r.signInKim()), []string{"admin"})
	r.refused(fault.UsedUp, r.Identity.CheckSetUp(r.ctx, path.Base(other)))
	other, err = r.Identity.SetUpLink(r.ctx)
	r.check(err)
	r.same(other, "")
	r.check(r.Identity.RemoveUser(r.ctx, operator, kimsAddress))
	r.refused(fault.UsedUp, r.Identity.CheckSetUp(r.ctx, path.Base(link)))
}

func TestTheSetUpLinkExpires(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		link, err := r.Identity.SetUpLink(r.ctx)
		r.check(err)
		r.pass(time.Hour)
		r.refused(fault.Expired, errOf(r.Identity.SetUp(r.ctx, path.Base(link), kimsAddress, kimsPassword)))
	})
}

func TestAGuestProvesTheirAddress(t *testing.T) {
	mails, email := make(chan string, 10), effect.Email(nil)
	email.Missing, email.Perform = "", func(_ context.Context, call effect.Call) (any, error) {
		mails <- call.Params["body"].(string)
		return nil, nil
	}
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: ask, rules: [{name: a, do: [{human: {title: A, assignees: [kim@example.com], fields: {ok: {type: boolean}}, into: a}}]}]}`)
		form, otherForm := path.Base(r.start("ask", nil).Form.URL), path.Base(r.start("ask", nil).Form.URL)
		mailed := func(address string) string {
			r.check(r.Runs.MailProof(r.ctx, form, address))
			if r.pass(time.Second); len(mails) == 0 {
				return ""
			}
			return path.Base(regexp.MustCompile(`http[^>]+`).FindString(<-mails))
		}
		for range 5 {
			r.same(mailed("eve@example.com"), "")
		}
		r.refused(fault.RateLimited, r.Runs.MailProof(r.ctx, form, "EVE@example.com"))

		proof, late := mailed("Kim@example.com"), mailed(kimsAddress)
		r.refused(fault.NotFound, errOf(r.Identity.Prove(r.ctx, otherForm, proof)))
		r.check(errOf(r.Identity.ProofOwner(r.ctx, form, proof)))
		var session identity.Session
		r.same(winners(func() error {
			won, err := r.Identity.Prove(r.ctx, form, proof)
			if err == nil {
				session = won
			}
			return err
		}), 1)
		r.pass(15 * time.Minute)
		r.refused(fault.Expired, errOf(r.Identity.Prove(r.ctx, form, late)))
		r.same(mailed("eve@example.com"), "")

		guest, err := r.Identity.AuthenticateGuest(r.ctx, form, session.Secret)
		r.check(err)
		r.same(guest, access.User(kimsAddress))
		r.refused(fault.NotFound, errOf(r.Identity.AuthenticateGuest(r.ctx, otherForm, session.Secret)))
		r.refused(fault.NotFound, errOf(r.Identity.AuthenticateSession(r.ctx, session.Secret)))

		r.saveKim(identity.UserRequest{Password: kimsPassword})
		r.refused(fault.UsedUp, errOf(r.Identity.AuthenticateGuest(r.ctx, form, session.Secret)))
		r.same(mailed(kimsAddress), form)
		for _, c := range r.commits() {
			stored := r.json(c.Events) + string(c.Summary)
			r.same(strings.Contains(stored, proof) || strings.Contains(stored, kimsPassword) || strings.Contains(r.json(c.Events), "argon2"), false)
		}
	}, func(c *services.Config) { c.Actions = []effect.Action{email} })
}

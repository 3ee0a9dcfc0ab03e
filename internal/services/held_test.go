package services_test

import (
	"bytes"
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// withBackups runs a test on bbolt, with the rule set ask and far's actions.
func withBackups(t *testing.T, test func(r *rig, far *remote), configure ...func(*services.Config)) {
	synctest.Test(t, func(t *testing.T) {
		far := new(remote)
		far.gives(nil, nil)
		r := newRig(t, nil, append(configure, func(c *services.Config) { c.Actions = far.actions() })...)
		r.publish(askSource)
		test(r, far)
	})
}

func (r *rig) backUp() []byte {
	r.t.Helper()
	r.check(r.Close())
	defer r.open()
	backup, err := upkeep.Backup(r.ctx, r.config.Dir, nil)
	r.check(err)
	defer backup.Close()
	data, err := io.ReadAll(backup)
	r.check(err)
	return data
}

// restore goes on in a new folder, which must be sound.
func (r *rig) restore(backup []byte, options upkeep.RestoreOptions) upkeep.Restoration {
	r.t.Helper()
	r.check(r.Close())
	r.config.Dir = filepath.Join(r.config.Dir, "restored")
	restored, err := upkeep.Restore(r.ctx, r.config.Dir, bytes.NewReader(backup), options)
	r.check(err)
	verified, err := upkeep.Verify(r.ctx, r.config.Dir, nil)
	r.check(err)
	r.same(verified.Damage, []string{})
	r.open()
	r.pass(0)
	return restored
}

func (r *rig) release(ids ...string) (upkeep.Released, error) {
	return r.Upkeep.Release(r.ctx, operator, upkeep.ReleaseRequest{IDs: ids})
}

func (r *rig) releaseAll() upkeep.Released {
	r.t.Helper()
	released, err := r.Upkeep.Release(r.ctx, operator, upkeep.ReleaseRequest{All: true})
	r.check(err)
	return released
}

func (r *rig) stillHeld() (ids []string) {
	r.t.Helper()
	for page := (journal.Page{Limit: 2}); ; {
		got, err := r.Upkeep.Held(r.ctx, operator, page)
		r.check(err)
		for _, held := range got.Held {
			ids = append(ids, held.ID)
		}
		if page.Cursor = got.NextCursor; page.Cursor == "" {
			return ids
		}
	}
}

func TestARestoreBringsNothingBackToLifeByItself(t *testing.T) {
	withBackups(t, func(r *rig, far *remote) {
		r.saveKim(identity.UserRequest{Roles: []string{access.AdminRole}, Password: kimsPassword})
		session := r.signInKim()
		passwordLink := path.Base(r.saveKim(identity.UserRequest{}).PasswordURL)
		token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "agent", Owner: kimsAddress})
		r.check(err)
		form, waiting := r.start("ask", nil), r.launchSteps("report", receiveSteps)
		callback, backup := far.lastText(), r.backUp()
		r.answer(form, sayYes)
		r.check(r.Identity.RemoveUser(r.ctx, operator, kimsAddress))

		restored := r.restore(backup, upkeep.RestoreOptions{})
		r.same(len(restored.Users), 1)
		r.same(len(restored.Tokens), 1)
		r.same(len(restored.Links), 2)
		for _, err := range []error{
			errOf(r.Identity.Authenticate(r.ctx, token.Secret)), errOf(r.Identity.AuthenticateSession(r.ctx, session)),
			errOf(r.Identity.SignIn(r.ctx, kimsAddress, kimsPassword)), errOf(r.Identity.SignInVerified(r.ctx, kimsAddress)),
			errOf(r.Identity.SetPassword(r.ctx, passwordLink, kimsPassword)),
			errOf(r.Runs.Form(r.ctx, linkHolder, form.Form.URL)), errOf(r.submit(operator, form, sayYes)),
			errOf(r.Runs.Extend(r.ctx, operator, form.RunID, "1h")), r.Runs.Deliver(r.ctx, callback, values{"text": "early"}),
		} {
			r.refused(fault.Held, err)
		}
		// A stranger learns nothing, and is offered no way to become the administrator.
		r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, token.Secret+"x")))
		r.refused(fault.Unauthorized, errOf(r.Identity.SignIn(r.ctx, kimsAddress, "wrong")))
		r.refused(fault.NotFound, errOf(r.Runs.Form(r.ctx, linkHolder, callback)))
		setUp, err := r.Identity.SetUpLink(r.ctx)
		r.check(err)
		r.same(setUp, "")

		r.refused(fault.Forbidden, errOf(r.Upkeep.Release(r.ctx, access.User(kimsAddress), upkeep.ReleaseRequest{All: true})))
		r.refused(fault.InvalidValues, errOf(r.release()))
		r.refused(fault.NotFound, errOf(r.release(kimsAddress, "typo")))
		r.refused(fault.Conflict, errOf(r.release(token.ID)))
		r.same(r.stillHeld(), []string{kimsAddress, token.ID, form.RunID, waiting.RunID})

		released, err := r.release(token.ID, " KIM@example.com", strings.ToUpper(waiting.RunID), token.ID)
		r.check(err)
		r.same(released, upkeep.Released{Users: 1, Tokens: 1, Runs: 1})
		r.same(r.stillHeld(), []string{form.RunID})
		r.check(errOf(r.Identity.Authenticate(r.ctx, token.Secret)))
		r.same(r.sessionRoles(session), []string{access.AdminRole})
		r.check(r.Runs.Deliver(r.ctx, callback, values{"text": "fine"}))
		r.same(r.releaseAll(), upkeep.Released{Runs: 1})
		r.same(r.answer(form, sayYes).Status, runs.Completed)
		r.same(r.auditTrail()[:2], []string{"operator token.released " + token.ID + " agent", "operator user.released kim@example.com admin"})
	})
}

func TestAHeldFormsClockStandsStill(t *testing.T) {
	withBackups(t, func(r *rig, far *remote) {
		run := r.askApproval(`assignees: [ann@x.test], expires_in: 10h, remind_every: 4h, ` + tellAssignees +
			`, escalate: {after: 6h, to: [boss@x.test], ` + tellAssignees + `}`)
		r.pass(time.Hour)
		backup := r.backUp()
		r.check(r.Close())
		time.Sleep(49 * time.Hour)
		r.restore(backup, upkeep.RestoreOptions{})
		r.pass(25 * time.Hour)
		r.restore(r.backUp(), upkeep.RestoreOptions{}) // the backup of a restored server
		r.restart(25 * time.Hour)
		held := r.expect(run, runs.Paused)
		inbox, err := r.Runs.Inbox(r.ctx, access.User("ann@x.test"), journal.Page{})
		r.check(err)
		r.same(held.Held, true)
		r.same(held.Form.ExpiresAt.IsZero(), true)
		r.same(inbox.Forms[0].Held, true)
		r.same(inbox.Forms[0].CanSubmit, false)

		r.releaseAll()
		r.same(time.Until(r.expect(run, runs.Paused).Form.ExpiresAt), 9*time.Hour)
		r.pass(9 * time.Hour)
		r.expect(run, runs.Expired)
		r.heard(far, "0s:ann 103h0m0s:ann 105h0m0s:boss 107h0m0s:ann+boss", 4)
	})
}

func TestAHeldLinksMessagesWaitForItsRelease(t *testing.T) {
	withBackups(t, func(r *rig, far *remote) {
		far.responds(func(ctx context.Context, _ effect.Call) (any, error) { <-ctx.Done(); return nil, ctx.Err() })
		r.launchSteps("report", receiveSteps)
		backup := r.backUp()
		r.check(r.Close())
		far.gives(nil, nil)
		before := r.calls(far)
		r.restore(backup, upkeep.RestoreOptions{})
		r.pass(time.Hour)
		r.same(r.calls(far), before)
		r.releaseAll()
		r.pass(time.Second)
		_, keys := far.heard()
		r.same(r.calls(far), before+1)
		r.same(keys, 1)
	})
}

func TestWhatIsHeldCanBeEndedInstead(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		ada, bob := r.addAdmin("ada"), r.addAdmin("bob")
		agent, paused, shared := r.agent(access.Grant{}), r.start("ask", nil), r.start("ask", values{"uses": 3})
		r.answer(shared, sayYes)
		r.restore(r.backUp(), upkeep.RestoreOptions{})

		r.check(errOf(r.release(ada.Email)))
		r.refused(fault.Conflict, r.demote(ada, ada.Email)) // one who is held cannot take over
		r.check(r.Identity.RemoveUser(r.ctx, ada, bob.Email))
		r.check(errOf(r.Identity.RevokeToken(r.ctx, ada, agent.ID)))
		r.check(errOf(r.Runs.Cancel(r.ctx, ada, paused.RunID)))
		renewed, err := r.Runs.RevokeLink(r.ctx, ada, shared.RunID)
		r.check(err)
		r.refused(fault.NotFound, errOf(r.release(agent.ID)))
		r.same(r.releaseAll(), upkeep.Released{Runs: 1})
		r.refused(fault.Cancelled, errOf(r.submit(operator, paused, sayYes)))
		r.refused(fault.NotFound, errOf(r.submit(operator, shared, sayYes)))
		r.check(errOf(r.Runs.Submit(r.ctx, operator, renewed.URL, runs.Submission{Values: sayYes})))
	})
}

func TestAReleaseThatIsCutShortCanBeRepeated(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		r.addAdmin("ada")
		r.startMany(operator, "ask", nil, 9)
		r.restore(r.backUp(), upkeep.RestoreOptions{})
		var writes atomic.Int32
		r.refuseAppends(func(eventlog.Commit) error {
			if writes.Add(1) > 4 {
				return errDiskFull
			}
			return nil
		})
		r.refused(fault.Unavailable, errOf(r.Upkeep.Release(r.ctx, operator, upkeep.ReleaseRequest{All: true})))
		r.restart(time.Minute)
		r.same(len(r.stillHeld()), 6)
		r.same(r.releaseAll(), upkeep.Released{Runs: 6})
		r.same(r.releaseAll(), upkeep.Released{})
		r.same(r.stillHeld(), nil)
	})
}

func TestARunThatCannotLoadHoldsUpNoRelease(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		stuck := r.launchSteps("report", receiveSteps)
		r.start("ask", nil)
		backup := r.backUp()
		r.config.Actions = nil
		r.restore(backup, upkeep.RestoreOptions{})
		r.same(r.releaseAll(), upkeep.Released{Runs: 1, Stuck: []string{stuck.RunID}})
		r.same(r.stillHeld(), []string{stuck.RunID})
	})
}

func TestAReleasedClientGoesOnFromItsLatestRefreshToken(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		refresh := func(c identity.Credentials) (identity.Credentials, error) {
			return r.Identity.Exchange(r.ctx, identity.ExchangeRequest{ClientID: "editor", RefreshToken: c.RefreshToken})
		}
		first := r.connectClient(operator)
		backup := r.backUp()
		latest, err := refresh(first)
		r.check(err)
		r.restore(backup, upkeep.RestoreOptions{})
		r.refused(fault.Held, errOf(r.Identity.Authenticate(r.ctx, first.AccessToken)))
		r.refused(fault.Held, errOf(refresh(latest)))
		r.releaseAll()
		latest, err = refresh(latest)
		r.check(err)
		r.check(errOf(r.Identity.Authenticate(r.ctx, latest.AccessToken)))
		r.refused(fault.Unauthorized, errOf(refresh(first)))
	})
}

func TestInvalidatingEndsLinksAndSessionsUnderTheSameKey(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		r.saveKim(identity.UserRequest{Password: kimsPassword})
		session, client, run := r.signInKim(), r.connectClient(operator), r.start("ask", nil)
		r.restore(r.backUp(), upkeep.RestoreOptions{Invalidate: true})
		r.same(r.releaseAll(), upkeep.Released{Users: 1, Runs: 1})
		r.refused(fault.UsedUp, errOf(r.Identity.AuthenticateSession(r.ctx, session)))
		r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, client.AccessToken)))
		r.refused(fault.NotFound, errOf(r.submit(operator, run, sayYes)))
		r.answer(r.expect(run, runs.Paused), sayYes)
		r.signInKim()
	}, sameKey)
}

func TestARestoreRevivesNoSetUpLink(t *testing.T) {
	r, dir := &rig{t: t, ctx: t.Context()}, t.TempDir()
	first, err := services.Open(r.ctx, services.Config{Dir: t.TempDir()})
	r.check(err)
	defer first.Close()
	link, err := first.Identity.SetUpLink(r.ctx)
	r.check(err)
	backup, err := first.Upkeep.Backup(r.ctx, operator)
	r.check(err)
	defer backup.Close()
	r.check(errOf(upkeep.Restore(r.ctx, dir, backup, upkeep.RestoreOptions{})))
	r.check(errOf(first.Identity.SetUp(r.ctx, path.Base(link), kimsAddress, kimsPassword)))

	r.All, err = services.Open(r.ctx, services.Config{Dir: dir})
	r.check(err)
	defer r.Close()
	r.refused(fault.NotFound, r.Identity.CheckSetUp(r.ctx, path.Base(link)))
}

func TestAHoldIsNoDifferenceToAReplay(t *testing.T) {
	withBackups(t, func(r *rig, _ *remote) {
		answered, _ := r.start("ask", nil), r.start("ask", nil)
		r.restore(r.backUp(), upkeep.RestoreOptions{})
		r.pass(3 * time.Hour)
		r.check(errOf(r.release(answered.RunID)))
		r.pass(time.Minute)
		r.answer(answered, sayYes)
		report := r.replay(askSource + "\ntitle: Another\n")
		r.same(report.Replayed, 2)
		r.same(report.Same, 2)
	})
}

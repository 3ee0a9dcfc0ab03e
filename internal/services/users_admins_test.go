package services_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (r *rig) addAdmin(name string) access.Principal {
	r.t.Helper()
	p := access.User(name+"@x.test", access.AdminRole)
	r.check(errOf(r.Identity.SaveUser(r.ctx, operator, p.Email, identity.UserRequest{Roles: p.Roles})))
	return p
}

func (r *rig) demote(by access.Principal, email string) error {
	return errOf(r.Identity.SaveUser(r.ctx, by, email, identity.UserRequest{Roles: []string{}}))
}

func TestUsersCannotLoseTheLastAdministrator(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ada := r.addAdmin("ada")
		r.refused(fault.Conflict, r.Identity.RemoveUser(r.ctx, ada, "Ada@x.test"))
		r.refused(fault.Conflict, r.demote(ada, ada.Email))
		r.addAdmin("kim")
		r.check(r.Identity.RemoveUser(r.ctx, ada, ada.Email))
	})
}

// raceAdmins lets two administrators on two engines each take the role from one, and wants one of them to fail.
func raceAdmins(a, b *rig) {
	nodes := []*rig{a, b}
	for _, node := range nodes { // both have read before either writes
		node.refuseAppends(func(eventlog.Commit) error { time.Sleep(time.Millisecond); return nil })
	}
	remove := func(r *rig, by access.Principal, email string) error { return r.Identity.RemoveUser(r.ctx, by, email) }
	for _, c := range []struct {
		deed            func(*rig, access.Principal, string) error
		self, bystander bool
	}{{deed: remove}, {deed: (*rig).demote}, {deed: remove, self: true}, {deed: (*rig).demote, self: true}, {deed: remove, bystander: true}} {
		admins := []access.Principal{a.addAdmin("ada"), a.addAdmin("bob")}
		targets := []string{admins[1].Email, admins[0].Email}
		if c.self {
			slices.Reverse(targets)
		}
		if c.bystander {
			a.addAdmin("cy")
		}
		var racing sync.WaitGroup
		errs, tokens := make([]error, 2), make([]identity.NewToken, 2)
		for i, target := range targets {
			tokens[i], errs[i] = a.Identity.CreateToken(a.ctx, operator, identity.TokenRequest{Name: "agent", Owner: target})
			a.check(errs[i])
		}
		for i, node := range nodes {
			racing.Go(func() { errs[i] = c.deed(node, admins[i], targets[i]) })
		}
		if racing.Wait(); (errs[0] == nil) == (errs[1] == nil) {
			a.t.Fatalf("%+v: the two calls gave %v", c, errs)
		}
		loser := 1 - slices.Index(errs, nil)
		spared, err := a.Identity.Authenticate(a.ctx, tokens[loser].Secret)
		a.check(err)
		a.same(spared.Roles, []string{access.AdminRole})
	}
}

func TestOfTwoAdministratorsWhoRemoveEachOtherOneStays(t *testing.T) {
	if *clusterURL != "" {
		onTwoNodes(t, func(a, b *rig, _ *remote) { raceAdmins(a, b) })
		return
	}
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			log := logtest.NewHostile(seed, datadir.Index)
			raceAdmins(newRig(t, log, sameKey), newRig(t, log, sameKey))
		})
	}
}

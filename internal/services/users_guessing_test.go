package services_test

import (
	"context"
	"fmt"
	"net/netip"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (r *rig) from(host int) context.Context {
	return identity.WithRemoteAddress(r.ctx, netip.AddrFrom4([4]byte{10, byte(host >> 16), byte(host >> 8), byte(host)}))
}

// guess sends wrong passwords, each of which must be checked.
func (r *rig) guess(ctx context.Context, email string, times int) {
	r.t.Helper()
	for range times {
		r.refused(fault.Unauthorized, errOf(r.Identity.SignIn(ctx, email, "wrong")))
	}
}

func TestAGuesserBehindASharedProxyLocksOutNobodyElse(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.saveKim(identity.UserRequest{Password: kimsPassword})
		proxy, began := r.from(1), time.Now()
		for i := range 40 {
			r.guess(proxy, fmt.Sprintf("user%d@example.com", i), 1)
		}
		r.same(time.Since(began), time.Second) // the last ten were paced
		r.check(errOf(r.Identity.SignIn(proxy, kimsAddress, kimsPassword)))
	})
}

func TestGuessingIsSlowAndLeavesTheOwnerAWayIn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.saveKim(identity.UserRequest{Password: kimsPassword})
		signIn := func(ctx context.Context) (identity.Session, error) {
			return r.Identity.SignIn(ctx, "KIM@example.com", kimsPassword)
		}
		r.guess(r.from(1), kimsAddress, 9)
		session, err := signIn(r.from(1)) // which is not counted
		r.check(err)
		r.guess(r.from(1), kimsAddress, 1)
		r.same(r.refused(fault.RateLimited, errOf(signIn(r.from(1)))).RetryAfter, 10*time.Minute)
		r.check(errOf(signIn(r.from(2))))

		for host := range 40 {
			r.guess(r.from(10+host), kimsAddress, 1)
		}
		r.refused(fault.RateLimited, errOf(signIn(r.from(2))))
		r.refused(fault.RateLimited, errOf(signIn(identity.WithBrowser(r.from(2), "made up"))))
		r.check(r.Identity.SignOut(r.ctx, access.User(kimsAddress)))
		old := identity.WithBrowser(r.from(1), session.Browser)
		r.check(errOf(signIn(old)))

		session, err = r.Identity.SetPassword(r.from(1), path.Base(r.saveKim(identity.UserRequest{}).PasswordURL), kimsPassword)
		r.check(err)
		r.refused(fault.RateLimited, errOf(signIn(old)))
		known := identity.WithBrowser(r.from(1), session.Browser)
		r.guess(known, kimsAddress, 10)
		r.refused(fault.RateLimited, errOf(signIn(known)))

		r.pass(10 * time.Minute)
		r.check(errOf(signIn(r.from(1))))
	})
}

func TestFailedSignInsTellNothingOfTheAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.saveKim(identity.UserRequest{})
		for i := range 11 {
			if i == 1 {
				r.saveKim(identity.UserRequest{Password: kimsPassword})
			}
			r.same(errOf(r.Identity.SignIn(r.ctx, kimsAddress, "")), errOf(r.Identity.SignIn(r.ctx, "lee@example.com", "")))
		}
		r.refused(fault.RateLimited, errOf(r.Identity.SignIn(r.ctx, "lee@example.com", "")))
	})
}

func TestAFloodOfAddressesClearsNoFullCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		wrong := func(host int) error { return errOf(r.Identity.Authenticate(r.from(host), "fmt_wrong_token")) }
		for range 30 {
			r.refused(fault.Unauthorized, wrong(0))
		}
		for host := range 40_000 { // more than are remembered
			r.refused(fault.Unauthorized, wrong(1+host))
		}
		r.refused(fault.RateLimited, wrong(0))
	})
}

package services_test

import (
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/fault"
)

func TestRemovingAUserRevokesTheirTokens(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.saveKim(identity.UserRequest{})
		ownedBy := func(owner string) string {
			token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "agent", Owner: owner})
			r.check(err)
			return token.Secret
		}
		kims, lees := ownedBy("KIM@example.com"), ownedBy("lee@example.com")
		r.refused(fault.NotFound, r.Identity.RemoveUser(r.ctx, operator, "lee@example.com"))
		r.check(r.Identity.RemoveUser(r.ctx, operator, kimsAddress))
		r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, kims)))
		r.check(errOf(r.Identity.Authenticate(r.ctx, lees)))
	})
}

func TestRemovingAnAdministratorEndsTheClientsThatTheyConnected(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ada, bob := r.addAdmin("ada"), r.addAdmin("bob")
		adas, bobs := r.connectClient(ada), r.connectClient(bob)
		r.check(r.Identity.RemoveUser(r.ctx, bob, ada.Email))
		r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, adas.AccessToken)))
		r.check(errOf(r.Identity.Authenticate(r.ctx, bobs.AccessToken)))
	})
}

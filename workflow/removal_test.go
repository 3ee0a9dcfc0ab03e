package workflow_test

import (
	"testing"

	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/fault"
)

func TestRemovingAUserRevokesTheirTokens(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.saveKim(workflow.UserRequest{})
		ownedBy := func(owner string) string {
			token, err := r.CreateToken(r.ctx, operator, workflow.TokenRequest{Name: "agent", Owner: owner})
			r.check(err)
			return token.Secret
		}
		kims, lees := ownedBy("KIM@example.com"), ownedBy("lee@example.com")
		r.refused(fault.NotFound, r.RemoveUser(r.ctx, operator, "lee@example.com"))
		r.check(r.RemoveUser(r.ctx, operator, kimsAddress))
		r.refused(fault.Unauthorized, errOf(r.Authenticate(r.ctx, kims)))
		r.check(errOf(r.Authenticate(r.ctx, lees)))
	})
}

func TestRemovingAnAdministratorEndsTheClientsThatTheyConnected(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ada, bob := r.addAdmin("ada"), r.addAdmin("bob")
		adas, bobs := r.connectClient(ada), r.connectClient(bob)
		r.check(r.RemoveUser(r.ctx, bob, ada.Email))
		r.refused(fault.Unauthorized, errOf(r.Authenticate(r.ctx, adas.AccessToken)))
		r.check(errOf(r.Authenticate(r.ctx, bobs.AccessToken)))
	})
}

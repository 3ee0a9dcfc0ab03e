package broker

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fermata/fermata/internal/base/relay"
)

// Access is what a token may do.
type Access struct {
	// Admin may subscribe to anything, use JetStream and publish, but may neither
	// publish under "fermata." nor change Fermata's streams.
	Admin bool
	// Subjects are all that a non-admin receives, whatever it subscribes to. They
	// lie within "fermata.events.>", may hold wildcards, and must not overlap.
	Subjects []string
	// Ended disconnects the client when it is closed. It may be nil.
	Ended <-chan struct{}
}

// gate is the server's [server.Authentication].
type gate struct{ *Broker }

func (g gate) Check(client server.ClientAuthentication) bool {
	token := client.GetOpts().Token
	if subtle.ConstantTimeCompare([]byte(token), []byte(g.ownToken)) == 1 {
		client.RegisterUser(&server.User{Username: "fermata", Account: g.events})
		return true
	}
	if token == "" || g.authenticate == nil {
		return false
	}
	access, ok := g.authenticate(token)
	if !ok {
		return false
	}
	select {
	case <-access.Ended:
		return false
	default:
	}
	client.RegisterUser(g.user(access))
	if access.Ended != nil {
		go g.disconnectWhen(access.Ended, client.GetID())
	}
	return true
}

func (b *Broker) user(access Access) *server.User {
	if access.Admin {
		denied := []string{"fermata.>"}
		for _, change := range []string{"CREATE", "UPDATE", "DELETE", "PURGE", "RESTORE", "MSG.DELETE"} {
			denied = append(denied, "$JS.API.STREAM."+change+"."+relay.Stream, "$JS.API.STREAM."+change+"."+TriggerStream)
		}
		return &server.User{Username: "admin", Account: b.events, Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Deny: denied},
		}}
	}
	return &server.User{Username: "subscriber", Account: b.accountFor(access.Subjects), Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Deny: []string{">"}},
		// Any subject with any queue group: a member would take events from the others.
		Subscribe: &server.SubjectPermission{Deny: []string{"> >"}},
	}}
}

// accountFor returns an account in which only subjects exist. A list of allowed
// subjects would refuse a wider subscription; an account narrows it.
func (b *Broker) accountFor(subjects []string) *server.Account {
	subjects = slices.Compact(slices.Sorted(slices.Values(subjects)))
	b.accountsMu.Lock()
	defer b.accountsMu.Unlock()
	account, isNew := b.server.LookupOrRegisterAccount(fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", subjects))))
	if !isNew {
		return account
	}
	for _, subject := range subjects {
		if err := account.AddStreamImport(b.events, subject, ""); err != nil {
			b.logger.Error("a token will not receive one of its NATS subjects", "subject", subject, "error", err)
		}
	}
	return account
}

func (b *Broker) disconnectWhen(ended <-chan struct{}, client uint64) {
	// The server does not say when a client leaves.
	for check := time.Tick(10 * time.Second); b.server.GetClient(client) != nil; {
		select {
		case <-ended:
			_ = b.server.DisconnectClientByID(client) // it fails if the client has left
			return
		case <-b.closing:
			return
		case <-check:
		}
	}
}

package mcp

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const maxServers = 1024

var errShuttingDown = fault.New(fault.Unavailable, "the server is shutting down")

// servers keeps one server for each token and group, since building one costs
// far more than a call.
type servers struct {
	engine   *services.All
	version  string
	sessions *sessions
	stateKey []byte
	limit    int

	ctx      context.Context
	cancel   context.CancelFunc
	watchers sync.WaitGroup

	mu   sync.Mutex
	kept map[address]*kept
}

type address struct{ token, group string }

type kept struct {
	*server
	usage
}

// usage finds what has been idle for longest. Its owner's lock guards it.
type usage struct {
	requests int
	last     time.Time
}

func (u *usage) enter() { u.requests++ }
func (u *usage) leave() { u.requests, u.last = u.requests-1, time.Now() }

func (u *usage) idlerThan(other *usage) bool {
	if (u.requests == 0) != (other.requests == 0) {
		return u.requests == 0
	}
	return u.last.Before(other.last)
}

func newServers(e *services.All, o Options) *servers {
	stateKey := o.ClusterKey
	if stateKey == nil {
		stateKey = []byte(rand.Text())
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &servers{
		engine: e, version: o.Version, sessions: newSessions(), stateKey: stateKey, limit: maxServers,
		ctx: ctx, cancel: cancel, kept: map[address]*kept{},
	}
}

// acquire returns p's server, up to date with p and the catalog.
func (all *servers) acquire(ctx context.Context, p access.Principal, group string) (*server, func(), error) {
	k, err := all.enter(ctx, p, address{p.ID, group})
	if err != nil {
		return nil, nil, err
	}
	release := func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		k.leave()
	}
	k.refresh(&p)
	return k.server, release, nil
}

func (all *servers) enter(ctx context.Context, p access.Principal, at address) (*kept, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.ctx.Err() != nil {
		return nil, errShuttingDown
	}
	k := all.kept[at]
	if k == nil || k.ctx.Err() != nil {
		token, err := all.engine.Identity.Self(ctx, p)
		if err != nil {
			return nil, err
		}
		all.makeRoom()
		k = &kept{server: all.build(p, token.Elicit)}
		all.kept[at] = k
		all.watchers.Go(func() {
			k.follow()
			all.forget(at, k)
		})
	}
	k.enter()
	return k, nil
}

func (all *servers) build(p access.Principal, elicit bool) *server {
	s := &server{
		engine: all.engine, library: served{all.engine.Catalog, all.engine.Review}, logger: all.engine.Logger(), sessions: all.sessions,
	}
	s.ctx, s.stop = all.engine.Identity.WhileValid(all.ctx, p)
	if elicit {
		s.stateKey = all.stateKey
	}
	s.open(p, all.version, instructions+scanInstructions(p))
	return s
}

func (all *servers) makeRoom() {
	if len(all.kept) < all.limit {
		return
	}
	var idlest *kept
	var at address
	for a, k := range all.kept {
		if idlest == nil || k.idlerThan(&idlest.usage) {
			idlest, at = k, a
		}
	}
	idlest.stop()
	delete(all.kept, at)
}

// forget clears up after a server whose life has ended.
func (all *servers) forget(at address, k *kept) {
	k.stop()
	for session := range k.sdk.Sessions() {
		_ = session.Close() // the client is not told why
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.kept[at] == k {
		delete(all.kept, at)
	}
}

func (all *servers) close() {
	all.mu.Lock()
	all.cancel()
	all.mu.Unlock()
	all.watchers.Wait()
}

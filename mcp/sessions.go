package mcp

import (
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/workflow/fault"
)

const (
	maxSessions          = 4096
	maxSessionsPerServer = 256
	// sessionIdleTime outlasts a night, since many clients cannot renew a session by themselves.
	sessionIdleTime = 24 * time.Hour
)

// sessions binds each session of the older revisions to the server that began
// it, and bounds them. The SDK's own timeout would end one whose stream is open.
type sessions struct {
	limit, limitPerServer int
	idleTime              time.Duration

	mu   sync.Mutex
	byID map[string]*session
}

type session struct {
	usage
	sdk   *sdk.ServerSession
	owner *server
	idle  *time.Timer
}

func newSessions() *sessions {
	return &sessions{limit: maxSessions, limitPerServer: maxSessionsPerServer, idleTime: sessionIdleTime, byID: map[string]*session{}}
}

func (all *sessions) add(owner *server, ss *sdk.ServerSession) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.makeRoom(owner)
	s := &session{usage: usage{last: time.Now()}, sdk: ss, owner: owner}
	s.idle = time.AfterFunc(all.idleTime, func() { _ = ss.Close() })
	all.byID[ss.ID()] = s
	go func() {
		_ = ss.Wait() // however it ended
		all.mu.Lock()
		defer all.mu.Unlock()
		s.idle.Stop()
		delete(all.byID, ss.ID())
	}()
	if owner.ctx.Err() != nil { // too late to be closed with its server
		s.idle.Reset(0)
	}
}

// makeRoom ends the idlest session: the owner's own, if it is the owner that has too many.
func (all *sessions) makeRoom(owner *server) {
	var idlest, idlestOwn *session
	own := 0
	for _, s := range all.byID {
		if idlest == nil || s.idlerThan(&idlest.usage) {
			idlest = s
		}
		if s.owner == owner {
			if own++; idlestOwn == nil || s.idlerThan(&idlestOwn.usage) {
				idlestOwn = s
			}
		}
	}
	if own >= all.limitPerServer {
		idlest = idlestOwn
	} else if len(all.byID) < all.limit {
		return
	}
	delete(all.byID, idlest.sdk.ID())
	idlest.idle.Reset(0)
}

// enter marks a session as in use until leave is called. Another server's looks unknown.
func (all *sessions) enter(owner *server, id string) (leave func(), err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || s.owner != owner {
		return nil, fault.New(fault.NotFound, "the session is unknown or has ended").
			WithHint("Send initialize again, without a session id.")
	}
	s.enter()
	s.idle.Stop()
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if s.leave(); s.requests == 0 && all.byID[id] == s {
			s.idle.Reset(all.idleTime)
		}
	}, nil
}

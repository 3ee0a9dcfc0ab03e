package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/workflow/fault"
)

const maxSubscriptions = 1000

// subscriptions holds the sessions that follow each URI, for one server.
type subscriptions struct {
	mu    sync.Mutex
	count int
	byURI map[string]*watch
	// known holds the sessions whose end is awaited.
	known map[*sdk.ServerSession]bool
}

type watch struct {
	sessions map[*sdk.ServerSession]bool
	stop     context.CancelFunc
}

func (s *server) subscribe(ctx context.Context, req *sdk.SubscribeRequest) error {
	uri := req.Params.URI
	r, err := s.locate(ctx, uri)
	if err == nil && r.kind != runResource && r.kind != logResource {
		err = fault.New(fault.Malformed, "only a run or its log can be subscribed to").
			WithHint("Use fermata://runs/ID or fermata://runs/ID/log.")
	}
	if err != nil {
		return s.resourceError(uri, err)
	}
	run, err := s.engine.Runs.RunDetail(ctx, r.p, r.parts[0])
	if err == nil {
		err = s.addSubscription(req.Session, uri, run.RunID)
	}
	if err != nil {
		return s.resourceError(uri, err)
	}
	return nil
}

func (s *server) addSubscription(session *sdk.ServerSession, uri, runID string) error {
	all := &s.subscriptions
	all.mu.Lock()
	defer all.mu.Unlock()
	w := all.byURI[uri]
	switch {
	case w != nil && w.sessions[session]:
		return nil
	case all.count >= maxSubscriptions:
		return fault.New(fault.TooLarge, "a token has at most %d subscriptions", maxSubscriptions).
			WithHint("Unsubscribe from runs that have ended.")
	case all.byURI == nil:
		all.byURI, all.known = map[string]*watch{}, map[*sdk.ServerSession]bool{}
	}
	if w == nil {
		w = &watch{sessions: map[*sdk.ServerSession]bool{}, stop: s.watchRun(uri, runID)}
		all.byURI[uri] = w
	}
	w.sessions[session] = true
	all.count++
	if !all.known[session] {
		all.known[session] = true
		go all.dropAtEnd(session)
	}
	return nil
}

// watchRun announces each change of a run from now until stop is called.
func (s *server) watchRun(uri, runID string) (stop context.CancelFunc) {
	ctx, stop := context.WithCancel(s.ctx)
	changed, release := s.engine.Runs.RunChanged(runID)
	go func() {
		for {
			select {
			case <-ctx.Done():
				release()
				return
			case <-changed:
			}
			release()
			changed, release = s.engine.Runs.RunChanged(runID) // first, so that no later change is missed
			_ = s.sdk.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: uri})
		}
	}()
	return stop
}

func (s *server) unsubscribe(_ context.Context, req *sdk.UnsubscribeRequest) error {
	s.subscriptions.mu.Lock()
	defer s.subscriptions.mu.Unlock()
	s.subscriptions.drop(req.Session, req.Params.URI)
	return nil
}

func (all *subscriptions) drop(session *sdk.ServerSession, uri string) {
	w := all.byURI[uri]
	if w == nil || !w.sessions[session] {
		return
	}
	all.count--
	if delete(w.sessions, session); len(w.sessions) == 0 {
		w.stop()
		delete(all.byURI, uri)
	}
}

// dropAtEnd is needed because a session that ends does not unsubscribe.
func (all *subscriptions) dropAtEnd(session *sdk.ServerSession) {
	_ = session.Wait() // however it ended
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.known, session)
	for uri := range all.byURI {
		all.drop(session, uri)
	}
}

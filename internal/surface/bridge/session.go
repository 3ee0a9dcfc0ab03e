package bridge

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/fermata/fermata/internal/surface/wire"
)

// reconnectPause is the time between a bridge's attempts to reopen its stream.
const reconnectPause = time.Second

// leaveTime bounds the request that ends a session.
const leaveTime = 2 * time.Second

// A sessionState is the HTTP session that a client of an older revision knows
// nothing of. It holds what is needed to begin it again.
type sessionState struct {
	mu         sync.Mutex
	current    string
	initialize message
	// subscriptions holds the request that made each, by URI.
	subscriptions map[string]message
}

func (s *sessionState) id() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *sessionState) remember(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.current == "":
	case m.Method == "resources/subscribe":
		s.subscriptions[m.Params.URI] = m
	case m.Method == "resources/unsubscribe":
		delete(s.subscriptions, m.Params.URI)
	}
}

func discard([]byte) {}

// send posts a message within the session, if there is one.
func (b *bridge) send(ctx context.Context, m message, deliver func([]byte)) (status int, err error) {
	session := b.session.id()
	if session == "" && m.Method == wire.MethodInitialize {
		b.session.mu.Lock()
		defer b.session.mu.Unlock()
		b.session.initialize, b.session.subscriptions = m, map[string]message{}
		return b.beginSession(deliver)
	}
	status, err = b.exchange(ctx, http.MethodPost, session, m, deliver)
	if status == http.StatusNotFound && session != "" && b.renewSession(session) { // nothing was done, so it is safe to repeat
		status, err = b.exchange(ctx, http.MethodPost, b.session.id(), m, deliver)
	}
	b.session.remember(m)
	return status, err
}

// beginSession opens the session's stream before it delivers the answer, so that the
// client misses no notification. The caller holds the session's lock.
func (b *bridge) beginSession(deliver func([]byte)) (status int, _ error) {
	response, err := b.request(b.life, http.MethodPost, "", b.session.initialize)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, receive(response, func(reply []byte) {
		if id := response.Header.Get(wire.HeaderSession); id != "" && id != b.session.current {
			b.session.current = id
			stream, _ := b.request(b.life, http.MethodGet, id, message{}) // listen tries again
			b.streams.Go(func() { b.listen(id, stream) })
		}
		deliver(reply)
	})
}

// renewSession replaces a session that the server has forgotten, and reports whether there is a new one.
func (b *bridge) renewSession(lost string) bool {
	s := &b.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != lost {
		return true
	}
	if _, err := b.beginSession(discard); err != nil || s.current == lost {
		return false
	}
	// If one of these fails, so will the client's next call, which reports it.
	_, _ = b.exchange(b.life, http.MethodPost, s.current, message{raw: notification("notifications/initialized", struct{}{})}, discard)
	for uri, m := range s.subscriptions {
		_, _ = b.exchange(b.life, http.MethodPost, s.current, m, discard)
		b.write(notification("notifications/resources/updated", map[string]string{"uri": uri}))
	}
	for _, list := range []string{"tools", "prompts", "resources"} {
		b.write(notification("notifications/"+list+"/list_changed", struct{}{}))
	}
	return true
}

func notification(method string, params any) []byte {
	return wire.Encode(map[string]any{"jsonrpc": "2.0", "method": method, "params": params})
}

// listen passes on a session's notifications until it is replaced. stream may be nil.
func (b *bridge) listen(session string, stream *http.Response) {
	if stream != nil {
		_ = receive(stream, b.write) // the next attempt meets the same refusal
		_ = stream.Body.Close()
	}
	for {
		select {
		case <-b.life.Done():
			return
		case <-time.After(reconnectPause):
		}
		switch status, err := b.exchange(b.life, http.MethodGet, session, message{}, b.write); {
		case status == http.StatusUnauthorized:
			b.end(err)
		case status == http.StatusNotFound && b.renewSession(session):
			return
		}
	}
}

func (b *bridge) leaveSession() {
	if session := b.session.id(); session != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(b.life), leaveTime)
		defer cancel()
		_, _ = b.exchange(ctx, http.MethodDelete, session, message{}, discard) // the server ends an idle one by itself
	}
}

// Package intake feeds the messages of NATS triggers to the engine, each to start one run.
//
// A subject that one of the user's streams covers is read from that stream. Any other is
// heard through a queue group, and its messages wait in a stream of Fermata's own, the
// backlog. The backlog's subjects are not the user's, so it overlaps no stream of theirs
// and answers none of their requests.
package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/triggers"
)

const (
	// streamCheck is how soon a trigger notices that a stream has come or gone.
	streamCheck = 2 * time.Second
	// grace bounds each wait for a NATS server that may be down.
	grace = 5 * time.Second
)

// Config describes an [Intake].
type Config struct {
	// Embedded means that the NATS server is Fermata's alone, and is down whenever Fermata is.
	Embedded bool
	// Replicas is the number of the backlog's copies.
	Replicas int
	Logger   *slog.Logger
}

// An Intake keeps listening to the subscriptions of the published rule sets. It is a [catalog.Listener].
type Intake struct {
	Config
	engine *services.All
	js     jetstream.JetStream
	// ear is nil until a subject needs it.
	ear     atomic.Pointer[ear]
	connect func() (*nats.Conn, error)
	earMu   sync.Mutex

	backlog   backlog
	listeners map[string]*listener // by rule set

	running atomic.Bool
	asked   chan chan struct{}
	ready   chan struct{}
	closed  chan struct{}
}

// New returns an intake that does nothing until [Intake.Start].
func New(config Config) *Intake {
	return &Intake{
		Config: config, listeners: map[string]*listener{},
		asked: make(chan chan struct{}), ready: make(chan struct{}), closed: make(chan struct{}),
	}
}

// Use gives the intake the connection for JetStream, and a way to make one of its own.
func (in *Intake) Use(conn *nats.Conn, connect func() (*nats.Conn, error)) (err error) {
	in.js, err = jetstream.New(conn)
	in.connect, in.backlog = connect, backlog{js: in.js, replicas: in.Replicas}
	return err
}

// Start returns once the triggers listen. Then call run, and end it before the engine closes.
func (in *Intake) Start(ctx context.Context, engine *services.All) (run func(context.Context)) {
	in.engine = engine
	in.running.Store(true)
	streamDeleted := make(chan *nats.Msg, 64)
	if in.Embedded {
		in.adoptOrphans(ctx)
		// Without this, the next check finds out.
		_, _ = in.js.Conn().ChanSubscribe(natsserver.JSAdvisoryStreamDeletedPre+".*", streamDeleted)
	}
	changed := in.refresh(ctx)
	close(in.ready)
	return func(ctx context.Context) {
		for check := time.Tick(streamCheck); ; {
			answer := make(chan struct{})
			select {
			case <-changed:
			case <-check:
			case <-streamDeleted:
			case answer = <-in.asked:
			case <-ctx.Done():
				in.stop()
				return
			}
			changed = in.refresh(ctx)
			close(answer)
		}
	}
}

// adoptOrphans has the first refresh remove what is left of triggers that went while the server was down.
func (in *Intake) adoptOrphans(ctx context.Context) {
	if stream, _ := in.backlog.find(ctx, false); stream != nil {
		for name := range stream.ConsumerNames(ctx).Name() {
			in.listeners[name] = newListener(in, name)
			// A crash leaves messages unacknowledged, whose runs may soon be erased. If this fails they come later.
			_, _ = stream.ResetConsumer(ctx, name)
		}
	}
}

func (in *Intake) refresh(ctx context.Context) (changed <-chan struct{}) {
	changed = in.engine.Catalog.Changed()
	if !in.js.Conn().IsConnected() {
		return changed
	}
	wanted := map[string][]triggers.Subscription{}
	for _, sub := range in.engine.Triggers.Subscriptions() {
		if wanted[sub.Ruleset] = append(wanted[sub.Ruleset], sub); in.listeners[sub.Ruleset] == nil {
			in.listeners[sub.Ruleset] = newListener(in, sub.Ruleset)
		}
	}
	var all sync.WaitGroup
	for name, l := range in.listeners {
		if subs := wanted[name]; subs != nil {
			all.Go(func() { l.follow(ctx, subs) })
		} else {
			delete(in.listeners, name)
			all.Go(func() { l.remove(ctx) })
		}
	}
	all.Wait()
	return changed
}

// Listen returns once the triggers of the current rule sets listen, or NATS has taken too long.
func (in *Intake) Listen(ctx context.Context) {
	if !in.running.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*grace)
	defer cancel()
	answer := make(chan struct{})
	select {
	case in.asked <- answer:
	case <-ctx.Done():
	}
	select {
	case <-answer:
	case <-ctx.Done():
	}
}

// Gap says when messages on a subject would be missed, or is empty.
func (in *Intake) Gap(subject string) string {
	if in.Embedded {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), streamCheck)
	defer cancel()
	stream, err := in.coveringStream(ctx, subject)
	switch {
	case err != nil:
		return fmt.Sprintf("NATS does not say whether a stream stores %s (%v), and the trigger hears nothing until it does", subject, err)
	case stream == nil:
		return fmt.Sprintf("no stream on the NATS server stores all of %s, so the trigger can miss messages, "+
			"such as those sent while Fermata is down or cut off; create one there", subject)
	}
	return ""
}

var errClosed = errors.New("the triggers have stopped listening")

// Keep returns once every message that NATS has taken for a trigger is stored.
func (in *Intake) Keep() error {
	select {
	case <-in.ready:
	case <-in.closed:
	}
	if isClosed(in.closed) {
		return errClosed
	}
	if e := in.ear.Load(); e != nil {
		return e.settle(context.Background())
	}
	return nil
}

// stop ends the starting of runs. What is heard from now on only goes to the backlog.
func (in *Intake) stop() {
	in.running.Store(false)
	var all sync.WaitGroup
	for _, l := range in.listeners {
		all.Go(l.stop)
	}
	if e := in.ear.Load(); e != nil { // a message that no backlog takes needs the engine
		all.Go(func() { _ = e.settleInTime() })
	}
	all.Wait()
}

// Close stores what was heard, and stops listening.
func (in *Intake) Close() {
	close(in.closed)
	e := in.ear.Load()
	if e == nil {
		return
	}
	var all sync.WaitGroup
	for _, l := range in.listeners {
		for _, s := range l.sources {
			all.Go(s.unsubscribe)
		}
	}
	all.Wait()
	e.close()
}

func (in *Intake) openEar() (e *ear, err error) {
	in.earMu.Lock()
	defer in.earMu.Unlock()
	if e = in.ear.Load(); e == nil {
		if e, err = newEar(in.connect, in.engine, in.Logger); err == nil {
			in.ear.Store(e)
		}
	}
	return e, err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

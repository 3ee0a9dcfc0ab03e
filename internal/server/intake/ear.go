package intake

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/triggers"
)

// maxUnconfirmed is how many messages may be on their way into the backlog.
const maxUnconfirmed = 256

// An ear puts the messages of plain subscriptions into the backlog. It has a connection
// to itself, so that waiting for those subscriptions waits for nothing else.
type ear struct {
	js     jetstream.JetStream
	engine *services.All
	logger *slog.Logger

	queue  chan heard
	queued atomic.Int64
	closed chan struct{}
}

// A heard is a message on its way to a rule set or, with reached, a mark in the queue.
type heard struct {
	ruleset, id string
	message     *nats.Msg
	// stored is nil if the backlog could not be asked.
	stored  jetstream.PubAckFuture
	reached chan struct{}
}

func newEar(connect func() (*nats.Conn, error), engine *services.All, logger *slog.Logger) (*ear, error) {
	conn, err := connect()
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(grace))
	if err != nil {
		conn.Close()
		return nil, err
	}
	e := &ear{js: js, engine: engine, logger: logger, queue: make(chan heard, maxUnconfirmed), closed: make(chan struct{})}
	go e.confirm()
	return e, nil
}

func (e *ear) hear(ruleset string, message *nats.Msg, hasBacklog bool) {
	h := heard{ruleset: ruleset, id: rand.Text(), message: message}
	if hasBacklog {
		h.stored, _ = e.js.PublishMsgAsync(wrap(h))
	}
	e.queued.Add(1)
	select {
	case e.queue <- h:
	case <-e.closed:
	}
}

func (e *ear) confirm() {
	for {
		select {
		case h := <-e.queue:
			if h.reached != nil {
				close(h.reached)
			} else {
				e.keep(h)
				e.queued.Add(-1)
			}
		case <-e.closed:
			return
		}
	}
}

// keep starts the run itself if the backlog does not take the message. Should the
// backlog have it all the same, the id leads to that run.
func (e *ear) keep(h heard) {
	if h.stored != nil {
		select {
		case <-h.stored.Ok():
			return
		case err := <-h.stored.Err():
			e.logger.Debug("no stream took a NATS message, so its run starts directly", "ruleset", h.ruleset, "error", err)
		case <-e.closed:
			return
		}
	}
	if err := e.engine.Triggers.Consume(context.Background(), triggers.Subscription{Ruleset: h.ruleset}, h.message, h.id); err != nil {
		e.logger.Error("lost a NATS message, which no stream would keep", "ruleset", h.ruleset, "error", err)
	}
}

// settle returns once the ear has dealt with every message that the server has taken so far.
func (e *ear) settle(ctx context.Context) error {
	conn, caughtUp, reached := e.js.Conn(), make(chan struct{}), make(chan struct{})
	if err := conn.Flush(); err != nil {
		return err
	}
	if err := conn.Barrier(func() { close(caughtUp) }); err != nil {
		return err
	}
	var queue chan<- heard // nil, and so never ready, until the handlers have caught up
	for handled := caughtUp; ; {
		select {
		case <-handled:
			handled, queue = nil, e.queue
		case queue <- heard{reached: reached}:
			queue = nil
		case <-reached:
			return nil
		case <-e.closed:
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e *ear) settleInTime() error {
	if !e.js.Conn().IsConnected() {
		return nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	return e.settle(ctx)
}

func (e *ear) close() {
	if err := e.settleInTime(); err != nil && e.queued.Load() > 0 {
		e.logger.Error("lost NATS messages that no stream had taken by the time of stopping", "at_least", e.queued.Load())
	}
	close(e.closed)
	e.js.Conn().Close()
}

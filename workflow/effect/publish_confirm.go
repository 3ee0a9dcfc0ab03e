package effect

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
)

// A confirmer learns whether NATS took a message. NATS refuses one apart from any
// reply: the flush succeeds, and the refusal goes to the connection's error handler.
type confirmer struct {
	mu      sync.Mutex
	watched *nats.Conn
	waiting map[*hearing]struct{}
}

// A hearing holds the errors that a connection has reported since a message was sent.
type hearing struct {
	errors []error
	more   chan struct{}
}

// send returns nil once the server has the message, and [nats.ErrPermissionViolation] if it refused the subject.
func (c *confirmer) send(ctx context.Context, conn *nats.Conn, message *nats.Msg) error {
	h := c.listen(conn)
	defer c.forget(h)
	before, reconnects := conn.LastError(), conn.Stats().Reconnects
	if err := conn.PublishMsg(message); err != nil {
		return err
	}
	if err := conn.FlushWithContext(ctx); err != nil {
		return err
	}
	last := conn.LastError()
	if conn.Stats().Reconnects != reconnects { // the flush went over another connection than the message
		return nats.ErrConnectionReconnecting
	}
	if errors.Is(last, before) {
		return nil
	}
	// A later error may have replaced this message's, but the handler hears them all, in order.
	for {
		if caughtUp, err := c.verdict(h, message.Subject, last); caughtUp {
			return err
		}
		select {
		case <-h.more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *confirmer) verdict(h *hearing, subject string, last error) (caughtUp bool, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, err := range h.errors {
		if errors.Is(err, nats.ErrPermissionViolation) && strings.HasSuffix(err.Error(), "Publish to "+strconv.Quote(subject)) {
			return true, err
		}
		caughtUp = caughtUp || errors.Is(err, last)
	}
	return caughtUp, nil
}

// listen leaves the connection's own error handler working.
func (c *confirmer) listen(conn *nats.Conn) *hearing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watched != conn {
		own, waiting := conn.ErrorHandler(), map[*hearing]struct{}{}
		c.watched, c.waiting = conn, waiting
		conn.SetErrorHandler(func(conn *nats.Conn, sub *nats.Subscription, err error) {
			c.tell(waiting, err)
			if own != nil {
				own(conn, sub, err)
			}
		})
	}
	h := &hearing{more: make(chan struct{}, 1)}
	c.waiting[h] = struct{}{}
	return h
}

func (c *confirmer) tell(waiting map[*hearing]struct{}, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for h := range waiting {
		h.errors = append(h.errors, err)
		select {
		case h.more <- struct{}{}:
		default:
		}
	}
}

func (c *confirmer) forget(h *hearing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, h)
}

package intake

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/triggers"
)

// redeliveryDelay follows a message that the engine could not take for now.
const redeliveryDelay = 5 * time.Second

// A feed starts a rule set's runs from one durable consumer, in the order of its messages.
type feed struct {
	consuming jetstream.ConsumeContext
}

// An opener gives a stored message as it was sent, and what tells it from all others.
// A nil message has been dealt with already.
type opener func(jetstream.Msg) (message *nats.Msg, id string)

// follow leaves the messages waiting while the rule set cannot start.
func (f *feed) follow(l *listener, consumer jetstream.Consumer, open opener) (err error) {
	if l.paused {
		f.stop()
	} else if f.consuming == nil || isClosed(f.consuming.Closed()) {
		f.consuming, err = consumer.Consume(func(m jetstream.Msg) { l.take(m, open) }, jetstream.PullMaxMessages(32))
	}
	return err
}

// take ignores an acknowledgement that fails: the message comes again, and finds its run.
func (l *listener) take(m jetstream.Msg, open opener) {
	if message, id := open(m); message != nil {
		if err := l.engine.Triggers.Consume(context.Background(), triggers.Subscription{Ruleset: l.ruleset}, message, id); err != nil {
			l.logger.Warn("a NATS message will be delivered again", "error", err)
			_ = m.NakWithDelay(redeliveryDelay)
			return
		}
	}
	_ = m.Ack()
}

// stop deals with the messages that were already received.
func (f *feed) stop() {
	if f.consuming == nil {
		return
	}
	drained := f.consuming.Closed()
	f.consuming.Drain()
	f.consuming = nil
	select {
	case <-drained:
	case <-time.After(grace):
	}
}

// deleteConsumer is for a trigger that is gone, whose consumer would hold messages back for nobody.
func (l *listener) deleteConsumer(ctx context.Context, stream, name string) {
	err := l.js.DeleteConsumer(ctx, stream, name)
	if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) { // another node was first
		l.logger.Warn("cannot delete a removed trigger's consumer", "consumer", name, "error", err)
	}
}

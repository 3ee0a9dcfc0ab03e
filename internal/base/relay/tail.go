package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Tail calls ready, if not nil, once it is subscribed to subject, and then each
// for every message, until ctx ends or each fails. It returns that error.
//
// from is "" for new messages only, "start" for all that the stream holds, or a
// cursor that each was given, for the messages after that one. A connection that
// may not use the JetStream API gets new messages only, with empty cursors.
//
// Tail replaces nc's error handler while it runs.
func Tail(ctx context.Context, nc *nats.Conn, subject, from string, ready func(), each func(cursor string, data []byte) error) error {
	if ready == nil {
		ready = func() {}
	}
	// NATS reports a refusal only to the error handler, and leaves the request waiting.
	opening, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	defer nc.SetErrorHandler(nc.ErrorHandler())
	nc.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			refuse(err)
		}
	})
	stream, err := awaitStream(opening, nc)
	switch {
	case err == nil:
		err = tailStream(ctx, stream, subject, from, ready, each)
	case !errors.Is(context.Cause(opening), nats.ErrPermissionViolation):
		err = fmt.Errorf("open the JetStream stream %s: %w", Stream, err)
	case from != "":
		err = errors.New("this token may follow only new events; reading earlier ones takes the JetStream API, which the admin token has")
	default:
		err = tailLive(ctx, nc, subject, ready, each)
	}
	return cmp.Or(ctx.Err(), err)
}

// awaitStream gives a relay that has just started the time to create the stream.
func awaitStream(ctx context.Context, nc *nats.Conn) (jetstream.Stream, error) {
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(requestTimeout); ; time.Sleep(minBackoff) {
		stream, err := js.Stream(ctx, Stream)
		if !errors.Is(err, jetstream.ErrStreamNotFound) || time.Now().After(deadline) {
			return stream, err
		}
	}
}

func tailStream(ctx context.Context, stream jetstream.Stream, subject, from string, ready func(), each func(string, []byte) error) error {
	first, err := firstSequence(ctx, stream, from)
	if err != nil {
		return err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{subject},
		DeliverPolicy:  jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:    first,
	})
	if err != nil {
		return fmt.Errorf("follow %s: %w", subject, err)
	}
	messages, err := consumer.Messages()
	if err != nil {
		return fmt.Errorf("follow %s: %w", subject, err)
	}
	defer messages.Stop()
	ready()
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return fmt.Errorf("follow %s: %w", subject, err)
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		if err := each(formatCursor(meta.Sequence.Stream, meta.Timestamp), msg.Data()); err != nil {
			return err
		}
	}
}

func tailLive(ctx context.Context, nc *nats.Conn, subject string, ready func(), each func(string, []byte) error) error {
	earlier := nc.LastError()
	sub, err := nc.SubscribeSync(subject)
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	defer sub.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	if err := nc.FlushTimeout(requestTimeout); err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	if err := nc.LastError(); err != nil && !errors.Is(err, earlier) {
		return err
	}
	ready()
	for {
		msg, err := sub.NextMsgWithContext(ctx)
		if err != nil {
			return fmt.Errorf("follow %s: %w", subject, err)
		}
		if err := each("", msg.Data); err != nil {
			return err
		}
	}
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

// Bounds on what is received and not yet stored, which are also those of a transaction.
const (
	maxBatchMessages = 256
	maxBatchBytes    = 8 << 20
)

var errStalled = errors.New("the subscription has stalled")

// follow copies the stream until the log ends. After any trouble it subscribes anew.
func (l *Log) follow() {
	for l.life.Err() == nil {
		err := confirmed(l.life, l.checkTip)
		if err == nil {
			err = l.subscribe()
		}
		if errors.Is(err, ErrLost) || errors.As(err, new(refusal)) {
			l.end(err)
		}
		l.config.Logger.Debug("following the cluster's log anew", "error", err)
		_ = pause(l.life, retryPause) // the loop looks at life
	}
}

// subscribe uses a plain consumer, since an ordered one takes far longer to notice that its server has gone.
func (l *Log) subscribe() error {
	s, _ := l.read()
	consumer, err := l.stream.CreateConsumer(l.life, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: s.reached + 1,
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	inbox, left := make(chan jetstream.Msg, maxBatchMessages), make(chan struct{})
	consuming, err := consumer.Consume(func(m jetstream.Msg) {
		select {
		case inbox <- m:
		case <-left:
		}
	}, jetstream.PullMaxBytes(maxBatchBytes))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	defer close(left)

	feed := feed{ownPrefix: l.subject(ownSubjects), reached: s.reached}
	for heard := time.Now(); ; {
		select {
		case first := <-inbox:
			batch, broken := feed.take(first, inbox)
			if err := l.store(batch, feed.reached); err != nil || broken != nil {
				return errors.Join(err, broken)
			}
			heard = time.Now()
		case <-l.stalled:
			if time.Since(heard) > patience/2 { // and not meant for the subscription before
				return errStalled
			}
		case <-l.life.Done():
			return l.Err()
		}
	}
}

// A feed turns one consumer's deliveries into batches of commits.
type feed struct {
	ownPrefix          string
	delivered, reached uint64
}

// take returns the commits that have arrived, up to a delivery that went missing.
func (f *feed) take(m jetstream.Msg, more <-chan jetstream.Msg) (batch []eventlog.Message, _ error) {
	for size := 0; ; m = <-more {
		meta, err := m.Metadata()
		if err != nil {
			return batch, err
		}
		if f.delivered++; meta.Sequence.Consumer != f.delivered || meta.Sequence.Stream <= f.reached {
			return batch, errors.New("a delivery went missing")
		}
		if f.reached = meta.Sequence.Stream; !strings.HasPrefix(m.Subject(), f.ownPrefix) {
			batch = append(batch, eventlog.Message{Position: eventlog.Position(f.reached), Data: m.Data()})
		}
		if size += len(m.Data()); len(more) == 0 || len(batch) >= maxBatchMessages || size >= maxBatchBytes {
			return batch, nil
		}
	}
}

// store applies a batch that leads up to a sequence. A copy that cannot be written stops the log: other nodes go on.
func (l *Log) store(batch []eventlog.Message, upTo uint64) error {
	for len(batch) > 0 {
		taken, err := l.copy.Apply(batch)
		if err != nil {
			return refuse("this node cannot add to its copy of the log: %w", err)
		}
		if batch = batch[taken:]; len(batch) == 0 {
			break
		}
		stray := batch[0]
		l.update(func(s *state) { s.reached = uint64(stray.Position) - 1 })
		if err := confirmed(l.life, func(ctx context.Context) error { return l.checkErased(ctx, stray) }); err != nil {
			return err
		}
		batch = batch[1:]
	}
	l.update(func(s *state) { s.reached = upTo })
	return nil
}

// checkErased wants a commit whose predecessor never came to be one of a stream that has been erased since.
func (l *Log) checkErased(ctx context.Context, stray eventlog.Message) error {
	c, err := stray.Unpack()
	if err != nil {
		return err
	}
	last, err := l.lastOf(ctx, c.Stream)
	if err == nil && (!last.Tombstone || last.Position <= c.Position) {
		err = fmt.Errorf("%w: message %d of the stream %s does not follow from those before it", ErrLost, c.Position, Stream)
	}
	return err
}

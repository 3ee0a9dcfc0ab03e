package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

// Append implements [eventlog.Log]. Unless the node is losing touch, its reads include c when it returns nil.
//
// Only the copy can tell a conflict from an earlier try that did land, so each
// failure is followed by a sync and another look there.
func (l *Log) Append(ctx context.Context, c eventlog.Commit) error {
	const tries = 4
	var sent, failure error
	for try := range tries {
		if failure = l.syncTo(ctx, cutoffOfTry(try)); failure != nil {
			break
		}
		data, previous, err := l.copy.Offer(c)
		if errors.Is(err, eventlog.ErrConflict) && try == 0 && l.mayBeBehind(ctx, c) {
			continue
		}
		if data == nil || err != nil {
			return err
		}
		m := message(l.subjectOf(c.Stream), data).after(uint64(previous))
		if c.Tombstone {
			m = m.alone()
		}
		sequence, err := l.publish(ctx, m)
		if err == nil {
			_ = l.reach(context.WithoutCancel(ctx), sequence) // c is durable all the same
			return nil
		}
		if _, refused := errors.AsType[*jetstream.APIError](err); refused && !isConflict(err) && sent == nil {
			return fmt.Errorf("JetStream refused a commit: %w", err)
		}
		sent = err
	}
	if sent != nil {
		return fmt.Errorf("%w: %w", eventlog.ErrUnknownOutcome, cmp.Or(failure, sent))
	}
	return failure
}

// cutoffOfTry lets the first try rely on the lease.
func cutoffOfTry(try int) time.Time {
	if try == 0 {
		return time.Now().Add(-Lease)
	}
	return time.Now()
}

// mayBeBehind reports whether the copy lacks a commit at c's version, so that it refused c only for the lack of earlier ones.
func (l *Log) mayBeBehind(ctx context.Context, c eventlog.Commit) bool {
	rivals, _ := l.copy.Load(ctx, c.Stream, c.Version-1, 1)
	return len(rivals) == 0
}

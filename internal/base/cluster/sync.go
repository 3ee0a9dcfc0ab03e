package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fermata/fermata/eventlog"
)

const (
	renewEvery = Lease / 4
	// moveOnAfter is how long a node stays with a NATS server that takes no marker. That
	// server may be cut off from the others, or the link to it may have gone silent.
	moveOnAfter = 5 * time.Second
)

// Sync implements [eventlog.Log]. Concurrent calls share one marker. It fails at once while the node has no lease.
func (l *Log) Sync(ctx context.Context) (eventlog.Position, error) {
	if err := l.syncTo(ctx, eventlog.Cutoff(ctx)); err != nil {
		return 0, err
	}
	return l.copy.Sync(ctx)
}

func (l *Log) syncTo(ctx context.Context, cutoff time.Time) (trouble error) {
	l.mu.Lock()
	if !l.state.current.After(cutoff) && cutoff.After(l.state.wanted) {
		l.state.wanted = cutoff
		nudge(l.wake)
	}
	l.mu.Unlock()
	err := l.await(ctx, func(s state) bool {
		if !s.current.After(cutoff) && s.trouble != nil && time.Since(s.current) >= Lease {
			// Not wrapped: a marker's time-out is not the caller's.
			trouble = errors.New("this node is out of touch with the cluster: " + s.trouble.Error())
		}
		return s.current.After(cutoff) || trouble != nil
	})
	return errors.Join(err, trouble)
}

// renew writes a marker whenever a caller wants one, and often enough to keep the lease.
func (l *Log) renew() {
	lastTaken, complained := time.Now(), false
	for l.life.Err() == nil {
		sent := time.Now()
		sequence, err := l.mark(l.life)
		if err == nil {
			lastTaken = sent
			err = l.reach(l.life, sequence)
		} else if time.Since(lastTaken) > moveOnAfter {
			lastTaken = time.Now()
			_ = l.config.Conn.ForceReconnect() // it fails only on a closed connection
		}
		l.update(func(s *state) {
			if s.trouble = err; err == nil {
				s.current = sent
			}
		})
		s, _ := l.read()
		if lapsed := time.Since(s.current) >= Lease; err != nil && lapsed && !complained && !s.current.IsZero() && l.life.Err() == nil {
			complained = true
			l.config.Logger.Warn("out of touch with the cluster; refusing calls", "error", err)
		} else if err == nil && complained {
			complained = false
			l.config.Logger.Info("in touch with the cluster again")
		}
		l.rest(err != nil)
	}
}

// rest returns when the next marker is due.
func (l *Log) rest(failed bool) {
	if failed {
		_ = pause(l.life, retryPause) // the caller looks at life
		return
	}
	due := time.NewTimer(renewEvery)
	defer due.Stop()
	for s, _ := l.read(); s.current.After(s.wanted); s, _ = l.read() {
		select {
		case <-l.wake:
		case <-due.C:
			return
		case <-l.life.Done():
			return
		}
	}
}

// mark writes a marker. One that lands where the node has already been stops the log.
func (l *Log) mark(ctx context.Context) (uint64, error) {
	before, _ := l.read()
	sequence, err := l.publish(ctx, message(l.subject(markerSubject), nil).alone())
	if err == nil && sequence <= before.reached {
		err = fmt.Errorf("%w: the stream %s ends at %d, and this node has followed it to %d", ErrLost, Stream, sequence-1, before.reached)
		l.end(err)
	}
	return sequence, err
}

// reach waits until the copy has followed the stream to a sequence that exists.
// If nothing at all arrives meanwhile, the subscription is taken for dead.
func (l *Log) reach(ctx context.Context, sequence uint64) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l.mu.Lock()
	l.state.end = max(l.state.end, sequence)
	from := l.state.reached
	l.mu.Unlock()
	err := l.await(ctx, func(s state) bool { return s.reached >= sequence })
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s, _ := l.read()
	if s.reached == from {
		nudge(l.stalled)
	}
	return fmt.Errorf("its copy is at position %d of %d", s.reached, sequence)
}

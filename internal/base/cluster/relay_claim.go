package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

const (
	// relayClaimLife is how long a claim may go unrenewed, by the clock of the node that would take it.
	relayClaimLife = 5 * time.Second
	// A claim holds how far its node has relayed, and whether it is still at it.
	relayClaimLayout = "%d %t"
)

// RelayInTurn calls work whenever this node holds the claim to the relay, until ctx ends. The
// claim carries what mine gives to the other nodes, which pass it to theirs.
//
// The claim is a conditional append like any other, but no commit: each renewal replaces the one before.
func (l *Log) RelayInTurn(ctx context.Context, work func(context.Context), mine func() eventlog.Position, theirs func(eventlog.Position)) {
	var last uint64
	var renewed time.Time
	for ; ctx.Err() == nil; _ = pause(ctx, renewEvery) {
		var position eventlog.Position
		var held bool
		switch claim, err := l.stream.GetLastMsgForSubject(ctx, l.subject(relaySubject)); {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			last = 0
		case err != nil:
			continue
		default:
			_, _ = fmt.Sscanf(string(claim.Data), relayClaimLayout, &position, &held) // one that cannot be read is free
			if theirs(position); claim.Sequence != last {
				last, renewed = claim.Sequence, time.Now()
			}
		}
		if !held || time.Since(renewed) > relayClaimLife {
			l.holdRelay(ctx, last, work, mine)
		}
	}
}

// holdRelay works for as long as it can renew the claim. The feed itself refuses the messages of a relay that was overtaken.
func (l *Log) holdRelay(ctx context.Context, last uint64, work func(context.Context), mine func() eventlog.Position) {
	claim := func(held bool) (err error) {
		m := message(l.subject(relaySubject), fmt.Appendf(nil, relayClaimLayout, mine(), held))
		last, err = l.publish(context.WithoutCancel(ctx), m.after(last).alone())
		return err
	}
	if claim(true) != nil {
		return
	}
	l.config.Logger.Info("this node relays the cluster's events")
	working, stop := context.WithCancel(ctx)
	var worker sync.WaitGroup
	worker.Go(func() { work(working) })
	var err error
	for err == nil && pause(ctx, renewEvery) == nil {
		err = claim(true)
	}
	stop()
	worker.Wait()
	if err == nil {
		err = claim(false)
	}
	if err != nil {
		l.config.Logger.Warn("this node has lost its claim to the relay", "error", err)
	}
}

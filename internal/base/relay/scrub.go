package relay

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/fermata/fermata/eventlog"
)

// Scrub does the deleting that a stopped relay has yet to do, and also deletes the messages of
// the commits at some positions, which are in order. It publishes nothing, and overwrites no bytes.
func Scrub(ctx context.Context, conn *nats.Conn, log *eventlog.Store, also []eventlog.Position) error {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	in := &reader{stream: stream, logID: log.ID(), overwrites: rate.NewLimiter(0, 0)}
	after, _, err := in.lastHeld(ctx) // a relay sends nothing past a tombstone that it has not carried out
	if err != nil || after == 0 {
		return err
	}
	end, err := log.Sync(ctx)
	for after < end && err == nil {
		var page []eventlog.Commit
		page, err = log.Follow(ctx, after, pageCommits)
		for i := 0; i < len(page) && err == nil; i++ {
			after, err = page[i].Position, in.erase(ctx, page[i])
		}
	}
	if err != nil {
		return err
	}
	return in.erase(ctx, eventlog.Commit{Position: end, Erased: also})
}

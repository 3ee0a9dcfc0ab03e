package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

// importWindow bounds the commits that are on their way at once.
const importWindow = 256

// An Import fills the log of a new cluster. No node can join before it is finished.
type Import struct {
	Objects
	remote *remote
	// sequence is that of the last message sent, and pending holds those since the last acknowledged.
	sequence uint64
	pending  []jetstream.PubAckFuture
	bytes    int
}

// BeginImport founds a cluster. It replaces an import that was cut short, and nothing else.
func BeginImport(ctx context.Context, config Config) (*Import, error) {
	config.complete()
	i := &Import{sequence: 1}
	err := untilReachable(ctx, config, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, Stream)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			err = nil
		case err != nil:
		case stream.CachedInfo().Config.Metadata[importingKey] == "":
			err = refuse(
				"NATS already has the stream %s, and an import only founds a cluster; "+
					"run it before any node starts, or if the stream has lost commits, stop every node and delete it",
				Stream,
			)
		default:
			err = js.DeleteStream(ctx, Stream)
		}
		if err != nil {
			return err
		}
		if stream, err = create(ctx, js, config, map[string]string{importingKey: "yes"}); err != nil {
			return err
		}
		i.remote = &remote{js, stream, stream.CachedInfo().Config.Metadata[idKey]}
		i.Objects, err = openObjects(ctx, js, config.Replicas)
		return cmp.Or(err, i.remote.begin(ctx))
	})
	return i, err
}

// Add sends the next commit. Each stream's come in order, from the first or from its tombstone.
func (i *Import) Add(ctx context.Context, c eventlog.Commit) error {
	c.Origin, c.Erased = 0, nil // positions in the old log
	data, err := eventlog.Pack(c)
	if err != nil {
		return err
	}
	sent, err := i.remote.js.PublishMsgAsync(message(i.remote.subjectOf(c.Stream), data).Msg, jetstream.WithRetryAttempts(0))
	if err != nil {
		return err
	}
	if i.pending, i.bytes = append(i.pending, sent), i.bytes+len(data); len(i.pending) < importWindow && i.bytes < maxBatchBytes {
		return nil
	}
	return i.flush(ctx)
}

// flush wants each message at the sequence that it was sent for.
func (i *Import) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	for _, sent := range i.pending {
		var err error
		select {
		case ack := <-sent.Ok():
			if i.sequence++; ack.Sequence != i.sequence {
				err = fmt.Errorf("message %d was stored as %d", i.sequence, ack.Sequence)
			}
		case err = <-sent.Err():
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("the import broke off; run it again: %w", err)
		}
	}
	i.pending, i.bytes = nil, 0
	return nil
}

// Finish opens the cluster to nodes, and returns the name for [eventlog.Store.BecomeReplica].
func (i *Import) Finish(ctx context.Context) (origin string, _ error) {
	if err := i.flush(ctx); err != nil {
		return "", err
	}
	settings := i.remote.stream.CachedInfo().Config
	delete(settings.Metadata, importingKey)
	_, err := i.remote.js.UpdateStream(ctx, settings)
	return i.remote.id, err
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

const auditEvery = 2 * time.Second

// confirmed believes in a loss only when it is seen twice, since one answer may come from a server that lags.
func confirmed(ctx context.Context, check func(context.Context) error) error {
	err := briefly(ctx, check)
	if errors.Is(err, ErrLost) && pause(ctx, 5*retryPause) == nil {
		return briefly(ctx, check)
	}
	return err
}

// keepAuditing leaves other failures to the lease.
func (l *Log) keepAuditing() {
	for pause(l.life, auditEvery) == nil {
		if err := confirmed(l.life, l.audit); errors.Is(err, ErrLost) {
			l.end(err)
		}
	}
}

// audit wants the stream to be the same one, and to hold at least as many commits as the copy.
// A consumer passes over missing messages in silence, so nothing else would show that some have gone.
func (l *Log) audit(ctx context.Context) error {
	applied, _, err := l.copy.Counts()
	if err != nil {
		return err
	}
	before, _ := l.read()
	stream, err := l.js.Stream(ctx, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && stream.CachedInfo().Config.Metadata[idKey] != l.id {
		return fmt.Errorf("%w: the stream %s was deleted", ErrLost, Stream)
	}
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(l.subject(ownSubjects+">")))
	switch {
	case err != nil:
		return err
	case info.State.LastSeq < before.reached:
		return errors.New("a server that lags has answered") // or else the next marker shows the loss
	case info.State.FirstSeq > 1:
		return fmt.Errorf("%w: the stream %s starts at message %d", ErrLost, Stream, info.State.FirstSeq)
	}
	if err := l.syncTo(ctx, time.Now()); err != nil { // to hear of every erasure that the stream has carried out
		return err
	}
	_, erased, err := l.copy.Counts()
	if held := info.State.Msgs - uint64(len(info.State.Subjects)); err == nil && held+erased < applied {
		err = fmt.Errorf("%w: the stream %s holds %d, and this node %d", ErrLost, Stream, held, applied-erased)
	}
	return err
}

// checkTip wants the stream to know the copy's last commit. One that was set back and has grown again does not.
func (l *Log) checkTip(ctx context.Context) error {
	end, err := l.copy.Sync(ctx)
	if err != nil || end == 0 {
		return err
	}
	tip, err := l.copy.Follow(ctx, end-1, 1)
	if err != nil {
		return refusal{err}
	}
	if _, err := l.mark(ctx); err != nil { // a server that takes a write is not far behind
		return err
	}
	ours := tip[0]
	theirs, err := unpack(l.stream.GetMsg(ctx, uint64(end)))
	if err == nil && theirs.Version == 0 {
		if theirs, err = l.lastOf(ctx, ours.Stream); theirs.Tombstone && theirs.Version > ours.Version {
			return nil
		}
	}
	if err == nil && theirs.ID != ours.ID {
		err = fmt.Errorf("%w: message %d of the stream %s is not the commit that this node has there", ErrLost, end, Stream)
	}
	return err
}

// lastOf returns the latest commit of a stream of commits, or the zero commit.
func (l *Log) lastOf(ctx context.Context, stream string) (eventlog.Commit, error) {
	return unpack(l.stream.GetLastMsgForSubject(ctx, l.subjectOf(stream)))
}

// unpack gives the zero commit for a message that is missing or holds none.
func unpack(m *jetstream.RawStreamMsg, err error) (eventlog.Commit, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return eventlog.Commit{}, nil
	}
	if err != nil {
		return eventlog.Commit{}, err
	}
	c, _ := eventlog.Message{Position: eventlog.Position(m.Sequence), Data: m.Data}.Unpack()
	return c, nil
}

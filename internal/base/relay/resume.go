package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

const (
	// duplicateWindow is short because NATS keeps every id within it in memory,
	// and the relay does not depend on it.
	duplicateWindow = time.Second
	// maxLookBack is how many of other writers' messages may follow the relay's
	// last before it gives up looking and starts again.
	maxLookBack = 1000
)

// A resumption says where relaying goes on.
type resumption struct {
	reader   *reader
	sequence uint64            // the stream's last
	limit    int               // the most bytes that NATS takes in one message
	after    eventlog.Position // commits up to here are wholly in the stream
	// The stream holds the first sent messages of the commit at partial.
	partial eventlog.Position
	sent    int
	// Commits up to logEnd are a backlog, of which those before oldest are left out.
	logEnd eventlog.Position
	oldest time.Time
}

func (f resumption) tooOld(c eventlog.Commit) bool {
	return !c.Damaged && c.Position <= f.logEnd && c.Time.Before(f.oldest)
}

func (f resumption) unsent(c eventlog.Commit, messages []Message) []Message {
	if c.Position == f.partial {
		return messages[min(f.sent, len(messages)):]
	}
	return messages
}

// resume compares the stream with the log.
func (r *Relay) resume(ctx context.Context, js jetstream.JetStream) (resumption, error) {
	stream, err := r.openStream(ctx, js)
	if err != nil {
		return resumption{}, fmt.Errorf("open the JetStream stream %s: %w", Stream, err)
	}
	info := stream.CachedInfo()
	from := resumption{reader: newReader(stream, r.config.LogID), sequence: info.State.LastSeq, limit: sizeLimit(js, info.Config)}
	from.reader.kin = r.config.Kin
	if info.Config.MaxAge > 0 {
		from.oldest = time.Now().Add(-info.Config.MaxAge)
	}
	position, id, err := from.reader.lastHeld(ctx)
	if err != nil {
		return from, fmt.Errorf("read the JetStream stream %s: %w", Stream, err)
	}
	// A position past the log's end, like an id that its commit does not give,
	// means that the log was restored from a backup. Where the two histories part
	// is unknown, so all is sent again.
	if from.logEnd, err = r.config.Log.Sync(ctx); err != nil || position == 0 || position > from.logEnd {
		return from, err
	}
	commits, err := eventlog.FollowPastDamage(ctx, r.config.Log, position-1, 1)
	if err != nil {
		return from, fmt.Errorf("read the log: %w", err)
	}
	var messages []Message
	if commits[0].Position == position && !commits[0].Tombstone {
		if messages, err = r.config.Messages(ctx, commits[0]); err != nil {
			return from, fmt.Errorf("commit %d: %w", position, err)
		}
	}
	switch sent := 1 + slices.IndexFunc(messages, func(m Message) bool { return m.ID == id }); {
	case commits[0].Position != position: // erased since
		from.after = position
	case sent == 0 && commits[0].Damaged: // since it was sent, perhaps in part
		from.after = position - 1
	case sent == 0:
	case sent == len(messages):
		from.after = position
	default:
		from.after, from.partial, from.sent = position-1, position, sent
	}
	return from, nil
}

func sizeLimit(js jetstream.JetStream, stream jetstream.StreamConfig) int {
	limit := js.Conn().MaxPayload()
	for _, own := range []int64{int64(stream.MaxMsgSize), stream.MaxBytes} {
		if own > 0 {
			limit = min(limit, own)
		}
	}
	return int(limit)
}

func (r *Relay) openStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, Stream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	return js.CreateStream(ctx, jetstream.StreamConfig{
		Name:        Stream,
		Description: "Events of Fermata's runs",
		Subjects:    []string{Subjects},
		MaxAge:      r.config.MaxAge,
		MaxBytes:    r.config.MaxBytes,
		Replicas:    r.config.Replicas,
		Duplicates:  min(duplicateWindow, r.config.MaxAge),
	})
}

// lastHeld finds this log's last message in the stream. The position is zero if there is none.
func (r *reader) lastHeld(ctx context.Context) (position eventlog.Position, id string, err error) {
	first, others := max(r.stream.CachedInfo().State.FirstSeq, 1), 0
	msg, err := r.stream.GetLastMsgForSubject(ctx, Subjects) // which passes over the erased ones
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, "", nil
	}
	if err != nil {
		return 0, "", err
	}
	for sequence := msg.Sequence; sequence >= first && others <= maxLookBack; sequence-- {
		msg, err := r.stream.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		}
		if err != nil {
			return 0, "", err
		}
		if position := r.positionOf(msg); position > 0 {
			return position, msg.Header.Get(jetstream.MsgIDHeader), nil
		}
		others++
	}
	return 0, "", nil
}

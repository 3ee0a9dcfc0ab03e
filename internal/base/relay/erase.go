package relay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/fermata/fermata/eventlog"
)

// A reader finds a log's messages in the stream, where they lie in order of position.
type reader struct {
	stream jetstream.Stream
	logID  string
	// floor is a position below which the stream holds nothing.
	floor eventlog.Position
	// overwrites rations the deletes that also wipe the disk: NATS writes up to 8 MB anew for each.
	overwrites *rate.Limiter
	// kin is [Config.Kin], or nil.
	kin func(context.Context, eventlog.Position, []byte) ([]eventlog.Position, error)
}

func newReader(stream jetstream.Stream, logID string) *reader {
	return &reader{stream: stream, logID: logID, overwrites: rate.NewLimiter(1, 200)}
}

func (r *reader) delete(ctx context.Context, sequence uint64) error {
	if r.overwrites.Allow() {
		return r.stream.SecureDeleteMsg(ctx, sequence)
	}
	return r.stream.DeleteMsg(ctx, sequence)
}

// A held message has position zero if an earlier log wrote it.
type held struct {
	sequence uint64
	position eventlog.Position
	data     []byte
}

var pastTheEnd = held{sequence: math.MaxUint64, position: math.MaxUint64}

func (r *reader) positionOf(msg *jetstream.RawStreamMsg) eventlog.Position {
	digits, ours := strings.CutPrefix(msg.Header.Get(positionHeader), r.logID+":")
	if n, err := strconv.ParseUint(digits, 10, 64); ours && err == nil {
		return eventlog.Position(n)
	}
	return 0
}

// from returns the first message of any relay at or after a sequence.
func (r *reader) from(ctx context.Context, sequence uint64) (held, error) {
	for {
		msg, err := r.stream.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(Subjects))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return pastTheEnd, nil
		case err != nil:
			return pastTheEnd, err
		case msg.Header.Get(positionHeader) != "":
			return held{msg.Sequence, r.positionOf(msg), msg.Data}, nil
		}
		sequence = msg.Sequence + 1
	}
}

// seek returns the first message at or past a position, given one that is not after it.
// It looks in doubling steps and then in halves, so a near message is found soon.
func (r *reader) seek(ctx context.Context, low held, position eventlog.Position) (held, error) {
	if low.position >= position {
		return low, nil
	}
	found, high := pastTheEnd, pastTheEnd.sequence // from(high) is found
	for step := uint64(1); low.sequence+1 < high; step = min(2*step, math.MaxUint32) {
		probe := low.sequence + min(step, (high-low.sequence)/2)
		m, err := r.from(ctx, probe)
		switch {
		case err != nil:
			return m, err
		case m.position < position:
			low = m
		default:
			found, high = m, probe
		}
	}
	return found, nil
}

// erase deletes the messages of the commits that a tombstone erased. Doing it again does no harm.
func (r *reader) erase(ctx context.Context, tombstone eventlog.Commit) error {
	if n := len(tombstone.Erased); n == 0 || tombstone.Erased[n-1] < r.floor {
		return nil
	}
	m, err := r.from(ctx, 1)
	if err != nil {
		return err
	}
	r.floor = min(m.position, tombstone.Position)
	if r.kin != nil { // first, since the message that leads to them is about to go
		if m, err = r.eraseKin(ctx, m, tombstone.Erased[0]); err != nil {
			return err
		}
	}
	return r.eraseAt(ctx, m, tombstone.Erased)
}

// eraseKin returns a message that is not after those of the erased stream, given the stream's first of all.
func (r *reader) eraseKin(ctx context.Context, first held, origin eventlog.Position) (held, error) {
	m, err := r.seek(ctx, first, origin)
	if err != nil || m.position != origin {
		return m, err
	}
	positions, err := r.kin(ctx, origin, m.data)
	if err != nil {
		return m, err
	}
	return m, r.eraseAt(ctx, first, positions)
}

// eraseAt deletes the messages at some positions, which are in order, given a message that is not after them.
func (r *reader) eraseAt(ctx context.Context, m held, positions []eventlog.Position) (err error) {
	for _, position := range positions {
		for m, err = r.seek(ctx, m, position); err == nil && m.position == position; m, err = r.from(ctx, m.sequence+1) {
			if err := r.delete(ctx, m.sequence); err != nil {
				return fmt.Errorf("message %d: %w", m.sequence, err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

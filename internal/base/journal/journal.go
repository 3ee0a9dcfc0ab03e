// Package journal is how the engine uses an event log: it settles doubtful
// appends, reads what is current, and turns the log's errors into refusals.
package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/workflow/fault"
)

// A Journal wraps a log. Its reads include every commit made before they began.
type Journal struct{ Log eventlog.Log }

// Now is the present as a commit stores it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Append gives c an id and writes it. It returns nil, [eventlog.ErrConflict] or a refusal.
func (j Journal) Append(ctx context.Context, c eventlog.Commit) error {
	const attempts = 16
	rand.Read(c.ID[:])
	err := eventlog.ErrUnknownOutcome
	for i := 0; i < attempts && errors.Is(err, eventlog.ErrUnknownOutcome); i++ {
		err = j.Log.Append(ctx, c)
	}
	if errors.Is(err, eventlog.ErrConflict) {
		return eventlog.ErrConflict
	}
	return Refusal(err)
}

// Replay calls each for a stream's commits with versions above after, until it returns false.
func (j Journal) Replay(ctx context.Context, stream string, after uint64, each func(eventlog.Commit) (more bool, _ error)) error {
	const batch = 64
	if _, err := j.Log.Sync(ctx); err != nil {
		return Refusal(err)
	}
	for {
		commits, err := j.Log.Load(ctx, stream, after, batch)
		if len(commits) == 0 {
			return Refusal(err)
		}
		for _, c := range commits {
			if more, err := each(c); err != nil || !more {
				return err
			}
			after = c.Version
		}
	}
}

// View reads a view; see [eventlog.Log].
func (j Journal) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	if _, err := j.Log.Sync(ctx); err != nil {
		return Refusal(err)
	}
	return Refusal(j.Log.View(ctx, view, read))
}

// Retry calls attempt again for as long as it loses the race for a stream's next version.
func Retry(attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, eventlog.ErrConflict) {
			return err
		}
	}
}

// Refusal words an error of the log, or of the disk beneath it, for a caller. It keeps nil.
func Refusal(err error) error {
	if _, worded := errors.AsType[*fault.Error](err); worded || err == nil {
		return err
	}
	refusal := fault.New(fault.Unavailable, "the data store cannot take this now")
	switch {
	case errors.Is(err, eventlog.ErrTooLarge):
		refusal = fault.New(fault.TooLarge, "one step would store more than %d KiB", eventlog.MaxCommitBytes>>10)
	case errors.Is(err, eventlog.ErrDamaged):
		refusal = fault.New(fault.Internal, "stored data is damaged")
	case errors.Is(err, eventlog.ErrErased):
		refusal = fault.New(fault.NotFound, "there is no such run")
	case errors.Is(err, eventlog.ErrClosed):
		refusal.Message = "the server is shutting down"
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		refusal.Message = "the call was interrupted"
	}
	if refusal.Code == fault.Unavailable {
		refusal.RetryAfter = time.Second
	}
	return refusal.WithCause(err)
}

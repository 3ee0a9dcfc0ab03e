// Package eventlog stores streams of events in one ordered, durable log, with
// views derived from it. It knows nothing of workflows.
//
// Appending version N+1 of a stream is the only concurrency control, and no
// transaction spans streams. Each commit carries a summary of its stream, and
// an [Index] turns a stream's latest commit into that stream's rows in the
// views. So a view cannot refuse a commit, and can be rebuilt from the log.
package eventlog

import (
	"context"
	"errors"
	"time"
)

// MaxCommitBytes bounds a commit's summary and events together, so that an
// encoded commit fits in one NATS message.
const MaxCommitBytes = 1000 << 10

var (
	// ErrConflict means that the commit was not written, because its version is
	// not the stream's next. Sync, load and decide again.
	ErrConflict = errors.New("eventlog: the stream has moved on")
	// ErrUnknownOutcome means that the commit was perhaps written. Appending the
	// same commit again settles it.
	ErrUnknownOutcome = errors.New("eventlog: the commit was perhaps written")
	// ErrTooLarge means that the commit is past [MaxCommitBytes] and was not written.
	ErrTooLarge = errors.New("eventlog: the commit is too large")
	// ErrDamaged means that stored bytes failed their checksum. They are never served.
	ErrDamaged = errors.New("eventlog: damaged data")
	// ErrErased means that the stream has ended in a tombstone, and nothing was read or written.
	ErrErased = errors.New("eventlog: the stream was erased")
	// ErrClosed means that the log was closed and nothing was written.
	ErrClosed = errors.New("eventlog: closed")
)

// A Position orders all commits of a log. Positions start above zero and
// increase, but may have gaps.
type Position uint64

// An Event is one fact. Type is a stable name; Data is opaque to the log.
type Event struct {
	Type string
	Data []byte
}

// A Commit holds the events of one decision on one stream.
type Commit struct {
	// Stream is at most 1,024 bytes and holds no NUL.
	Stream string
	// Version is 1 for a stream's first commit, and one more for each after it.
	Version uint64
	// ID is made by the caller, and tells its own earlier write from a rival's.
	ID [16]byte
	// Time is kept to the millisecond and read back in UTC.
	Time time.Time
	// Summary describes the stream after this commit, for the [Index].
	Summary []byte
	Events  []Event
	// Tombstone makes this the stream's last commit, and deletes those before it
	// with their rows. It has no summary and no events.
	Tombstone bool

	// Position is this commit's place, and Origin that of the stream's first
	// commit. The log sets both.
	Position, Origin Position
	// Erased holds, in order, the positions that a tombstone emptied. The log sets it.
	Erased []Position
	// Damaged marks what stands in for a commit that cannot be read. It has a Position and,
	// if the log can tell, a Stream, a Version and an Origin.
	Damaged bool
}

// A Row is one entry of a view. Only one stream may produce a given key.
type Row struct {
	View       string
	Key, Value []byte
	// Lasting keeps the row when its stream moves on. A stream that has such rows
	// gives one with its first commit, never gives a key twice, and is never erased.
	Lasting bool
}

// An Index returns the rows that a stream has while c is its latest commit.
// The log replaces the previous commit's rows with them, in c's transaction.
// It must be pure and quick, and must not keep c's bytes.
type Index func(c Commit) []Row

// A Cursor walks one view in key order. Each move returns the row that it
// lands on, or a nil key past either end. The bytes are valid until the
// function given to [Log.View] returns. A damaged row ends the walk, and View
// returns [ErrDamaged].
type Cursor interface {
	// Seek moves to the first key at or after key.
	Seek(key []byte) (k, v []byte)
	// SeekBefore moves to the last key before key.
	SeekBefore(key []byte) (k, v []byte)
	Next() (k, v []byte)
	Prev() (k, v []byte)
}

// A Log is safe for concurrent use. Reads show only durable commits, in order,
// but may lag behind appends, the caller's own too, until Sync returns.
type Log interface {
	// Append returns nil once c is durable, or if the commit at c's version
	// already has c's ID. Any error but [ErrUnknownOutcome] means not written.
	Append(ctx context.Context, c Commit) error
	// Load returns a stream's commits with versions above after, oldest first.
	// It returns at most limit of them, and stops early after a few MiB, so only
	// an empty result means that there are no more. Of an erased stream it returns
	// [ErrErased], as Append does for all but a repeat of the tombstone.
	Load(ctx context.Context, stream string, after uint64, limit int) ([]Commit, error)
	// Follow waits until there are commits past a position and returns the next
	// ones, bounded like Load's. They include tombstones, and not what those erased.
	Follow(ctx context.Context, after Position, limit int) ([]Commit, error)
	// Sync makes reads include every commit written before the call, or before the
	// time given to [AsOf], and returns the position that they have reached.
	Sync(ctx context.Context) (Position, error)
	// View reads a snapshot of one view. read may hold up writers: it copies what
	// it needs and does no I/O.
	View(ctx context.Context, view string, read func(Cursor) error) error
	Close() error
}

// Package relay copies an event log to a NATS JetStream stream, and reads it back.
//
// Every message reaches the stream at least once, in the log's order, and only
// after its commit is durable. The relay follows the log from behind, so NATS
// never holds up a writer. It stores no cursor: each message names its log and
// position, and after any failure the relay asks the stream what it holds.
// At a tombstone it deletes the erased commits' messages, before it sends any later one.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

const (
	// Stream is the JetStream stream's name.
	Stream = "FERMATA"
	// Subjects matches every subject of the stream.
	Subjects = "fermata.events.>"
)

const (
	pageCommits            = 256
	minBackoff, maxBackoff = 20 * time.Millisecond, 5 * time.Second
	requestTimeout         = 5 * time.Second
)

var errConnectionChanged = errors.New("the connection to NATS was lost")

// A Message is one publication.
type Message struct {
	// Subject lies within [Subjects].
	Subject string
	// ID is unique in the stream, the same each time the message is made, and
	// fit for a header.
	ID   string
	Data []byte
	// Shorten, if set, gives what to send in place of Data when NATS has room for only so many bytes.
	// The relay waits at a message that is still too large.
	Shorten func(room int) []byte
}

// Config describes a [Relay]. Log, LogID, Conn and Messages are required.
type Config struct {
	Log eventlog.Log
	// LogID tells this log's messages from those of a log that used the stream before.
	LogID string
	// Conn should reconnect for ever. The relay does not close it.
	Conn *nats.Conn
	// Messages returns what a commit other than a tombstone publishes, perhaps nothing. It may be asked
	// again for any commit, and gets the damaged ones too. An error holds the relay at that commit until it passes.
	Messages func(context.Context, eventlog.Commit) ([]Message, error)
	// Kin, if set, names the earlier commits of other streams whose messages go with an erased
	// stream's. It gets that stream's first position, and the data of its first message.
	Kin func(ctx context.Context, origin eventlog.Position, first []byte) ([]eventlog.Position, error)
	// MaxAge and MaxBytes bound a stream that the relay creates: by default 7 days
	// and 1 GiB. A reader that falls further behind misses events. An existing
	// stream keeps its own settings.
	MaxAge   time.Duration
	MaxBytes int64
	// Replicas is also for a stream that the relay creates. The default is 1.
	Replicas int
	// InTurn, if set, lets relays of one log work one at a time. It calls work whenever it is this
	// one's turn, until ctx ends, and passes the position of the one at work to the others.
	InTurn func(ctx context.Context, work func(context.Context), mine func() eventlog.Position, theirs func(eventlog.Position))
	// Logger hears when relaying stops and resumes. The default is [slog.Default].
	Logger *slog.Logger
}

// A Relay publishes one log.
type Relay struct {
	config Config

	// Only Run uses these.
	trouble string // the failure last logged, or "" while all is well
	backoff time.Duration

	mu       sync.Mutex
	position eventlog.Position
	moved    chan struct{} // closed and replaced when position is set
}

// New returns a relay that does nothing until [Relay.Run].
func New(config Config) *Relay {
	config.MaxAge = cmp.Or(config.MaxAge, 7*24*time.Hour)
	config.MaxBytes = cmp.Or(config.MaxBytes, 1<<30)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	return &Relay{config: config, backoff: minBackoff, moved: make(chan struct{})}
}

// Run relays until ctx ends, and retries every failure. Call it once.
func (r *Relay) Run(ctx context.Context) {
	if r.config.InTurn == nil {
		r.work(ctx)
		return
	}
	r.config.InTurn(ctx, r.work, r.Position, func(theirs eventlog.Position) { r.advance(theirs, false) })
}

func (r *Relay) work(ctx context.Context) {
	changes := r.config.Conn.StatusChanged()
	defer r.config.Conn.RemoveStatusListener(changes)
	for {
		err := r.attempt(ctx, changes)
		if ctx.Err() != nil {
			return
		}
		if err.Error() != r.trouble {
			r.trouble = err.Error()
			r.config.Logger.Warn("events are not reaching NATS; they wait in the log", "error", err)
		}
		select {
		case <-time.After(r.backoff):
			r.backoff = min(2*r.backoff, maxBackoff)
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}

// attempt relays until something fails. A change of connection counts, even
// while the log is idle, because NATS may come back with less than it had.
func (r *Relay) attempt(ctx context.Context, changes <-chan nats.Status) error {
	for len(changes) > 0 {
		<-changes
	}
	if !r.config.Conn.IsConnected() {
		return errors.New("not connected")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() {
		select {
		case <-changes:
			cancel(errConnectionChanged)
		case <-ctx.Done():
		}
	})
	err := r.follow(ctx)
	return cmp.Or(context.Cause(ctx), err)
}

func (r *Relay) follow(ctx context.Context) error {
	js, err := jetstream.New(r.config.Conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return err
	}
	from, err := r.resume(ctx, js)
	if err != nil {
		return err
	}
	out := &publisher{js: js, logID: r.config.LogID, sequence: from.sequence, limit: from.limit}
	for after := from.after; ; {
		r.advance(after, after >= from.logEnd || out.sequence > from.sequence+1)
		commits, err := eventlog.FollowPastDamage(ctx, r.config.Log, after, pageCommits)
		if err != nil {
			return fmt.Errorf("read the log: %w", err)
		}
		for _, c := range commits {
			after = c.Position
			if c.Tombstone {
				if err := r.erase(ctx, out, from.reader, c); err != nil {
					return fmt.Errorf("erase the messages of %s: %w", c.Stream, err)
				}
			}
			if c.Tombstone || from.tooOld(c) {
				continue
			}
			messages, err := r.config.Messages(ctx, c)
			if err != nil {
				return errors.Join(fmt.Errorf("commit %d: %w", c.Position, err), out.flush(ctx))
			}
			if err := out.add(ctx, c.Position, from.unsent(c, messages)); err != nil {
				return err
			}
		}
		if err := out.flush(ctx); err != nil {
			return err
		}
	}
}

func (r *Relay) erase(ctx context.Context, out *publisher, in *reader, tombstone eventlog.Commit) error {
	if in.stream.CachedInfo().Config.DenyDelete {
		r.config.Logger.Warn("erased events stay in NATS, whose stream denies deletes", "erased", tombstone.Stream)
		return nil
	}
	if err := out.flush(ctx); err != nil {
		return err
	}
	return in.erase(ctx, tombstone)
}

// advance records progress. flowing says that the last trouble is over.
func (r *Relay) advance(position eventlog.Position, flowing bool) {
	if flowing && r.trouble != "" {
		r.trouble, r.backoff = "", minBackoff
		r.config.Logger.Info("events are reaching NATS")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.position = position
	close(r.moved)
	r.moved = make(chan struct{})
}

// Position returns how far NATS has acknowledged the log. It moves back when
// the stream turns out to have lost messages.
func (r *Relay) Position() eventlog.Position {
	position, _ := r.progress()
	return position
}

func (r *Relay) progress() (eventlog.Position, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.position, r.moved
}

// Drain waits until NATS has acknowledged every commit made before the call.
// While NATS is away that takes for ever, so give ctx a deadline.
func (r *Relay) Drain(ctx context.Context) error {
	end, err := r.config.Log.Sync(ctx)
	if err != nil {
		return err
	}
	for {
		position, moved := r.progress()
		if position >= end {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return fmt.Errorf("NATS has the log up to position %d of %d: %w", position, end, ctx.Err())
		}
	}
}

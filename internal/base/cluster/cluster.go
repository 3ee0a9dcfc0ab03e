// Package cluster is the [eventlog.Log] that many nodes share, in one replicated JetStream stream.
//
// A commit is one message, on the subject of its stream of commits, and is appended only
// if the subject's last message is the commit before it. Its position is the message's
// sequence. Each node follows the stream into its own [eventlog.Store], which serves its reads.
//
// Any read from JetStream can be stale, so a node proves that it is current by writing a
// marker and following the stream up to it. Nothing here elects a leader or trusts a wall clock.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

// Lease is how long a node may trust its copy after it last proved it current. A read
// [eventlog.AsOf] that long ago is local while the node is in touch, and fails once it is not.
const Lease = 2 * time.Second

const (
	// patience bounds one exchange with NATS. A request that meets an election is never answered.
	patience = 2 * time.Second
	// retryPause follows a failed exchange.
	retryPause = 100 * time.Millisecond
)

// ErrLost means that the stream no longer holds commits that it had acknowledged.
var ErrLost = errors.New("the cluster's log has lost commits")

// Config describes how to reach a cluster's log.
type Config struct {
	// Conn should reconnect for ever, and buffer nothing meanwhile. The log does not close it.
	Conn *nats.Conn
	// Replicas is how many servers must hold the stream. The default is 3.
	Replicas int
	// KeyCheck is stored with a new stream, and must be the same on every node. It is no secret.
	KeyCheck string
	// Logger hears when touch with the cluster is lost and found. The default is [slog.Default].
	Logger *slog.Logger
	// Progress, if set, hears how far building or importing has come.
	Progress eventlog.Progress
}

func (c *Config) complete() {
	c.Replicas, c.Logger = cmp.Or(c.Replicas, 3), cmp.Or(c.Logger, slog.Default())
	if c.Progress == nil {
		c.Progress = func(_, _ int64) {}
	}
}

// A Log is one node's hold on the cluster's log.
type Log struct {
	*remote
	Objects
	config Config
	copy   *eventlog.Store

	// life ends with Close, or with the failure that is its cause.
	life       context.Context
	end        context.CancelCauseFunc
	goroutines sync.WaitGroup
	// wake asks for a marker, and stalled for a new subscription.
	wake, stalled chan struct{}

	mu      sync.Mutex
	state   state
	changed chan struct{} // closed and replaced when state is set
}

// A state says how current a node's copy is.
type state struct {
	// reached is the last sequence that was followed, and end the highest that is known.
	reached, end uint64
	// The copy has every commit written before current. A caller waits for it to pass wanted.
	current, wanted time.Time
	// trouble is why the last marker failed, if it did.
	trouble error
}

var _ eventlog.Log = (*Log)(nil)

// Open joins the cluster, which it founds if there is none and the copy is new, and returns
// once the copy is current. It waits for NATS as long as ctx lasts. Closing the log closes the copy.
func Open(ctx context.Context, config Config, local *eventlog.Store) (*Log, error) {
	config.complete()
	position, err := local.Sync(ctx)
	if err != nil {
		return nil, err
	}
	l := &Log{
		config: config, copy: local, state: state{reached: uint64(position)},
		wake: make(chan struct{}, 1), stalled: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	err = untilReachable(ctx, config, func(ctx context.Context, js jetstream.JetStream) (err error) {
		if l.remote, err = join(ctx, js, config, local.ReplicaOf()); err == nil {
			l.Objects, err = openObjects(ctx, js, config.Replicas)
		}
		return err
	})
	if err == nil && local.ReplicaOf() == "" {
		err = local.BecomeReplica(l.id)
	}
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.goroutines.Go(l.follow)
	l.goroutines.Go(l.renew)
	if err := l.build(ctx); err != nil {
		l.end(err)
		l.goroutines.Wait()
		return nil, err
	}
	l.goroutines.Go(l.keepAuditing)
	return l, nil
}

// build waits until the copy is current and agrees with the stream.
func (l *Log) build(ctx context.Context) error {
	err := l.await(ctx, func(s state) bool {
		l.config.Progress(int64(s.reached), int64(max(s.reached, s.end)))
		return !s.current.IsZero()
	})
	for err == nil {
		if err = confirmed(ctx, l.audit); err == nil || errors.Is(err, ErrLost) {
			return err
		}
		err = cmp.Or(pause(ctx, retryPause), context.Cause(l.life))
	}
	return err
}

// ID returns the log's identity, which is the same on every node.
func (l *Log) ID() string { return l.copy.ID() }

// Replicas returns how many servers held the stream when the log was opened.
func (l *Log) Replicas() int { return l.stream.CachedInfo().Config.Replicas }

// Done is closed when the log is closed or has stopped itself.
func (l *Log) Done() <-chan struct{} { return l.life.Done() }

// Err says why Done is closed: [eventlog.ErrClosed], or a failure such as [ErrLost].
func (l *Log) Err() error { return context.Cause(l.life) }

// Close implements [eventlog.Log].
func (l *Log) Close() error {
	l.end(eventlog.ErrClosed)
	l.goroutines.Wait()
	return l.copy.Close()
}

// Load implements [eventlog.Log].
func (l *Log) Load(ctx context.Context, stream string, after uint64, limit int) ([]eventlog.Commit, error) {
	return l.copy.Load(ctx, stream, after, limit)
}

// Follow implements [eventlog.Log]. It takes a commit that is damaged in the copy from the stream.
func (l *Log) Follow(ctx context.Context, after eventlog.Position, limit int) ([]eventlog.Commit, error) {
	commits, err := l.copy.Follow(ctx, after, limit)
	damage, isDamaged := errors.AsType[*eventlog.DamageError](err)
	if !isDamaged {
		return commits, err
	}
	var sound eventlog.Commit
	err = briefly(ctx, func(ctx context.Context) (err error) {
		sound, err = unpack(l.stream.GetMsg(ctx, uint64(damage.Commit.Position)))
		return err
	})
	if err != nil || sound.Version == 0 {
		return nil, cmp.Or(err, error(damage))
	}
	sound.Origin = cmp.Or(sound.Origin, damage.Commit.Origin)
	return []eventlog.Commit{sound}, nil
}

// View implements [eventlog.Log].
func (l *Log) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	return l.copy.View(ctx, view, read)
}

func (l *Log) read() (state, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state, l.changed
}

func (l *Log) update(change func(*state)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
	close(l.changed)
	l.changed = make(chan struct{})
}

// await returns nil once the state is as wanted.
func (l *Log) await(ctx context.Context, wanted func(state) bool) error {
	for {
		s, changed := l.read()
		if err := cmp.Or(l.Err(), ctx.Err()); err != nil || wanted(s) {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-l.life.Done():
		}
	}
}

// briefly bounds a few exchanges. The client's own limit holds only if ctx has no deadline.
func briefly(ctx context.Context, exchanges func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	return exchanges(ctx)
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

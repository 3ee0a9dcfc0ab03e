package intake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/triggers"
)

const (
	// consumerLife removes a consumer whose trigger went away while the server could not see it.
	consumerLife = 30 * 24 * time.Hour
	// maxHeldBytes bounds what one subscription holds in memory, ahead of the backlog.
	maxHeldBytes = 256 << 20
	// takenKey, in a consumer's metadata, is the time up to which the stream's messages came through the backlog.
	takenKey = "fermata_taken_until"
)

// A source brings a rule set the messages of one subject: from the user's stream that
// covers it, or else through a plain subscription.
type source struct {
	listener *listener
	logger   *slog.Logger
	subject  string
	// name is that of the consumer and of the queue group. Durable consumers rely on it never changing.
	name string

	// A new consumer wants nothing before since, nor up to takenUntil.
	since, takenUntil time.Time
	// stream is empty unless stored reads from it.
	stream string
	stored feed
	// takenAhead counts the stream's next messages, which came through the backlog during the move.
	takenAhead atomic.Int64

	wantsPlain bool
	plain      *nats.Subscription
	// yieldsTo are the subjects whose messages another of the rule set's sources brings.
	yieldsTo         atomic.Pointer[[]string]
	heard            atomic.Int64
	heardAtLastCheck int64
	dropped          int
}

func newSource(l *listener, sub triggers.Subscription, takenUntil time.Time) *source {
	digest := sha256.Sum256([]byte(sub.Subject))
	return &source{
		listener: l, logger: l.logger.With("subject", sub.Subject), subject: sub.Subject,
		name: fmt.Sprintf("fermata_%s_%x", sub.Ruleset, digest[:6]), since: sub.Since, takenUntil: takenUntil,
	}
}

// coveringStream returns the stream that stores all that a subject matches, or nil.
func (in *Intake) coveringStream(ctx context.Context, subject string) (jetstream.Stream, error) {
	name, err := in.js.StreamNameBySubject(ctx, subject)
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, nats.ErrNoResponders) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stream, err := in.js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	about := stream.CachedInfo().Config
	covers := func(stored string) bool { return natsserver.SubjectMatchesFilter(subject, stored) }
	if !slices.ContainsFunc(about.Subjects, covers) || about.SubjectTransform != nil {
		return nil, nil
	}
	return stream, nil
}

// followStream reads from the covering stream, and sets wantsPlain if there is none that it can read.
func (s *source) followStream(ctx context.Context) error {
	stream, err := s.listener.coveringStream(ctx, s.subject)
	if err != nil {
		return err
	}
	var consumer jetstream.Consumer
	if stream != nil {
		if consumer, err = stream.Consumer(ctx, s.name); errors.Is(err, jetstream.ErrConsumerNotFound) {
			consumer, err = s.createConsumer(ctx, stream)
		}
	}
	if err != nil && !errors.Is(err, errRefused) {
		return err
	}
	if s.wantsPlain = consumer == nil; s.wantsPlain {
		s.stored.stop()
		s.stream = ""
		return err
	}
	about := consumer.CachedInfo()
	if s.plain != nil {
		s.unsubscribe()
		if about.Config.Metadata[takenKey] == s.takenUntil.Format(time.RFC3339Nano) && !s.takenUntil.IsZero() {
			s.takenAhead.Store(s.heard.Load() - s.heardAtLastCheck)
		}
	}
	if s.stream != about.Stream {
		s.stream = about.Stream
		s.logger.Info("a trigger listens through a stream", "stream", s.stream, "consumer", s.name)
	}
	takenUntil, _ := time.Parse(time.RFC3339Nano, about.Config.Metadata[takenKey])
	return s.stored.follow(s.listener, consumer, func(m jetstream.Msg) (*nats.Msg, string) { return s.open(m, takenUntil) })
}

var errRefused = errors.New("the stream refuses the trigger's consumer, so it listens without")

// createConsumer gives nil while the plain subscription is busy: only in a lull is it
// known which of the stream's messages have come that way.
func (s *source) createConsumer(ctx context.Context, stream jetstream.Stream) (jetstream.Consumer, error) {
	s.stored.stop()
	about := stream.CachedInfo()
	if s.plain != nil {
		if err := s.listener.ear.Load().settleInTime(); err != nil {
			return nil, err
		}
		if heard := s.heard.Load(); heard != s.heardAtLastCheck {
			s.heardAtLastCheck = heard
			return nil, nil
		}
		if s.takenUntil = about.State.LastTime; s.takenUntil.IsZero() {
			s.takenUntil = about.Created
		}
	}
	config := jetstream.ConsumerConfig{Durable: s.name, FilterSubject: s.subject, InactiveThreshold: consumerLife}
	if limit := about.Config.ConsumerLimits.InactiveThreshold; limit > 0 {
		config.InactiveThreshold = min(consumerLife, limit)
	}
	from := s.since
	if !s.takenUntil.IsZero() {
		from, config.Metadata = s.takenUntil, map[string]string{takenKey: s.takenUntil.Format(time.RFC3339Nano)}
	}
	if about.Config.Retention != jetstream.WorkQueuePolicy { // which can only deliver all
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &from
	}
	consumer, err := stream.CreateConsumer(ctx, config)
	refusal, answered := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, jetstream.ErrConsumerExists): // another node was first
		return stream.Consumer(ctx, s.name)
	case answered && refusal.Code == http.StatusBadRequest: // as a work queue does, if it has another reader
		return nil, fmt.Errorf("%w: %w", errRefused, err)
	}
	return consumer, err
}

func (s *source) open(m jetstream.Msg, takenUntil time.Time) (*nats.Msg, string) {
	meta, err := m.Metadata()
	switch {
	case err != nil || !meta.Timestamp.After(takenUntil): // only a consumer's message has metadata
		return nil, ""
	case s.takenAhead.Load() > 0:
		s.takenAhead.Add(-1)
		return nil, ""
	}
	// The time tells apart the messages of a stream that was deleted and made again.
	position := fmt.Sprintf("%s:%d@%d", meta.Stream, meta.Sequence.Stream, meta.Timestamp.UnixNano())
	return &nats.Msg{Subject: m.Subject(), Header: m.Headers(), Data: m.Data()}, position
}

func (s *source) subscribe(yieldsTo []string) error {
	if slices.Sort(yieldsTo); s.plain != nil && !slices.Equal(yieldsTo, *s.yieldsTo.Load()) {
		_ = s.listener.ear.Load().settleInTime() // what it has received came before the others listened
	}
	s.yieldsTo.Store(&yieldsTo)
	if s.plain != nil {
		if dropped, _ := s.plain.Dropped(); dropped > s.dropped {
			s.logger.Error("lost NATS messages that came faster than they could be stored", "messages", dropped-s.dropped)
			s.dropped = dropped
		}
		return nil
	}
	ear, err := s.listener.openEar()
	if err != nil {
		return err
	}
	s.dropped = 0
	s.plain, err = ear.js.Conn().QueueSubscribe(s.subject, s.name, func(m *nats.Msg) {
		s.heard.Add(1)
		if !slices.ContainsFunc(*s.yieldsTo.Load(), func(other string) bool { return natsserver.SubjectMatchesFilter(m.Subject, other) }) {
			ear.hear(s.listener.ruleset, m, s.listener.hasBacklog.Load())
		}
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.plain.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxHeldBytes), ear.js.Conn().FlushTimeout(grace)); err != nil {
		return err
	}
	s.logger.Info("a trigger listens without a stream that covers its subject", "backlog", s.listener.hasBacklog.Load())
	return nil
}

// unsubscribe hands on the messages that were already received.
func (s *source) unsubscribe() {
	if s.plain == nil {
		return
	}
	plain, drained := s.plain, make(chan struct{})
	s.plain = nil
	plain.SetClosedHandler(func(string) { close(drained) })
	if plain.Drain() != nil || !s.listener.ear.Load().js.Conn().IsConnected() {
		return
	}
	select {
	case <-drained:
	case <-time.After(grace):
	}
}

func (s *source) remove(ctx context.Context) {
	s.unsubscribe()
	if s.stored.stop(); s.stream != "" {
		s.listener.deleteConsumer(ctx, s.stream, s.name)
	}
}

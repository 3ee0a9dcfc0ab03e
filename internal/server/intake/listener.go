package intake

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/triggers"
)

// heardKey, in the metadata of a backlog's consumer, lists the subjects that go through it.
const heardKey = "fermata_subjects"

// A listener has the sources of one rule set's messages.
type listener struct {
	*Intake
	ruleset string
	logger  *slog.Logger

	paused  bool
	sources map[string]*source // by subject
	waiting feed               // from the backlog
	// hasBacklog is false where the NATS server will not keep one.
	hasBacklog atomic.Bool
	failure    string
}

func newListener(in *Intake, ruleset string) *listener {
	return &listener{Intake: in, ruleset: ruleset, logger: in.Logger.With("ruleset", ruleset), sources: map[string]*source{}}
}

// follow brings the listener in line with its subscriptions and with the streams that exist.
func (l *listener) follow(ctx context.Context, subs []triggers.Subscription) {
	l.paused = subs[0].Paused
	gone, errs := maps.Clone(l.sources), []error{}
	var plain []string
	for _, sub := range subs {
		if delete(gone, sub.Subject); l.sources[sub.Subject] == nil {
			l.sources[sub.Subject] = newSource(l, sub, l.heardUntil(ctx, sub.Subject))
		}
		s := l.sources[sub.Subject]
		if errs = append(errs, s.followStream(ctx)); s.wantsPlain {
			plain = append(plain, sub.Subject)
		}
	}
	slices.Sort(plain)
	errs = append(errs, l.followBacklog(ctx, plain))
	// Of several subjects that match a message, one that a stream covers gets it, or else the first.
	var before []string
	for subject, s := range l.sources {
		if s.stream != "" && gone[subject] == nil {
			before = append(before, subject)
		}
	}
	for _, subject := range plain {
		errs = append(errs, l.sources[subject].subscribe(slices.Clone(before)))
		before = append(before, subject)
	}
	for subject, s := range gone {
		s.remove(ctx)
		delete(l.sources, subject)
	}
	l.report(ctx, errors.Join(errs...))
}

func (l *listener) report(ctx context.Context, err error) {
	switch {
	case err == nil:
		l.failure = ""
	case err.Error() != l.failure && ctx.Err() == nil:
		l.failure = err.Error()
		l.logger.Warn("a trigger cannot listen to NATS as it should; still trying", "error", err)
	}
}

// heardUntil tells up to when an earlier process put a subject's messages into the backlog, if it did.
func (l *listener) heardUntil(ctx context.Context, subject string) time.Time {
	if stream, _ := l.backlog.find(ctx, false); stream != nil {
		consumer, err := stream.Consumer(ctx, l.ruleset)
		if err == nil && slices.Contains(strings.Fields(consumer.CachedInfo().Config.Metadata[heardKey]), subject) {
			return stream.CachedInfo().State.LastTime
		}
	}
	return time.Time{}
}

// followBacklog makes a backlog for the plain subjects. With none, it still empties one that exists.
func (l *listener) followBacklog(ctx context.Context, plain []string) error {
	stream, err := l.backlog.find(ctx, len(plain) > 0)
	var consumer jetstream.Consumer
	if stream != nil {
		consumer, err = stream.Consumer(ctx, l.ruleset)
		subjects, missing := strings.Join(plain, " "), errors.Is(err, jetstream.ErrConsumerNotFound)
		if missing {
			l.waiting.stop()
		}
		if missing && subjects != "" || err == nil && consumer.CachedInfo().Config.Metadata[heardKey] != subjects {
			consumer, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
				Durable: l.ruleset, FilterSubject: backlogPrefix + l.ruleset, AckWait: 2 * redeliveryDelay,
				Metadata: map[string]string{heardKey: subjects},
			})
		}
	}
	switch {
	case consumer != nil && err == nil:
		l.hasBacklog.Store(true)
		return l.waiting.follow(l, consumer, unwrap)
	case len(plain) == 0:
		return nil
	}
	return errors.Join(errNoBacklog, err)
}

var errNoBacklog = errors.New("the stream " + broker.TriggerStream + " cannot be used, so messages wait only in memory")

func (l *listener) stop() {
	l.waiting.stop()
	for _, s := range l.sources {
		s.stored.stop()
	}
}

// remove is for a rule set that is gone, or has no NATS trigger left.
func (l *listener) remove(ctx context.Context) {
	for _, s := range l.sources {
		s.remove(ctx)
	}
	l.waiting.stop()
	stream, _ := l.backlog.find(ctx, false)
	if stream == nil {
		return
	}
	subject := backlogPrefix + l.ruleset
	if info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject)); err == nil && info.State.Subjects[subject] > 0 {
		l.logger.Warn("dropped the NATS messages that waited for a removed trigger", "messages", info.State.Subjects[subject])
		l.report(ctx, stream.Purge(ctx, jetstream.WithPurgeSubject(subject)))
	}
	l.deleteConsumer(ctx, broker.TriggerStream, l.ruleset)
}

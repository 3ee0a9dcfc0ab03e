package intake

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/server/broker"
)

const (
	backlogPrefix = "fermata.triggers."
	// A message's own headers get a prefix, or JetStream would act on them.
	headerPrefix, subjectHeader, idHeader = "Was-", "Fermata-Subject", "Fermata-Id"
)

// A backlog is the stream in which heard messages wait until their runs are on disk.
// Each rule set has a subject there, and a consumer with its name.
type backlog struct {
	js       jetstream.JetStream
	replicas int

	mu sync.Mutex
	// silentUntil spares the asking: a user who may not use the stream gets no answer at all.
	silentUntil time.Time
}

// find returns nil if there is no backlog, and create is false.
func (b *backlog) find(ctx context.Context, create bool) (jetstream.Stream, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().Before(b.silentUntil) {
		return nil, context.DeadlineExceeded
	}
	stream, err := b.js.Stream(ctx, broker.TriggerStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if !create {
			return nil, nil
		}
		stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: broker.TriggerStream, Description: "Messages that have yet to start their runs", Subjects: []string{backlogPrefix + "*"},
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Replicas: b.replicas,
		})
	}
	if errors.Is(err, context.DeadlineExceeded) {
		b.silentUntil = time.Now().Add(time.Minute)
	}
	return stream, err
}

// Waiting counts the messages in the backlog.
func (in *Intake) Waiting(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	stream, err := in.backlog.find(ctx, false)
	if stream == nil || err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Msgs, nil
}

func wrap(h heard) *nats.Msg {
	header := nats.Header{subjectHeader: {h.message.Subject}, idHeader: {h.id}}
	for name, values := range h.message.Header {
		header[headerPrefix+name] = values
	}
	return &nats.Msg{Subject: backlogPrefix + h.ruleset, Header: header, Data: h.message.Data}
}

func unwrap(m jetstream.Msg) (message *nats.Msg, id string) {
	message = &nats.Msg{Subject: m.Headers().Get(subjectHeader), Header: nats.Header{}, Data: m.Data()}
	for name, values := range m.Headers() {
		if name, ok := strings.CutPrefix(name, headerPrefix); ok {
			message.Header[name] = values
		}
	}
	return message, m.Headers().Get(idHeader)
}

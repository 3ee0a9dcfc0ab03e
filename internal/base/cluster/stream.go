package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"
)

// Stream is the name of the JetStream stream that holds the log.
const Stream = "FERMATA_LOG"

// The stream's metadata.
const (
	idKey       = "fermata.id"
	keyCheckKey = "fermata.key_check"
	// importingKey is set until an import is whole.
	importingKey = "fermata.importing"
)

// The subjects that hold no commits. Each keeps only its last message.
const (
	ownSubjects = "own."
	// birthSubject has the stream's first message, so a stream that was cut at the front shows it.
	birthSubject  = ownSubjects + "birth"
	markerSubject = ownSubjects + "marker"
	relaySubject  = ownSubjects + "relay"
)

// maxMessageBytes is NATS's default limit, which the largest commit needs.
const maxMessageBytes = 1 << 20

// A refusal is a failure that waiting does not cure.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// A remote is the stream of one cluster. Its subjects hold the cluster's identity,
// so nothing meant for it can land in a stream that has taken its place.
type remote struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	id     string
}

func subjectPrefix(id string) string { return "fermata.log." + id + "." }

func (r *remote) subject(name string) string { return subjectPrefix(r.id) + name }

// subjectOf keeps the names of streams, which hold users' text, out of subjects.
func (r *remote) subjectOf(stream string) string {
	sum := sha256.Sum256([]byte(stream))
	return r.subject(base64.RawURLEncoding.EncodeToString(sum[:18]))
}

// untilReachable tries until it succeeds or meets a refusal.
func untilReachable(ctx context.Context, config Config, try func(context.Context, jetstream.JetStream) error) error {
	js, err := jetstream.New(config.Conn, jetstream.WithDefaultTimeout(patience))
	if err != nil {
		return err
	}
	complain := rate.Sometimes{Interval: 10 * time.Second}
	for began := time.Now(); ; {
		switch err = briefly(ctx, func(ctx context.Context) error { return try(ctx, js) }); {
		case err == nil, errors.As(err, new(refusal)):
			return err
		case pause(ctx, retryPause) != nil:
			return fmt.Errorf("open the JetStream stream %s: %w", Stream, err)
		case time.Since(began) > patience:
			complain.Do(func() { config.Logger.Warn("waiting for JetStream", "error", err) })
		}
	}
}

// join opens the stream that a copy follows. For a new copy, whose origin is empty, it takes any or makes one.
func join(ctx context.Context, js jetstream.JetStream, config Config, origin string) (*remote, error) {
	stream, err := js.Stream(ctx, Stream)
	switch {
	case !errors.Is(err, jetstream.ErrStreamNotFound):
	case origin != "":
		err = refuse("%w: NATS has no stream %s, and a node that has followed one never makes another; check the NATS URL", ErrLost, Stream)
	default:
		if err = wantNoObjects(ctx, js); err == nil {
			stream, err = create(ctx, js, config, map[string]string{})
		}
	}
	if err != nil {
		return nil, err
	}
	settings := stream.CachedInfo().Config
	r := &remote{js, stream, settings.Metadata[idKey]}
	switch wrong := wrongSetting(settings, config.Replicas); {
	case r.id == "":
		return nil, refuse("the JetStream stream %s was not made by Fermata", Stream)
	case origin != "" && origin != r.id:
		return nil, refuse(
			"the data folder is a copy of the cluster %s, and the stream %s is that of %s; check the NATS URL, or join with an empty folder",
			origin,
			Stream,
			r.id,
		)
	case settings.Metadata[importingKey] != "":
		return nil, refuse("an import into this cluster has not finished; wait for it, or run it again")
	case settings.Metadata[keyCheckKey] != config.KeyCheck:
		return nil, refuse("the key is not the one that the cluster's other nodes use")
	case wrong != "":
		return nil, refuse("the JetStream stream %s must have %s", Stream, wrong)
	case js.Conn().MaxPayload() < maxMessageBytes:
		return nil, refuse("NATS must have a max_payload of 1 MiB or more, and has %d bytes", js.Conn().MaxPayload())
	}
	return r, r.begin(ctx)
}

// create makes the object store first, so that a stream is never without one.
func create(ctx context.Context, js jetstream.JetStream, config Config, metadata map[string]string) (stream jetstream.Stream, err error) {
	id := rand.Text()[:10]
	metadata[idKey], metadata[keyCheckKey] = id, config.KeyCheck
	if err = createObjects(ctx, js, config.Replicas); err == nil {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name:        Stream,
			Description: "Fermata's log. Never purge it or give it limits.",
			Subjects:    []string{subjectPrefix(id) + ">"},
			Replicas:    config.Replicas,
			Discard:     jetstream.DiscardNew,
			AllowRollup: true,
			Metadata:    metadata,
		})
	}
	const notClustered = 10074
	if hasCode(err, notClustered) {
		err = refuse("%d replicas need a cluster of NATS servers, and this one stands alone", config.Replicas)
	}
	return stream, err
}

// begin writes the first message, unless another node has.
func (r *remote) begin(ctx context.Context) error {
	if r.stream.CachedInfo().State.LastSeq > 0 {
		return nil
	}
	_, err := r.publish(ctx, message(r.subject(birthSubject), nil).after(0))
	if isConflict(err) {
		return nil
	}
	return err
}

// wrongSetting names what a stream lacks to keep every commit, or is empty.
func wrongSetting(s jetstream.StreamConfig, replicas int) string {
	switch {
	case s.Replicas < replicas:
		return fmt.Sprintf("%d replicas, and has %d", replicas, s.Replicas)
	case s.Storage != jetstream.FileStorage || s.PersistMode != jetstream.DefaultPersistMode:
		return "file storage, in the default persist mode"
	case s.Retention != jetstream.LimitsPolicy:
		return "the retention policy \"limits\""
	case s.MaxAge > 0 || s.MaxMsgsPerSubject > 0:
		return "no limit on age, or on messages per subject"
	case (s.MaxMsgs > 0 || s.MaxBytes > 0) && s.Discard != jetstream.DiscardNew:
		return "no limit on messages or bytes, or the discard policy \"new\""
	case s.MaxMsgSize > 0 && s.MaxMsgSize < maxMessageBytes:
		return "room for messages of 1 MiB"
	case !s.AllowRollup || s.NoAck || s.Sealed:
		return "roll-ups and acknowledgements on, and no seal"
	case len(s.Sources) > 0 || s.SubjectTransform != nil || !slices.Equal(s.Subjects, []string{subjectPrefix(s.Metadata[idKey]) + ">"}):
		return "the subjects that it was made with, and no sources"
	}
	return ""
}

type outgoing struct{ *nats.Msg }

func message(subject string, data []byte) outgoing {
	return outgoing{&nats.Msg{Subject: subject, Data: data, Header: nats.Header{}}}
}

// after makes the stream refuse m unless its subject's last message has the sequence.
func (m outgoing) after(sequence uint64) outgoing {
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(sequence, 10))
	return m
}

// alone makes the stream drop the earlier messages of m's subject.
func (m outgoing) alone() outgoing {
	m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	return m
}

func (r *remote) publish(ctx context.Context, m outgoing) (sequence uint64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ack, err := r.js.PublishMsg(ctx, m.Msg, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refused, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refused.ErrorCode)
}

// isConflict reports whether a subject had another last message than expected, or one on its way.
func isConflict(err error) bool {
	const wrongLastSequence, rivalInFlight = 10071, 10164
	return hasCode(err, wrongLastSequence, rivalInFlight)
}

package relay

import (
	"context"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
)

// positionHeader holds a log's id, a colon and a commit's position.
const positionHeader = "Fermata-Position"

// Bounds on what is unacknowledged, well inside what a server queues for a stream.
const (
	maxBatchMessages = 1024
	maxBatchBytes    = 2 << 20
)

// envelopeBytes is ample for a message's headers, and for what a stream stores beside it.
const envelopeBytes = 320

// A publisher sends batches in which only the last message is acknowledged.
//
// A batch is a chain: the stream takes the first message only at the sequence
// that the publisher knows, and each later one only straight after the id
// before it. So nothing overtakes a lost message, and the last acknowledgement
// proves the whole batch. Sequences alone would not do, since another writer's
// message could fill a lost one's place. After an error a publisher is spent.
type publisher struct {
	js       jetstream.JetStream
	logID    string
	sequence uint64 // the stream's last
	limit    int    // the most bytes that NATS takes in one message
	proven   bool   // a batch has been acknowledged

	batch []placed
	bytes int
}

type placed struct {
	Message
	place string // the value of positionHeader
}

func (p *publisher) add(ctx context.Context, position eventlog.Position, messages []Message) error {
	place := p.logID + ":" + strconv.FormatUint(uint64(position), 10)
	for _, m := range messages {
		if room := p.limit - len(m.Subject) - envelopeBytes; len(m.Data) > room && m.Shorten != nil {
			m.Data = m.Shorten(room)
		}
		p.batch = append(p.batch, placed{m, place})
		p.bytes += len(m.Data)
		// The first message goes alone: if it broke the last chain, NATS now says why.
		if !p.proven || len(p.batch) == maxBatchMessages || p.bytes >= maxBatchBytes {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *publisher) flush(ctx context.Context) error {
	var id, place, expected [1]string // reused, since publishing copies the header
	msg := &nats.Msg{Header: nats.Header{jetstream.MsgIDHeader: id[:], positionHeader: place[:]}}
	for i, m := range p.batch {
		switch i {
		case 0:
			msg.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(p.sequence, 10))
		case 1:
			msg.Header.Del(jetstream.ExpectedLastSeqHeader)
			msg.Header[jetstream.ExpectedLastMsgIDHeader] = expected[:]
		}
		expected[0], id[0], place[0] = id[0], m.ID, m.place
		msg.Subject, msg.Data = m.Subject, m.Data
		var err error
		if i < len(p.batch)-1 {
			err = p.js.Conn().PublishMsg(msg)
		} else {
			err = p.confirm(ctx, msg)
		}
		if err != nil {
			return fmt.Errorf("publish: %w", err)
		}
	}
	clear(p.batch)
	p.batch, p.bytes = p.batch[:0], 0
	return nil
}

func (p *publisher) confirm(ctx context.Context, last *nats.Msg) error {
	ack, err := p.js.PublishMsg(ctx, last, jetstream.WithRetryAttempts(0))
	if err != nil {
		return err
	}
	if ack.Duplicate { // which does not prove that the stream still holds it
		return fmt.Errorf("NATS has just seen the id %q", last.Header.Get(jetstream.MsgIDHeader))
	}
	p.sequence, p.proven = ack.Sequence, true
	return nil
}

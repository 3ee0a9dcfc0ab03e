package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A cursor holds a message's sequence and when it was stored. The time tells it
// from the message that has the same sequence in a rebuilt stream.
const cursorLayout = "%x-%x"

func formatCursor(sequence uint64, stored time.Time) string {
	return fmt.Sprintf(cursorLayout, sequence, stored.UnixNano())
}

// firstSequence returns where a tail begins. It refuses a cursor from which
// messages would be missed.
func firstSequence(ctx context.Context, stream jetstream.Stream, from string) (uint64, error) {
	state := stream.CachedInfo().State
	switch from {
	case "":
		return state.LastSeq + 1, nil
	case "start":
		return 1, nil
	}
	var sequence uint64
	var stored int64
	_, err := fmt.Sscanf(from, cursorLayout, &sequence, &stored)
	if err != nil || sequence == 0 || formatCursor(sequence, time.Unix(0, stored)) != from {
		return 0, fmt.Errorf(`%q is neither "start" nor a cursor`, from)
	}
	if sequence+1 < state.FirstSeq {
		return 0, fmt.Errorf(`the stream has dropped events after cursor %s; read from "start" for those that it holds`, from)
	}
	msg, err := stream.GetMsg(ctx, sequence)
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, fmt.Errorf("look up cursor %s: %w", from, err)
	}
	if sequence > state.LastSeq || err == nil && msg.Time.UnixNano() != stored {
		return 0, fmt.Errorf(`cursor %s is from another stream, or from before this one was rebuilt; read from "start"`, from)
	}
	return sequence + 1, nil
}

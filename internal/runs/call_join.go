package runs

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
)

const (
	// callsView holds the latest calls of each run, by place. A value has the call's time, then its deed.
	callsView = "calls"
	// lostView holds the calls that can be joined, by digest, time and stream. The value is the deed.
	lostView = "lost"

	// LostStreamPrefix starts the stream of a lost call: its first commit says so, and its second names the call that joined it.
	LostStreamPrefix = "lost/"

	// silence is how long a node with an open call must have said nothing, to count as stopped.
	silence = 5 * heartbeat
)

// A recentCall is part of its run's summary.
type recentCall struct {
	Tag string `json:"t"`
	At  int64  `json:"a"`
}

// noteCall keeps the calls whose fate may still be in doubt.
func noteCall(calls []recentCall, event run.Event, at time.Time) []recentCall {
	const kept, keptFor = 32, 20 * time.Minute
	var request string
	switch e := event.(type) {
	case *run.Started:
		request = e.Request
	case *run.FormSubmitted:
		request = e.Key
	}
	if strings.HasPrefix(request, callTagPrefix) {
		calls = append(calls, recentCall{request, at.UnixMilli()})
	}
	for len(calls) > kept || len(calls) > 0 && at.Sub(time.UnixMilli(calls[0].At)) > keptFor {
		calls = calls[1:]
	}
	return calls
}

func (c recentCall) row(deed string) eventlog.Row {
	tag := parseCallTag(c.Tag)
	return eventlog.Row{View: callsView, Key: packed(tag.callPlace), Value: append(packed(c.At), deed...)}
}

// A lostCall is the summary of its stream.
type lostCall struct {
	Deed     string `json:"deed"`
	At       int64  `json:"at"`
	JoinedBy string `json:"joined_by,omitempty"`
}

// LostRows derives the views of a lost call's stream.
func LostRows(c eventlog.Commit) []eventlog.Row {
	var lost lostCall
	if json.Unmarshal(c.Summary, &lost) != nil {
		return nil
	}
	if lost.JoinedBy != "" { // whose reply may be lost in turn
		return []eventlog.Row{recentCall{lost.JoinedBy, lost.At}.row(lost.Deed)}
	}
	deed := parseCallTag(lost.Deed)
	return []eventlog.Row{{View: lostView, Key: slices.Concat(deed.Digest[:], packed(lost.At), []byte(c.Stream)), Value: []byte(lost.Deed)}}
}

func (svc *Service) appendLost(ctx context.Context, stream string, version uint64, eventType string, lost lostCall) error {
	summary, _ := json.Marshal(lost) // it has only text and a number
	return svc.Journal.Append(
		ctx,
		eventlog.Commit{
			Stream:  stream,
			Version: version,
			Time:    journal.Now(),
			Summary: summary,
			Events:  []eventlog.Event{{Type: eventType}},
		},
	)
}

// recordLost makes a call one that can be joined, unless someone has before.
func (svc *Service) recordLost(ctx context.Context, place callPlace, lost lostCall) error {
	stream := LostStreamPrefix + hex.EncodeToString(packed(place))
	return journal.Retry(func() error {
		recorded := false
		err := svc.Journal.Replay(ctx, stream, 0, func(eventlog.Commit) (bool, error) {
			recorded = true
			return false, nil
		})
		if err != nil || recorded {
			return err
		}
		return svc.appendLost(ctx, stream, 1, "call.lost", lost)
	})
}

// join takes over the oldest identical call that was lost. The append decides between rivals.
func (c *Call) join(ctx context.Context) error {
	svc := c.service
	ctx, err := c.settleOthers(ctx)
	for err == nil {
		var stream, deed string
		now := journal.Now()
		err = svc.Journal.View(ctx, lostView, func(rows eventlog.Cursor) error {
			from := slices.Concat(c.tag.Digest[:], packed(now.Add(-resendWindow).UnixMilli()))
			if k, v := rows.Seek(from); bytes.HasPrefix(k, c.tag.Digest[:]) {
				stream, deed = string(k[len(from):]), string(v)
			}
			return nil
		})
		if err != nil || stream == "" {
			break
		}
		err = svc.appendLost(ctx, stream, 2, "call.joined", lostCall{deed, now.UnixMilli(), c.tag.String()})
		if err == nil {
			c.deed = parseCallTag(deed)
			break
		}
		if errors.Is(err, eventlog.ErrConflict) {
			ctx, err = eventlog.AsOf(ctx, time.Now()), nil
		}
	}
	return err
}

// settleOthers learns the fate of the identical calls that other engines have not accounted for.
// Those of an engine that stopped are lost. One that is still open after two more of its
// engine's accounts is a call in its own right. The context that it returns reads all that it saw.
func (c *Call) settleOthers(ctx context.Context) (context.Context, error) {
	svc, firstSeen := c.service, map[callPlace]uint64{}
	for first := true; ; first = false {
		doubts, err := svc.callsInDoubt(ctx, c.tag.Digest)
		if err != nil {
			return ctx, err
		}
		waits := false
		for _, d := range doubts {
			if first {
				firstSeen[d.place] = d.accounts
			}
			switch seen, earlier := firstSeen[d.place]; {
			case !svc.Shared || time.Since(time.UnixMilli(d.At)) > silence:
				if err := svc.recordLost(ctx, d.place, d.lostCall); err != nil {
					return ctx, err
				}
				ctx = eventlog.AsOf(ctx, time.Now())
			case earlier && d.accounts < seen+2:
				waits = true
			}
		}
		if !waits {
			return ctx, nil
		}
		select {
		case <-time.After(accountDelay):
			ctx = eventlog.AsOf(ctx, time.Now())
		case <-ctx.Done():
			return ctx, journal.Refusal(ctx.Err())
		}
	}
}

// A doubtfulCall is not known to have ended. At is its engine's latest sign of life.
type doubtfulCall struct {
	lostCall
	place    callPlace
	accounts uint64
}

func (svc *Service) callsInDoubt(ctx context.Context, digest callDigest) (doubts []doubtfulCall, _ error) {
	accounts, err := svc.replies.others(ctx)
	if err != nil || len(accounts) == 0 {
		return nil, err
	}
	recent := journal.Now().Add(-resendWindow).UnixMilli()
	err = svc.Journal.View(ctx, callsView, func(rows eventlog.Cursor) error {
		for _, a := range accounts {
			consider := func(k, v []byte) {
				d := doubtfulCall{
					lostCall{Deed: string(v[8:]), At: max(a.at, TimeAt(v).UnixMilli())},
					callPlace{a.engine, binary.BigEndian.Uint64(k[len(a.engine):])},
					a.version,
				}
				if parseCallTag(d.Deed).Digest == digest && d.At > recent {
					doubts = append(doubts, d)
				}
			}
			for _, number := range a.Open {
				key := packed(callPlace{a.engine, number})
				if k, v := rows.Seek(key); bytes.Equal(k, key) {
					consider(k, v)
				}
			}
			for k, v := rows.Seek(packed(callPlace{a.engine, a.Begun + 1})); bytes.HasPrefix(k, a.engine[:]); k, v = rows.Next() {
				consider(k, v)
			}
		}
		return nil
	})
	return doubts, err
}

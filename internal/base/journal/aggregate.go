package journal

import (
	"context"
	"encoding/json"

	"github.com/fermata/fermata/eventlog"
)

// An Event is one of an [Aggregate]'s. Data is stored as JSON.
type Event[E any] struct {
	Type string
	Data E
}

// An Aggregate keeps a state in step with a stream, by folding the stream's events into it.
// The caller guards it together with that state.
type Aggregate[E any] struct {
	Journal Journal
	Stream  string
	// Version is that of the last commit folded.
	Version uint64
	// Fold takes one commit's events. If it is nil, they are only counted.
	Fold func(eventlog.Commit, []Event[E]) error
}

// Behind reports whether the stream has a commit that has not been folded.
func (a *Aggregate[E]) Behind(ctx context.Context) (behind bool, _ error) {
	err := a.Journal.Replay(ctx, a.Stream, a.Version, func(eventlog.Commit) (bool, error) {
		behind = true
		return false, nil
	})
	return behind, err
}

// CatchUp folds every commit that was made before the call.
func (a *Aggregate[E]) CatchUp(ctx context.Context) error {
	return a.Journal.Replay(ctx, a.Stream, a.Version, func(c eventlog.Commit) (bool, error) { return true, a.fold(c) })
}

// Append writes events as the stream's next commit, and folds them as they were stored.
// It returns [eventlog.ErrConflict] if another writer came first; see [Retry].
func (a *Aggregate[E]) Append(ctx context.Context, summary []byte, events ...Event[E]) error {
	c := eventlog.Commit{Stream: a.Stream, Version: a.Version + 1, Time: Now(), Summary: summary}
	for _, event := range events {
		data, err := json.Marshal(event.Data)
		if err != nil {
			return err
		}
		c.Events = append(c.Events, eventlog.Event{Type: event.Type, Data: data})
	}
	if err := a.Journal.Append(ctx, c); err != nil {
		return err
	}
	return a.fold(c)
}

func (a *Aggregate[E]) fold(c eventlog.Commit) error {
	if a.Fold != nil {
		events, err := EventsOf[E](c)
		if err == nil {
			err = a.Fold(c, events)
		}
		if err != nil {
			return err
		}
	}
	a.Version = c.Version
	return nil
}

// EventsOf reads the events of an [Aggregate]'s commit.
func EventsOf[E any](c eventlog.Commit) ([]Event[E], error) {
	events := make([]Event[E], len(c.Events))
	for i, stored := range c.Events {
		events[i].Type = stored.Type
		if err := json.Unmarshal(stored.Data, &events[i].Data); err != nil {
			return nil, err
		}
	}
	return events, nil
}

package runs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
)

// A later answer to a many-use link is committed on the first run, but belongs to the linked run that it starts.

// linkedBy names that run if the event is such an answer.
func linkedBy(event eventlog.Event) uuid.UUID {
	var answer struct{ Run uuid.UUID }
	if event.Type == "form.submitted" && bytes.Contains(event.Data, []byte(`"run":`)) {
		_ = json.Unmarshal(event.Data, &answer) // whoever decodes the event reports that
	}
	return answer.Run
}

// WithoutErasedAnswers is a log whose readers see no such answer once its linked run is erased.
type WithoutErasedAnswers struct{ eventlog.Log }

// Load implements [eventlog.Log].
func (l WithoutErasedAnswers) Load(ctx context.Context, stream string, after uint64, limit int) ([]eventlog.Commit, error) {
	commits, err := l.Log.Load(ctx, stream, after, limit)
	return l.blankAll(ctx, commits, err)
}

// Follow implements [eventlog.Log].
func (l WithoutErasedAnswers) Follow(ctx context.Context, after eventlog.Position, limit int) ([]eventlog.Commit, error) {
	commits, err := l.Log.Follow(ctx, after, limit)
	return l.blankAll(ctx, commits, err)
}

func (l WithoutErasedAnswers) blankAll(ctx context.Context, commits []eventlog.Commit, err error) ([]eventlog.Commit, error) {
	for i := 0; i < len(commits) && err == nil; i++ {
		commits[i].Events, _, err = l.blank(ctx, commits[i].Events)
	}
	if err != nil {
		return nil, err
	}
	return commits, nil
}

// blank empties the answers of erased runs, and reports whether there are any. It does not change its argument.
func (l WithoutErasedAnswers) blank(ctx context.Context, events []eventlog.Event) (_ []eventlog.Event, found bool, _ error) {
	for i, event := range events {
		linked := linkedBy(event)
		if linked == uuid.Nil {
			continue
		}
		switch _, err := l.Log.Load(ctx, journal.RunStream(linked), math.MaxInt64, 1); {
		case err == nil, errors.Is(err, eventlog.ErrDamaged):
			continue
		case !errors.Is(err, eventlog.ErrErased):
			return nil, false, err
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(event.Data, &members); err != nil {
			return nil, false, err
		}
		members["values"] = json.RawMessage("{}")
		delete(members, "digest") // of the values
		events, found = slices.Clone(events), true
		events[i].Data, _ = json.Marshal(members) // they have just been decoded
	}
	return events, found, nil
}

// answerBehind finds the commit with the answer that started a linked run, given that run's first
// position and first message. It looks back ever further, since the answer is mostly just before.
func (svc *Service) answerBehind(ctx context.Context, origin eventlog.Position, started []byte) ([]eventlog.Position, error) {
	var event struct {
		Subject string
		Data    struct {
			LinkedFrom uuid.UUID `json:"linked_from"`
		}
	}
	if json.Unmarshal(started, &event) != nil || event.Data.LinkedFrom == uuid.Nil {
		return nil, nil //nolint:nilerr // what is not such an event has no answer behind it
	}
	log, first := svc.Log, journal.RunStream(event.Data.LinkedFrom)
	if _, err := log.Load(ctx, first, math.MaxInt64, 1); errors.Is(err, eventlog.ErrErased) {
		return nil, nil
	}
	isAnswer := func(stored eventlog.Event) bool { return linkedBy(stored).String() == event.Subject }
	for end, span := origin-1, eventlog.Position(64); end > 0; end, span = end-min(end, span), 2*span {
		for after := end - min(end, span); after < end; {
			page, err := eventlog.FollowPastDamage(ctx, log, after, int(min(end-after, 1024)))
			if err != nil {
				return nil, err
			}
			for _, c := range page {
				if after = c.Position; c.Stream == first && slices.ContainsFunc(c.Events, isAnswer) {
					return []eventlog.Position{c.Position}, nil
				}
			}
		}
	}
	return nil, nil
}

// WipeErasedAnswers takes those answers out of a store's commits. It returns the positions of all that have ever had one.
func WipeErasedAnswers(ctx context.Context, store *eventlog.Store, progress eventlog.Progress) (positions []eventlog.Position, _ error) {
	blanked := map[string]map[uint64][]eventlog.Event{}
	err := ReadLog(ctx, store, progress, func(c eventlog.Commit) error {
		events, found, err := WithoutErasedAnswers{store}.blank(ctx, c.Events)
		if !found {
			return err
		}
		positions = append(positions, c.Position)
		if !slices.EqualFunc(events, c.Events, func(a, b eventlog.Event) bool { return bytes.Equal(a.Data, b.Data) }) {
			if blanked[c.Stream] == nil {
				blanked[c.Stream] = map[uint64][]eventlog.Event{}
			}
			blanked[c.Stream][c.Version] = events
		}
		return nil
	})
	for stream, events := range blanked {
		if err == nil {
			err = store.Replace(stream, events)
		}
	}
	return positions, err
}

// ReadLog calls each for every commit that a log has now, be it damaged.
func ReadLog(ctx context.Context, log eventlog.Log, progress eventlog.Progress, each func(eventlog.Commit) error) error {
	end, err := log.Sync(ctx)
	for after := eventlog.Position(0); after < end && err == nil; progress(int64(min(after, end)), int64(end)) {
		var page []eventlog.Commit
		page, err = eventlog.FollowPastDamage(ctx, log, after, 1024)
		for i := 0; i < len(page) && err == nil; i++ {
			after, err = page[i].Position, each(page[i])
		}
	}
	return err
}

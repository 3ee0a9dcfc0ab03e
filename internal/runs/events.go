package runs

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// An Event is one step of a run. In JSON, the members of Data stand beside id, type and time.
type Event struct {
	// ID is unique, and the same as on NATS.
	ID   string
	Type string
	Time time.Time
	Data map[string]any
}

// MarshalJSON implements [json.Marshaler].
func (e Event) MarshalJSON() ([]byte, error) {
	flat := map[string]any{"id": e.ID, "type": e.Type, "time": e.Time}
	maps.Copy(flat, e.Data)
	return json.Marshal(flat)
}

// An EventPage is part of a run's history. The last has no NextCursor.
type EventPage struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

func eventID(c eventlog.Commit, index int) string {
	return fmt.Sprintf("%s.%d.%d", c.Stream[len(journal.RunStreamPrefix):], c.Version, index)
}

// Events lists a run's events, oldest first. A token needs logs access, and sees
// only exposed values. A page of large events may be shorter than its limit.
func (svc *Service) Events(ctx context.Context, p access.Principal, runID string, page journal.Page) (EventPage, error) {
	const cursorBytes, maxPageBytes = 12, 4 << 20
	from, limit, err := page.Parse(cursorBytes)
	if err != nil {
		return EventPage{}, err
	}
	r, err := svc.holdReadable(ctx, p, runID)
	if err != nil {
		return EventPage{}, err
	}
	defer r.release()
	if !p.Has(p.Grant.Logs, access.Read) {
		return EventPage{}, fault.New(fault.Forbidden, "reading a run's events needs logs access")
	}
	project := exposing(r.outermost())
	if p.IsAdmin() && r.unloaded == nil {
		project = r.unabridged
	}
	// A cursor holds the version of the commit before the next event's, and that event's index.
	be := binary.BigEndian
	from = append(from, make([]byte, cursorBytes)...)
	skip, size := int(be.Uint32(from[8:])), 0
	result := EventPage{Events: []Event{}}
	err = svc.Journal.Replay(ctx, journal.RunStream(r.id), be.Uint64(from), func(c eventlog.Commit) (bool, error) {
		for i := skip; i < len(c.Events); i++ {
			if len(result.Events) == limit || size > maxPageBytes {
				result.NextCursor = journal.CursorAt(be.AppendUint32(be.AppendUint64(nil, c.Version-1), uint32(i)))
				return false, nil
			}
			data, err := project.of(c.Events[i])
			if err != nil {
				return false, err
			}
			size += len(c.Events[i].Data)
			result.Events = append(result.Events, Event{eventID(c, i), c.Events[i].Type, c.Time, data})
		}
		skip = 0
		return c.Version < r.version, nil
	})
	return result, err
}

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
)

type auditedEvent struct{ ID, Type, Subject string }

func fetch[T any](t *testing.T, api client.Client, query map[string]string, path ...string) T {
	t.Helper()
	answer, err := client.Call[T](t.Context(), api, client.Route(http.MethodGet, path...).Where(query))
	if err != nil {
		t.Fatalf("GET %v: %v", path, err)
	}
	return answer
}

// auditRuns checks that the promised runs exist and no others, and returns each run's published events.
func auditRuns(t *testing.T, api client.Client, load *tortureLoad) map[string][]auditedEvent {
	ended, unpromised := map[string][]auditedEvent{}, 0
	for cursor, more := "", true; more; more = cursor != "" {
		page := fetch[runs.RunPage](t, api, map[string]string{"limit": "1000", "cursor": cursor}, "runs")
		for _, listed := range page.Runs {
			if ended[listed.RunID] != nil {
				t.Errorf("run %s is listed twice", listed.RunID)
			}
			p := load.promises[listed.RunID]
			if p == nil {
				if unpromised++; listed.Ruleset != "single" || listed.Status != runs.Paused {
					t.Errorf("nobody was told of the run %+v", listed)
				}
				ended[listed.RunID] = publishedEvents(t, api, listed.RunID)
				continue
			}
			ended[listed.RunID] = auditRun(t, api, listed.RunID, p)
		}
		cursor = page.NextCursor
	}
	if unpromised > load.unsure {
		t.Errorf("%d runs were never acknowledged, and only %d starts could have made them", unpromised, load.unsure)
	}
	for id, p := range load.promises {
		if ended[id] == nil {
			t.Errorf("the acknowledged run %s is lost: %+v", id, p)
		}
	}
	return ended
}

// A linkOutcome is what a reader of a shared link, or an answer to it, was told.
type linkOutcome struct {
	usedUp, resumedFirst bool
	usesLeft             int
}

// auditHistories wants the calls on each shared link to have an order in which they could have been made one at a time.
func auditHistories(t *testing.T, load *tortureLoad) {
	oneAtATime := porcupine.Model{
		Init: func() any { return sharedUses },
		Step: func(state, method, outcome any) (bool, any) {
			switch left, seen := state.(int), outcome.(linkOutcome); {
			case left == 0 || seen.usedUp:
				return left == 0 && seen.usedUp, left
			case method == http.MethodGet:
				return seen.usesLeft == left, left
			default:
				return seen.resumedFirst == (left == sharedUses), left - 1
			}
		},
	}
	for id, history := range load.histories {
		if !porcupine.CheckOperations(oneAtATime, history) {
			t.Errorf("no order explains the calls on the link of run %s: %+v", id, history)
		}
	}
}

func auditRun(t *testing.T, api client.Client, id string, p *promise) []auditedEvent {
	run := fetch[runs.Result](t, api, nil, "runs", id)
	status, total, counts := runs.Completed, any(p.n*10+p.answer), map[string]int{"run.started": 1, "run.completed": 1}
	switch {
	case p.ruleset == "timers":
		for range 3 { // each call returns at the next pause at the latest
			if !run.Status.Ended() {
				run = fetch[runs.Result](t, api, map[string]string{"wait": "10"}, "runs", id)
			}
		}
		total, counts["wait.ended"], counts["form.expired"], counts["effect.completed"] = p.n*10+2, 1, 1, 1
	case p.ruleset == "shared" && !p.linked:
		if counts["form.submitted"] = sharedUses; p.accepted != sharedUses {
			t.Errorf("the link of run %s accepted %d answers, and has %d uses", id, p.accepted, sharedUses)
		}
	case p.answer == 0:
		status, total, counts["run.completed"], counts["form.submitted"] = runs.Paused, nil, 0, 0
	case !p.linked:
		counts["form.submitted"] = 1
	}
	if run.Status != status || fmt.Sprint(run.Outputs["total"]) != fmt.Sprint(total) {
		t.Errorf("run %s (%+v) is %s with %v; want %s with a total of %v", id, p, run.Status, run.Outputs, status, total)
	}
	events, seen := publishedEvents(t, api, id), map[string]int{}
	for _, event := range events {
		seen[event.Type]++
	}
	for eventType, want := range counts {
		if seen[eventType] != want {
			t.Errorf("run %s (%+v) has %d of %s, want %d: %v", id, p, seen[eventType], eventType, want, seen)
		}
	}
	return events
}

func publishedEvents(t *testing.T, api client.Client, id string) []auditedEvent {
	page := fetch[struct{ Events []auditedEvent }](t, api, nil, "runs", id, "events")
	return slices.DeleteFunc(page.Events, func(e auditedEvent) bool { return strings.HasPrefix(e.Type, "rule.") })
}

// auditFeed reads the stream until it has shown every event, each run's in order. Repeats are allowed.
func auditFeed(t *testing.T, nc *nats.Conn, runs map[string][]auditedEvent) (messages int) {
	ctx, done := context.WithTimeout(t.Context(), 2*time.Minute)
	defer done()
	shown, incomplete := map[string]int{}, len(runs)
	err := relay.Tail(ctx, nc, relay.Subjects, "start", nil, func(_ string, data []byte) error {
		var event auditedEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		messages++
		events, next := runs[event.Subject], shown[event.Subject]
		switch i := slices.IndexFunc(events, func(e auditedEvent) bool { return e.ID == event.ID && e.Type == event.Type }); {
		case i < 0:
			return fmt.Errorf("the log lacks %+v", event)
		case i > next:
			return fmt.Errorf("%+v came before %+v", event, events[next])
		case i == next:
			if shown[event.Subject]++; next+1 == len(events) {
				incomplete--
			}
		}
		if incomplete == 0 {
			done()
		}
		return nil
	})
	if incomplete > 0 {
		t.Errorf("the feed is incomplete for %d of %d runs: %v", incomplete, len(runs), err)
	}
	return messages
}

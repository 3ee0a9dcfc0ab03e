package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// DescribeHeldRun names a held run's rule set and forms.
func (svc *Service) DescribeHeldRun(ctx context.Context, id uuid.UUID) (string, error) {
	r, err := svc.holdAsIs(ctx, id)
	if err != nil {
		return "", err
	}
	defer r.release()
	var titles []string
	for _, f := range r.state.HeldForms() {
		if f.Machine {
			titles = append(titles, "a callback")
		} else {
			titles = append(titles, cmp.Or(f.Title, "a form"))
		}
	}
	return r.state.Ruleset + ": " + strings.Join(titles, "; "), nil
}

// ReleaseRun lets the links that a restore held work again.
func (svc *Service) ReleaseRun(ctx context.Context, by access.Actor, id string) (wasHeld bool, _ error) {
	r, err := svc.hold(ctx, uuid.MustParse(id))
	if errors.Is(err, eventlog.ErrErased) { // since it was listed
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer r.release()
	err = r.change(ctx, func() (next proposal, _ error) {
		if wasHeld = len(r.state.HeldForms()) > 0; wasHeld {
			next.command = run.Release{By: by}
		}
		return next, nil
	})
	return wasHeld, err
}

// CommitAfter applies events that change only links, and mends the summary to match.
func CommitAfter(last eventlog.Commit, s *run.State, events []run.Event) (c eventlog.Commit, err error) {
	c = eventlog.Commit{Stream: last.Stream, Version: last.Version + 1, Time: journal.Now()}
	for _, event := range events {
		data, err := run.Encode(event)
		if err != nil {
			return c, err
		}
		s.Apply(event, c.Time)
		c.Events = append(c.Events, eventlog.Event{Type: run.TypeOf(event), Data: data})
	}
	var sum Summary
	if err := json.Unmarshal(last.Summary, &sum); err != nil {
		return c, err
	}
	sum.plan(s)
	for i, f := range sum.Forms {
		sum.Forms[i].ExpiresAt = listedDeadline(s.Form(f.Pause))
	}
	sum.Outline = nil // it is out of date, and the run's next commit has a new one
	c.Summary, err = json.Marshal(sum)
	return c, err
}

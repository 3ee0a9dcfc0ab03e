package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// A holder holds what a backup brings back. It loads no rule set, since one may need an action that only the server has.
type holder struct {
	*Restoration
	engine *Engine
	// commits hold the links, one run each.
	commits []eventlog.Commit
	err     error
}

// planRun prepares the commit that follows a run's last.
func (h *holder) planRun(s *run.State, last eventlog.Commit) {
	var events []run.Event
	for _, f := range s.OpenForms() {
		h.Links = append(h.Links, RestoredLink{s.ID.String(), s.Ruleset, f.Title, f.ExpiresAt})
		if f.Held == nil {
			events = append(events, &run.FormHeld{Pause: f.Pause, Since: h.BackedUpAt.Truncate(time.Millisecond)})
		}
		if h.Invalidated { // dropping the key is not enough for a server that is given its own
			events = append(events, &run.FormRevoked{Pause: f.Pause, By: access.Operator().Actor, Nonce: rand.Text()[:12]})
		}
	}
	if len(events) > 0 {
		c, err := commitAfter(last, s, events)
		h.commits, h.err = append(h.commits, c), cmp.Or(h.err, err)
	}
}

// commitAfter applies events that change only links, and mends the summary to match.
func commitAfter(last eventlog.Commit, s *run.State, events []run.Event) (c eventlog.Commit, err error) {
	c = eventlog.Commit{Stream: last.Stream, Version: last.Version + 1, Time: journal.Now()}
	for _, event := range events {
		data, err := run.Encode(event)
		if err != nil {
			return c, err
		}
		s.Apply(event, c.Time)
		c.Events = append(c.Events, eventlog.Event{Type: run.TypeOf(event), Data: data})
	}
	var sum summary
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

func (h *holder) holdAll(ctx context.Context, progress eventlog.Progress) error {
	e := h.engine
	err := errors.Join(h.err, e.users().Scan(ctx, "", "", func(_ string, u *storedUser) bool {
		u.Held = true
		h.Users = append(h.Users, u.shown())
		return true
	}), e.tokens().Scan(ctx, "", "", func(_ string, t *storedToken) bool {
		if t.Held = !h.Invalidated; !t.ended() {
			h.Tokens = append(h.Tokens, t.Token)
		}
		return true
	}))
	if err == nil {
		err = together(h.Users, func(u User) error { return h.holdUser(ctx, u.Email) })
	}
	if err == nil {
		err = together(h.Tokens, func(t Token) error { return h.holdToken(ctx, t.ID) })
	}
	done := 0
	for batch := range slices.Chunk(h.commits, maxPageSize) {
		if err == nil {
			err = together(batch, func(c eventlog.Commit) error { return e.journal.Append(ctx, c) })
			done += len(batch)
			progress(int64(done), int64(len(h.commits)))
		}
	}
	return err
}

func (h *holder) holdUser(ctx context.Context, email string) error {
	change := journal.Change{Type: "user.held", By: access.Operator().Actor}
	_, err := h.engine.users().Update(ctx, email, change, func(u *storedUser) (*storedUser, error) {
		if u.Held = true; h.Invalidated {
			u.Stamp = rand.Text()
		}
		return u, nil
	})
	return err
}

func (h *holder) holdToken(ctx context.Context, id string) error {
	change := journal.Change{Type: "token.held", By: access.Operator().Actor}
	if h.Invalidated {
		_, err := h.engine.recordRevocation(ctx, id, change.By)
		return err
	}
	_, err := h.engine.tokens().Update(ctx, id, change, func(t *storedToken) (*storedToken, error) {
		if t.Held = true; t.OAuth != nil {
			t.OAuth.Restored = true
		}
		return t, nil
	})
	return err
}

// together writes for many items at once, so that they share the log's transactions.
func together[T any](items []T, write func(T) error) error {
	var group errgroup.Group
	group.SetLimit(128)
	for _, item := range items {
		group.Go(func() error { return write(item) })
	}
	return group.Wait()
}

package upkeep

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
)

// A holder holds what a backup brings back. It loads no rule set, since one may need an action that only the server has.
type holder struct {
	*Restoration
	journal journal.Journal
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
		c, err := runs.CommitAfter(last, s, events)
		h.commits, h.err = append(h.commits, c), cmp.Or(h.err, err)
	}
}

func (h *holder) holdAll(ctx context.Context, progress eventlog.Progress) error {
	people := identity.New(&host.Host{Journal: h.journal}, nil, "", effect.Action{}) // enough for records
	err := h.err
	if err == nil {
		h.Users, h.Tokens, err = people.HoldEveryone(ctx, h.Invalidated)
	}
	done := 0
	for batch := range slices.Chunk(h.commits, journal.MaxPageSize) {
		if err == nil {
			err = journal.Together(batch, func(c eventlog.Commit) error { return h.journal.Append(ctx, c) })
			done += len(batch)
			progress(int64(done), int64(len(h.commits)))
		}
	}
	return err
}

package runs

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Stuck is no run's status. In a [RunFilter] it picks the runs whose due work the server cannot do.
const Stuck Status = "stuck"

// A RunFilter picks runs. An empty field picks all.
type RunFilter struct {
	Ruleset string
	Status  Status
	journal.Page
}

// A RunSummary is a run in a list.
type RunSummary struct {
	RunID     string    `json:"run_id"`
	Ruleset   string    `json:"ruleset"`
	Status    Status    `json:"status"`
	StartedAt time.Time `json:"started_at"`
	// Stuck is as in [Result], for a run that has work due.
	Stuck string `json:"stuck,omitempty"`
}

// A RunPage is part of a list of runs. The last has no NextCursor.
type RunPage struct {
	Runs       []RunSummary `json:"runs"`
	NextCursor string       `json:"next_cursor,omitempty"`
}

// List lists the runs that p may read, newest first.
func (svc *Service) List(ctx context.Context, p access.Principal, filter RunFilter) (RunPage, error) {
	if filter.Status == Stuck {
		return svc.listStuck(ctx, p, filter)
	}
	if filter.Status != "" && !slices.Contains(Statuses, filter.Status) {
		return RunPage{}, fault.New(fault.Malformed, "the status must be one of %v, or %s", Statuses, Stuck)
	}
	after, limit, err := filter.Parse(RunRankBytes)
	if err != nil {
		return RunPage{}, err
	}
	rows, more, err := svc.Journal.Merge(ctx, journal.Merge{
		View: RunsView, RankBytes: RunRankBytes, Prefixes: [][]byte{[]byte(filter.Ruleset)}, After: after, Descending: true, Limit: limit,
		Admit: func(group []string) bool {
			ruleset, status, token := group[0], Status(group[1]), group[2]
			wanted := (filter.Ruleset == "" || ruleset == filter.Ruleset) && (filter.Status == "" || status == filter.Status)
			return wanted && mayRead(p, ruleset, token)
		},
	})
	page := RunPage{Runs: make([]RunSummary, len(rows))}
	for i, row := range rows {
		page.Runs[i] = RunOfRow(row)
		page.Runs[i].Stuck = wordTrouble(p, svc.scheduler.TroubleOf(journal.RunStreamPrefix+page.Runs[i].RunID))
	}
	if more {
		page.NextCursor = journal.CursorAt(rows[len(rows)-1].Rank)
	}
	return page, err
}

// listStuck goes by the runs' ids, which follow their starts unless they come from keys.
func (svc *Service) listStuck(ctx context.Context, p access.Principal, filter RunFilter) (RunPage, error) {
	after, limit, err := filter.Parse(len(uuid.UUID{}))
	if err != nil {
		return RunPage{}, err
	}
	ids := svc.scheduler.StuckRuns(func(of scheduler.Party) bool {
		return (filter.Ruleset == "" || of.Ruleset == filter.Ruleset) && mayRead(p, of.Ruleset, of.Token)
	})
	ids = slices.DeleteFunc(ids, func(id uuid.UUID) bool { return after != nil && bytes.Compare(id[:], after) >= 0 })
	slices.SortFunc(ids, func(a, b uuid.UUID) int { return bytes.Compare(b[:], a[:]) })
	page := RunPage{Runs: []RunSummary{}}
	if len(ids) > limit {
		ids, page.NextCursor = ids[:limit], journal.CursorAt(ids[limit-1][:])
	}
	for _, id := range ids {
		listed := RunSummary{RunID: id.String(), Stuck: wordTrouble(p, svc.scheduler.TroubleOf(journal.RunStream(id)))}
		if r, err := svc.holdAsIs(ctx, id); err == nil { // if not, its id and its trouble are all that is known
			listed.Ruleset, listed.Status, listed.StartedAt = r.state.Ruleset, Status(r.state.Status), r.state.StartedAt
			r.release()
		}
		page.Runs = append(page.Runs, listed)
	}
	return page, ctx.Err()
}

// RunOfRow reads a row of [RunsView].
func RunOfRow(row journal.Ranked) RunSummary {
	return RunSummary{
		RunID:     uuid.UUID(row.Value).String(),
		Ruleset:   row.Group[0],
		Status:    Status(row.Group[1]),
		StartedAt: TimeAt(row.Value[16:]),
	}
}

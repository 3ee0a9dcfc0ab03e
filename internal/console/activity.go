package console

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

// activityWindow bounds the runs, and the forms, that [Service.Activity] reads.
const activityWindow = 5000

// Activity is what a server has done of late.
type Activity struct {
	// Runs are the latest, newest first. MoreRuns says that there are older ones.
	Runs     []RunActivity
	MoreRuns bool
	// FormsOpenedAt is of the open forms with the nearest deadlines. MoreForms says that there are others.
	FormsOpenedAt []time.Time
	MoreForms     bool
	// Stuck is as in [Census].
	Stuck int
}

// A RunActivity is a run with the answers that it has had.
type RunActivity struct {
	runs.RunSummary
	AnswersByPeople, AnswersByAgents int
	// Waited is how long the run stood paused before the answers of people.
	Waited time.Duration
}

// Activity gives at most 5,000 runs and 5,000 forms, and reads none of their events.
func (svc *Service) Activity(ctx context.Context, p access.Principal) (a Activity, err error) {
	if err := permit.Admin(p, "see the overview"); err != nil {
		return a, err
	}
	be, all := binary.BigEndian, func([]string) bool { return true }
	ended, moreRuns, err := svc.Journal.Merge(ctx, journal.Merge{
		View: runs.RunsView, RankBytes: runs.RunRankBytes, Prefixes: [][]byte{nil}, Admit: all, Descending: true, Limit: activityWindow,
	})
	if err != nil {
		return a, err
	}
	for _, row := range ended {
		r := RunActivity{RunSummary: runs.RunOfRow(row)}
		if len(row.Value) > runs.AnswersOffset {
			v := row.Value[runs.AnswersOffset:]
			r.AnswersByPeople, r.AnswersByAgents = int(be.Uint32(v)), int(be.Uint32(v[4:]))
			r.Waited = time.Duration(be.Uint64(v[8:])) * time.Millisecond
		}
		a.Runs = append(a.Runs, r)
	}
	open, moreForms, err := svc.Journal.Merge(ctx, journal.Merge{
		View: runs.FormsView, RankBytes: runs.FormRankBytes, Prefixes: [][]byte{journal.GroupKey("")}, Admit: all, Limit: activityWindow,
	})
	for _, row := range open {
		a.FormsOpenedAt = append(a.FormsOpenedAt, runs.TimeAt(row.Value))
	}
	a.MoreRuns, a.MoreForms, a.Stuck = moreRuns, moreForms, len(svc.scheduler.StuckRuns(scheduler.AnyParty))
	return a, err
}

package console

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/runs"
)

// CensusStretch is how many rows one read counts, since a long read may hold up writers.
const CensusStretch = 20_000

// A Census counts the work that an engine has yet to finish.
type Census struct {
	// Runs has an entry for each status that is not an end.
	Runs      map[runs.Status]int
	OpenForms int
	// Stuck counts the runs whose due work this engine cannot do.
	Stuck int
	// OutOfService counts the published rule sets that this engine cannot load. Their forms cannot be answered.
	OutOfService int
	// TimerLag is how late the most overdue timer is.
	TimerLag time.Duration
}

// Census reads one row for each unfinished run and open form, and none for the
// runs that have ended. It is no snapshot: a run that moves meanwhile may count twice or not at all.
func (svc *Service) Census(ctx context.Context) (Census, error) {
	c := Census{
		Runs:  map[runs.Status]int{runs.Running: 0, runs.Paused: 0, runs.Waiting: 0},
		Stuck: len(svc.scheduler.StuckRuns(scheduler.AnyParty)),
	}
	for _, entry := range svc.catalog.Latest().Entries {
		if entry.Set == nil && !entry.Deleted {
			c.OutOfService++
		}
	}
	err := svc.countGroups(ctx, runs.RunsView,
		func(group []string) bool { return !runs.Status(group[1]).Ended() },
		func(group []string, n int) { c.Runs[runs.Status(group[1])] += n })
	if err != nil {
		return c, err
	}
	err = svc.countGroups(ctx, runs.FormsView,
		func(group []string) bool { return group[0] == "" }, // each form has one row that names no assignee
		func(_ []string, n int) { c.OpenForms += n })
	if err != nil {
		return c, err
	}
	c.TimerLag, err = svc.scheduler.Lag(ctx)
	return c, err
}

// countGroups counts the rows of a view's wanted groups, which have three parts.
func (svc *Service) countGroups(ctx context.Context, view string, wanted func(group []string) bool, add func(group []string, n int)) error {
	const parts = 3
	for from := []byte{0}; from != nil; {
		err := svc.Journal.View(ctx, view, func(rows eventlog.Cursor) error {
			k, _ := rows.Seek(from)
			for left := CensusStretch; k != nil && left > 0; left-- {
				split := strings.SplitN(string(k), "\x00", parts+1)
				group, prefix := split[:parts], k[:len(k)-len(split[parts])]
				if !wanted(group) {
					k, _ = rows.Seek(slices.Concat(prefix[:len(prefix)-1], []byte{1}))
					continue
				}
				n := 0
				for ; n < left && bytes.HasPrefix(k, prefix); n++ {
					k, _ = rows.Next()
				}
				add(group, n)
				left -= n
			}
			from = bytes.Clone(k)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

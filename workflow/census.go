package workflow

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
)

// censusStretch is how many rows one read counts, since a long read may hold up writers.
const censusStretch = 20_000

// A Census counts the work that an engine has yet to finish.
type Census struct {
	// Runs has an entry for each status that is not an end.
	Runs      map[Status]int
	OpenForms int
	// Stuck counts the runs whose due work this engine cannot do.
	Stuck int
	// TimerLag is how late the most overdue timer is.
	TimerLag time.Duration
}

// Census reads one row for each unfinished run and open form, and none for the
// runs that have ended. It is no snapshot: a run that moves meanwhile may count twice or not at all.
func (e *Engine) Census(ctx context.Context) (Census, error) {
	c := Census{Runs: map[Status]int{Running: 0, Paused: 0, Waiting: 0}, Stuck: len(e.scheduler.stuckRuns(anyParty))}
	err := e.countGroups(ctx, runsView,
		func(group []string) bool { return !Status(group[1]).Ended() },
		func(group []string, n int) { c.Runs[Status(group[1])] += n })
	if err != nil {
		return c, err
	}
	err = e.countGroups(ctx, formsView,
		func(group []string) bool { return group[0] == "" }, // each form has one row that names no assignee
		func(_ []string, n int) { c.OpenForms += n })
	if err != nil {
		return c, err
	}
	err = e.journal.View(ctx, dueView, func(rows eventlog.Cursor) error {
		if k, _ := rows.Seek([]byte{tickLane}); k != nil && k[0] == tickLane {
			_, at := jobOfRow(k)
			c.TimerLag = max(0, time.Since(time.UnixMilli(at)))
		}
		return nil
	})
	return c, err
}

// countGroups counts the rows of a view's wanted groups, which have three parts.
func (e *Engine) countGroups(ctx context.Context, view string, wanted func(group []string) bool, add func(group []string, n int)) error {
	const parts = 3
	for from := []byte{0}; from != nil; {
		err := e.journal.View(ctx, view, func(rows eventlog.Cursor) error {
			k, _ := rows.Seek(from)
			for left := censusStretch; k != nil && left > 0; left-- {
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

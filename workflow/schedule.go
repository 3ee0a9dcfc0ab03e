package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	scheduleKind         = "schedule"
	scheduleStreamPrefix = scheduleKind + "/"
)

// A schedule is the record of one cron trigger in service. Its key is RULESET/DIGEST.
type schedule struct {
	Next time.Time `json:"next"`
	// Revision is the entry's. Storing it makes a writer that read an older catalog lose.
	Revision uint64 `json:"revision"`
}

func (e *Engine) schedules() journal.Records[schedule] {
	return journal.Records[schedule]{Journal: e.journal, Kind: scheduleKind}
}

func scheduleRows(c eventlog.Commit) []eventlog.Row {
	var s schedule
	if json.Unmarshal(c.Summary, &s) != nil {
		return nil
	}
	return append(journal.RecordRows(c), job{stream: c.Stream}.row(s.Next.UnixMilli(), scheduleParty(c.Stream)))
}

func scheduleParty(stream string) party {
	name, _, _ := strings.Cut(strings.TrimPrefix(stream, scheduleStreamPrefix), "/")
	return party{ruleset: name}
}

// crons returns the cron triggers in service, by the keys of their schedules.
// A key outlasts any edit that leaves the times as they are.
func (en *entry) crons() map[string]*ruleset.Trigger {
	if en == nil || en.set == nil || en.disabled {
		return nil
	}
	crons, seen := map[string]*ruleset.Trigger{}, map[string]int{}
	for _, t := range en.set.Triggers {
		if t.Cron != nil {
			times := t.Cron.At + " " + t.Cron.Location.String()
			seen[times]++
			crons[en.set.Name+"/"+digestOf(times, strconv.Itoa(seen[times]))] = t
		}
	}
	return crons
}

// reconcileSchedules advances each schedule that exists or should, as a job of its own.
func (e *Engine) reconcileSchedules(ctx context.Context) error {
	c, err := e.currentCatalog(ctx)
	if err != nil {
		return err
	}
	keys := map[string]*ruleset.Trigger{}
	for _, en := range c.entries {
		maps.Copy(keys, en.crons())
	}
	err = e.schedules().Scan(ctx, "", "", func(key string, _ *schedule) bool {
		keys[key] = nil
		return true
	})
	if err != nil {
		return err
	}
	for key := range keys {
		stream := scheduleStreamPrefix + key
		e.scheduler.changed(stream, scheduleParty(stream), dueNow)
	}
	return nil
}

// advanceSchedule brings a schedule up to the catalog and the clock. Of the times
// that have passed, only the latest starts a run.
func (e *Engine) advanceSchedule(ctx context.Context, key string) error {
	name, _, _ := strings.Cut(key, "/")
	change := journal.Change{Type: "schedule.changed", By: access.Actor{Kind: access.KindTrigger, Name: "cron"}}
	advanced, err := e.schedules().Update(ctx, key, change, func(old *schedule) (*schedule, error) {
		now := time.Now() // before the catalog, so that the trigger was in service at any time that is due
		c, err := e.currentCatalog(ctx)
		if err != nil {
			return nil, err
		}
		en := c.entries[name]
		if en != nil && en.set == nil && !en.deleted && !en.disabled { // it may load on other nodes, whose schedule this is too
			return nil, fmt.Errorf("the rule set %s does not load on this server", name)
		}
		t := en.crons()[key]
		if t == nil {
			return nil, nil
		}
		times, err := timetableOf(t.Cron)
		if err != nil {
			return nil, err
		}
		next := times.after(en.changedAt)
		if old != nil && old.Next.After(en.enabledAt) {
			next = old.Next
		}
		var due time.Time
		for !next.After(now) {
			due, next = next, times.after(next)
		}
		if !due.IsZero() {
			// The run comes first: after a crash between the two commits, its id is derived again.
			// Its now is the due time, so that every node and every try makes the same inputs, and so the same key.
			id := key + "@" + strconv.FormatInt(due.Unix(), 10)
			_, err = e.fire(ctx, en, t, occurrence{source: "cron", values: expr.Values{"now": due.UTC()}, id: id})
		}
		if err != nil && !passing(err) {
			e.Logger().Error("a schedule started no run", "ruleset", name, "due", due, "error", err)
			err = nil
		}
		return &schedule{next, en.revision}, err
	})
	if stream := scheduleStreamPrefix + key; err == nil && advanced != nil {
		e.scheduler.changed(stream, scheduleParty(stream), map[int]int64{0: advanced.Next.UnixMilli()})
	}
	return err
}

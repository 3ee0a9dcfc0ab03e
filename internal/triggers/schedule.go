package triggers

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// What the streams of schedules are named after.
const (
	scheduleKind = "schedule"
	StreamPrefix = scheduleKind + "/"
)

// A schedule is the record of one cron trigger in service. Its key is RULESET/DIGEST.
type schedule struct {
	Next time.Time `json:"next"`
	// Revision is the entry's. Storing it makes a writer that read an older catalog lose.
	Revision uint64 `json:"revision"`
}

func (svc *Service) schedules() journal.Records[schedule] {
	return journal.Records[schedule]{Journal: svc.Journal, Kind: scheduleKind}
}

// Rows derives the views of a schedule's stream.
func Rows(c eventlog.Commit) []eventlog.Row {
	var s schedule
	if json.Unmarshal(c.Summary, &s) != nil {
		return nil
	}
	return append(journal.RecordRows(c), scheduler.Job{Stream: c.Stream}.Row(s.Next.UnixMilli(), scheduleParty(c.Stream)))
}

func scheduleParty(stream string) scheduler.Party {
	name, _, _ := strings.Cut(strings.TrimPrefix(stream, StreamPrefix), "/")
	return scheduler.Party{Ruleset: name}
}

// cronsOf returns the cron triggers in service, by the keys of their schedules.
// A key outlasts any edit that leaves the times as they are.
func cronsOf(en *catalog.Entry) map[string]*ruleset.Trigger {
	if en == nil || en.Set == nil || en.Disabled {
		return nil
	}
	crons, seen := map[string]*ruleset.Trigger{}, map[string]int{}
	for _, t := range en.Set.Triggers {
		if t.Cron != nil {
			times := t.Cron.At + " " + t.Cron.Location.String()
			seen[times]++
			crons[en.Set.Name+"/"+host.DigestOf(times, strconv.Itoa(seen[times]))] = t
		}
	}
	return crons
}

// reconcileSchedules advances each schedule that exists or should, as a job of its own.
func (svc *Service) reconcileSchedules(ctx context.Context) error {
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return err
	}
	keys := map[string]*ruleset.Trigger{}
	for _, en := range c.Entries {
		maps.Copy(keys, cronsOf(en))
	}
	err = svc.schedules().Scan(ctx, "", "", func(key string, _ *schedule) bool {
		keys[key] = nil
		return true
	})
	if err != nil {
		return err
	}
	for key := range keys {
		stream := StreamPrefix + key
		svc.scheduler.Changed(stream, scheduleParty(stream), scheduler.DueNow)
	}
	return nil
}

// advanceSchedule brings a schedule up to the catalog and the clock. Of the times
// that have passed, only the latest starts a run.
func (svc *Service) advanceSchedule(ctx context.Context, key string) error {
	name, _, _ := strings.Cut(key, "/")
	change := journal.Change{Type: "schedule.changed", By: access.Actor{Kind: access.KindTrigger, Name: "cron"}}
	advanced, err := svc.schedules().Update(ctx, key, change, func(old *schedule) (*schedule, error) {
		now := time.Now() // before the catalog, so that the trigger was in service at any time that is due
		c, err := svc.catalog.Current(ctx)
		if err != nil {
			return nil, err
		}
		en := c.Entries[name]
		if en != nil && en.Set == nil && !en.Deleted && !en.Disabled { // it may load on other nodes, whose schedule this is too
			return nil, fmt.Errorf("the rule set %s does not load on this server", name)
		}
		t := cronsOf(en)[key]
		if t == nil {
			return nil, nil
		}
		times, err := timetableOf(t.Cron)
		if err != nil {
			return nil, err
		}
		next := times.after(en.ChangedAt)
		if old != nil && old.Next.After(en.EnabledAt) {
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
			_, err = svc.fire(ctx, en, t, occurrence{source: "cron", values: expr.Values{"now": due.UTC()}, id: id})
		}
		if err != nil && !transient(err) {
			svc.Logger().Error("a schedule started no run", "ruleset", name, "due", due, "error", err)
			err = nil
		}
		return &schedule{next, en.Revision}, err
	})
	if stream := StreamPrefix + key; err == nil && advanced != nil {
		svc.scheduler.Changed(stream, scheduleParty(stream), map[int]int64{0: advanced.Next.UnixMilli()})
	}
	return err
}

// FollowCatalog reconciles the schedules with each catalog.
func (svc *Service) FollowCatalog() {
	for {
		changed := svc.catalog.Changed()
		svc.scheduler.Changed(catalog.Stream, scheduler.Party{}, scheduler.DueNow)
		select {
		case <-changed:
		case <-svc.Open.Done():
			return
		}
	}
}

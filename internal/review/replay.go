package review

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Replay re-evaluates stored runs against a draft, with no side effect: the runs of
// the draft's rule sets and of all that call them, as far as p reaches. The audit trail
// records it. progress may be nil.
func (svc *Service) Replay(ctx context.Context, p access.Principal, files []ruleset.File, progress host.Progress) (ReplayReport, error) {
	if err := permit.Tool(p, "replay"); err != nil {
		return ReplayReport{}, err
	}
	done, err := svc.pacer.DraftTurn(ctx, p)
	if err != nil {
		return ReplayReport{}, err
	}
	defer done()
	d, err := svc.readOwnDraft(ctx, p, files)
	switch {
	case err != nil:
		return ReplayReport{}, err
	case d.problems.Failed():
		return ReplayReport{}, fault.From(d.problems)
	}
	if err := svc.recordReplay(ctx, p, d); err != nil {
		return ReplayReport{}, err
	}
	parts, err := svc.replay(ctx, p, d, p.IsAdmin(), math.MaxInt64, progress)
	if err != nil {
		return ReplayReport{}, err
	}
	return parts.shownTo(p), nil
}

// ReplayKind names the streams that record a use of replay, in one commit each.
const ReplayKind = "replay"

// recordReplay comes before any run is read, since a refusal, or the time that it takes, tells of the runs too.
func (svc *Service) recordReplay(ctx context.Context, p access.Principal, d draft) error {
	var events []catalog.Event
	for _, rs := range d.sets {
		events = append(events, catalog.Event{Kind: "ruleset.replayed", Name: rs.Name, Version: rs.Version, By: p.Actor})
	}
	return svc.recordUse(ctx, events...)
}

func (svc *Service) recordUse(ctx context.Context, events ...catalog.Event) error {
	id, err := uuid.NewV7()
	if err != nil {
		return err
	}
	c := eventlog.Commit{Stream: ReplayKind + "/" + id.String(), Version: 1, Time: journal.Now()}
	for _, event := range events {
		data, _ := json.Marshal(event) // it has only text
		c.Events = append(c.Events, eventlog.Event{Type: event.Kind, Data: data})
	}
	return journal.Retry(func() error { return svc.Journal.Append(ctx, c) }) // the id is new, so there is no rival
}

// readOwnDraft refuses a draft of a rule set outside p's scope.
func (svc *Service) readOwnDraft(ctx context.Context, p access.Principal, files []ruleset.File) (draft, error) {
	d, err := svc.readDraft(ctx, p, files)
	for _, rs := range d.sets {
		if !p.Reaches(rs.Name) {
			return d, fault.New(fault.Forbidden, "%s is not among this token's rule sets", rs.Name)
		}
	}
	return d, err
}

// replay covers what scope reaches. Unless unabridged, the parts hold only exposed values.
// What it has not compared when its patience is up, it counts as skipped.
func (svc *Service) replay(
	ctx context.Context,
	scope access.Principal,
	d draft,
	unabridged bool,
	patience time.Duration,
	progress host.Progress,
) (parts replayParts, _ error) {
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return nil, err
	}
	sets := c.Sets()
	for _, rs := range d.sets {
		sets[rs.Name] = rs
	}
	runs, total := map[string][]uuid.UUID{}, 0
	for name := range sets {
		if scope.Reaches(name) && d.affects(catalog.ClosureOf(sets, name)) {
			if runs[name], err = svc.runsOf(ctx, name); err != nil {
				return nil, err
			}
			total += len(runs[name])
		}
	}
	inTime, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done, listed, tell := 0, 0, progress.Of("replaying runs")
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		part, closure := replayPart{Ruleset: name}, catalog.ClosureOf(sets, name)
		for batch := range slices.Chunk(runs[name], replayBatch) {
			compared, err := svc.compareAll(inTime, batch, closure)
			if err != nil && inTime.Err() != nil && ctx.Err() == nil {
				part.Skipped += len(batch)
			} else if err != nil {
				return nil, err
			}
			for _, r := range compared {
				if !r.erased && part.count(r.Comparison) && listed < maxReplayListed {
					part.list(r.id, r.Comparison, r.old, unabridged)
					listed++
				}
				done++
				tell(int64(done), int64(total))
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// replayBatch is how many runs are compared at once, and so how many are held in memory.
const replayBatch = 256

type comparedRun struct {
	dryrun.Comparison
	id uuid.UUID
	// old is the version that the run had, or nil if that no longer compiles.
	old    *ruleset.RuleSet
	erased bool
}

// compareAll uses every processor, keeps the order of ids, and stops at the first error.
func (svc *Service) compareAll(ctx context.Context, ids []uuid.UUID, draft map[string]*ruleset.RuleSet) ([]comparedRun, error) {
	batch, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	compared := make([]comparedRun, len(ids))
	var taken atomic.Int64
	var all sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		all.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(ids) && batch.Err() == nil; i = int(taken.Add(1)) - 1 {
				compared[i].id = ids[i]
				if err := host.WithoutPanic(func() error { return svc.compare(batch, &compared[i], draft) }); err != nil {
					stop(err)
				}
			}
		})
	}
	all.Wait()
	if ctx.Err() != nil {
		return nil, journal.Refusal(ctx.Err())
	}
	return compared, context.Cause(batch)
}

func (svc *Service) compare(ctx context.Context, r *comparedRun, draft map[string]*ruleset.RuleSet) error {
	recording, err := svc.runs.Recording(ctx, r.id)
	if _, broken := errors.AsType[ruleset.Problems](err); broken {
		r.Unknown = "the run's own version no longer compiles"
		return nil
	}
	if r.erased = recording == nil; err != nil || r.erased {
		return err
	}
	r.old = recording.Ruleset()
	limited, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	r.Comparison, err = recording.Replay(limited, draft, journal.Now())
	if limited.Err() != nil && ctx.Err() == nil {
		return fault.New(fault.TooLarge, "the draft takes more than %v on one stored run", draftTimeout).
			WithHint("Look for a loop that does not end.")
	}
	return err
}

// runsOf lists the runs of a rule set, newest first.
func (svc *Service) runsOf(ctx context.Context, name string) (ids []uuid.UUID, _ error) {
	for filter := (runs.RunFilter{Ruleset: name, Page: journal.Page{Limit: journal.MaxPageSize}}); ; {
		page, err := svc.runs.List(ctx, access.Operator(), filter)
		for _, summary := range page.Runs {
			ids = append(ids, uuid.MustParse(summary.RunID))
		}
		if filter.Cursor = page.NextCursor; err != nil || filter.Cursor == "" {
			return ids, err
		}
	}
}

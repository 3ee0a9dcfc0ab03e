package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A TimelineEntry is an event with what explains it.
type TimelineEntry struct {
	Event
	// Number is 1 for a run's first event.
	Number int
	// Condition is that of the rule that was evaluated. Read holds the values that it or a table read, masked.
	Condition string
	Read      map[string]any
	// Spent is the active time used of Budget, where a rule set stops or ends. Elsewhere both are zero.
	Spent, Budget time.Duration
}

// A FrameContext is the context of one rule set of a run, with its secret fields masked.
type FrameContext struct {
	Ruleset string
	Values  map[string]any
}

// Timeline calls each for a run's events from a number on, until it returns false.
// Its cost follows the number of the last event given, not the run's length.
func (svc *Service) Timeline(ctx context.Context, p access.Principal, runID string, from int, each func(TimelineEntry) bool) error {
	id, err := inspectable(p, runID)
	if err != nil {
		return err
	}
	var read map[string]any // a rule's event also holds its writes, so what it read is taken beforehand
	return svc.retraceWith(ctx, id, func(m turn) {
		if m.number >= from && m.run.unloaded == nil {
			read = m.read()
		}
	}, func(m turn) (bool, error) {
		if m.number < from {
			return true, nil
		}
		stored := m.commit.Events[m.index]
		project := projection(m.run.unabridged)
		if m.run.unloaded != nil { // only its rule sets can tell which values are secret
			project = exposing(nil)
		}
		data, err := project.of(stored)
		if err != nil {
			return false, err
		}
		entry := TimelineEntry{Event: Event{eventID(m.commit, m.index), stored.Type, m.commit.Time, data}, Number: m.number, Read: read}
		if m.run.unloaded == nil {
			m.explain(&entry)
		}
		return each(entry), nil
	})
}

// ContextAt returns the contexts of a run just after one of its events, outermost first.
func (svc *Service) ContextAt(ctx context.Context, p access.Principal, runID string, number int) (contexts []FrameContext, err error) {
	id, err := inspectable(p, runID)
	if err != nil {
		return nil, err
	}
	err = svc.retrace(ctx, id, func(m turn) (bool, error) {
		if m.number == number {
			for _, f := range m.run.state.Frames {
				contexts = append(contexts, FrameContext{f.Ruleset, f.Secrets.Mask(m.run.rulesets[f.Ruleset], f.Context)})
			}
		}
		return m.number < number, nil
	})
	if err == nil && contexts == nil {
		err = fault.New(fault.NotFound, "the run has no event %d", number)
	}
	return contexts, err
}

func inspectable(p access.Principal, runID string) (uuid.UUID, error) {
	if err := permit.Admin(p, "inspect a run"); err != nil {
		return uuid.Nil, err
	}
	id, err := uuid.Parse(strings.TrimSpace(runID))
	if err != nil {
		return id, errNoSuchRun()
	}
	return id, nil
}

// A turn is one event of a run that is being retraced.
type turn struct {
	run           *liveRun
	commit        eventlog.Commit
	index, number int
	event         run.Event
}

// retrace folds a private copy of a run, so it holds up nobody, and calls after once each event is applied.
func (svc *Service) retrace(ctx context.Context, id uuid.UUID, after func(turn) (more bool, _ error)) error {
	return svc.retraceWith(ctx, id, func(turn) {}, func(m turn) (bool, error) {
		if m.run.unloaded != nil {
			return false, m.run.unloaded
		}
		return after(m)
	})
}

// retraceWith loads one commit at a time: most callers stop long before the end. The run may lack its rule sets.
func (svc *Service) retraceWith(ctx context.Context, id uuid.UUID, before func(turn), after func(turn) (bool, error)) error {
	if _, err := svc.Journal.Log.Sync(ctx); err != nil {
		return journal.Refusal(err)
	}
	r := &liveRun{service: svc, id: id, state: &run.State{ID: id}}
	for {
		commits, err := svc.Journal.Log.Load(ctx, journal.RunStream(id), r.version, 1)
		if len(commits) == 0 {
			if err == nil && r.version == 0 {
				return errNoSuchRun()
			}
			return journal.Refusal(err)
		}
		c := commits[0]
		r.version = c.Version
		for i, stored := range c.Events {
			event, err := run.Decode(stored.Type, stored.Data)
			if err != nil {
				return fmt.Errorf("run %s: %w", id, err)
			}
			m := turn{r, c, i, r.tally.events + 1, event}
			before(m)
			r.state.Apply(event, c.Time)
			if r.tally.note(event, c.Time); m.number == 1 {
				if err := r.loadRulesets(ctx); err != nil {
					return err
				}
			}
			if more, err := after(m); err != nil || !more {
				return err
			}
		}
	}
}

// read needs the state before the event.
func (m turn) read() map[string]any {
	var keys []string
	switch e := m.event.(type) {
	case *run.RuleEvaluated:
		keys = e.Read
	case *run.TableHit:
		keys = e.Read
	}
	if len(keys) == 0 {
		return nil
	}
	frames := m.run.state.Frames
	f, read := frames[len(frames)-1], map[string]any{}
	for _, key := range keys {
		read[key] = f.Context[key]
	}
	return f.Secrets.Mask(m.run.rulesets[f.Ruleset], read)
}

func (m turn) explain(entry *TimelineEntry) {
	s := m.run.state
	switch e := m.event.(type) {
	case *run.RuleEvaluated:
		rules := m.run.rulesets[cmp.Or(e.In, s.Ruleset)].Rules
		if i := slices.IndexFunc(rules, func(r *ruleset.Rule) bool { return r.Name == e.Rule }); i >= 0 && rules[i].When != nil {
			entry.Condition = rules[i].When.Source()
		}
	case *run.Returned:
		entry.Spent, entry.Budget = e.Spent, m.run.rulesets[e.In].Timeout
	case *run.Completed:
		entry.Spent, entry.Budget = e.Spent, m.run.outermost().Timeout
	case *run.FormOpened, *run.ReceiveOpened, *run.WaitStarted, *run.Failed, *run.TimedOut:
		entry.Spent, entry.Budget = s.Frames[0].Spent, m.run.outermost().Timeout
	}
}

package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/fault"
)

// work does a job of the due view, if it is still due.
func (e *Engine) work(ctx context.Context, t *task) error {
	j := t.job
	if j.stream == catalogStream {
		return e.reconcileSchedules(ctx)
	}
	if key, ok := strings.CutPrefix(j.stream, scheduleStreamPrefix); ok {
		return e.advanceSchedule(ctx, key)
	}
	id, isRun := runOfStream(j.stream)
	if !isRun {
		return fmt.Errorf("this build has no work for the stream %s", j.stream)
	}
	r, err := e.holdAsIs(ctx, id)
	if err != nil {
		return err
	}
	defer r.release()
	switch {
	case !r.isDue(j.number):
		return nil
	case r.unloaded != nil:
		return r.unloaded
	}
	if p, needed := r.placeFor(ctx, j.number); needed {
		if err := e.scheduler.enter(t, p); err != nil {
			return err
		}
	}
	if j.number > 0 {
		return r.perform(ctx, j.number)
	}
	return r.tick(ctx)
}

func (r *liveRun) isDue(number int) bool {
	if number > 0 {
		intent := r.state.Effect(number)
		return intent != nil && r.state.IsDue(intent, time.Now())
	}
	due, ok := r.state.Due()
	return ok && !due.After(time.Now())
}

// placeFor returns what a job that is due has to wait its turn for, if anything.
func (r *liveRun) placeFor(ctx context.Context, number int) (_ place, needed bool) {
	if number == 0 {
		return r.engine.pacer.waitingRoom(r.party()), r.engine.pacer.crowded(r.party())
	}
	intent := r.state.Effect(number)
	action := r.engine.actions[intent.Action]
	if action.Destination == nil {
		return place{}, false
	}
	call, _, err := r.prepare(ctx, action, intent)
	if err != nil { // which the attempt then reports
		return place{}, false
	}
	name, atOnce := action.Destination(call)
	return place{"action " + action.Name + " " + name, atOnce}, atOnce > 0
}

func (r *liveRun) tick(ctx context.Context) error {
	for _, fork := range slices.Clone(r.state.Forks) {
		linked, err := r.holdBranch(ctx, fork)
		if err == nil {
			linked.release()
		} else if !errors.Is(err, eventlog.ErrErased) { // an erased run did exist
			return err
		}
		if err := r.do(ctx, &run.Linked{Run: fork.Run}); err != nil {
			return err
		}
	}
	return r.do(ctx, run.Tick{})
}

// holdBranch returns the run of a later use of r's link, which it starts unless it exists.
// A linked run never holds the run that it came from, so the two locks cannot deadlock.
func (r *liveRun) holdBranch(ctx context.Context, fork run.Fork) (*liveRun, error) {
	linked, err := r.engine.hold(ctx, fork.Run)
	if err != nil {
		return nil, err
	}
	err = linked.change(ctx, func() (proposal, error) {
		linked.rulesets = r.rulesets
		return proposal{command: r.state.Branch(fork)}, nil
	})
	if err != nil {
		linked.release()
		return nil, err
	}
	return linked, nil
}

// causeOf gives what an operator needs to see of an error, which callers are not shown.
func causeOf(err error) error { return cmp.Or(fault.From(err).Unwrap(), err) }

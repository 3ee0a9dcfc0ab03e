package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/core/run"
)

// work does a job of a run, if it is still due.
func (svc *Service) work(ctx context.Context, t *scheduler.Task) error {
	j := t.Job
	id, _ := journal.RunOfStream(j.Stream) // no run has the zero id
	r, err := svc.holdAsIs(ctx, id)
	if err != nil {
		return err
	}
	defer r.release()
	switch {
	case !r.isDue(j.Number):
		return nil
	case r.unloaded != nil:
		return r.unloaded
	}
	if p, needed := r.placeFor(ctx, j.Number); needed {
		if err := svc.scheduler.Enter(t, p); err != nil {
			return err
		}
	}
	if j.Number > 0 {
		return r.perform(ctx, j.Number)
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
func (r *liveRun) placeFor(ctx context.Context, number int) (_ scheduler.Place, needed bool) {
	if number == 0 {
		return r.service.pacer.WaitingRoom(r.party()), r.service.pacer.Crowded(r.party())
	}
	intent := r.state.Effect(number)
	action := r.service.actions[intent.Action]
	if action.Destination == nil {
		return scheduler.Place{}, false
	}
	call, _, err := r.prepare(ctx, action, intent)
	if err != nil { // which the attempt then reports
		return scheduler.Place{}, false
	}
	name, atOnce := action.Destination(call)
	return scheduler.Place{Name: "action " + action.Name + " " + name, Slots: atOnce}, atOnce > 0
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
	linked, err := r.service.hold(ctx, fork.Run)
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

package workflow

import (
	"context"
	"errors"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// EraseRun removes a run that has ended, with the files that nothing else refers to.
// The relay then deletes its messages. Its id, and so its key, can start no other run.
func (e *Engine) EraseRun(ctx context.Context, p access.Principal, runID string) error {
	if err := needAdmin(p, "erase a run"); err != nil {
		return err
	}
	r, err := e.holdRunAsIs(ctx, p, runID)
	if err != nil {
		return err
	}
	digests, err := r.erase(ctx)
	r.release()
	if err != nil {
		return err
	}
	if _, err := e.collector.sweep(ctx, digests, func(int64, int64) {}); err != nil {
		e.Logger().Warn("an erased run's files stay until the next sweep", "run", r.id, "error", causeOf(err))
	}
	return nil
}

// erase returns the contents that the run referred to.
func (r *liveRun) erase(ctx context.Context) (digests []string, err error) {
	for {
		if err := whyKept(r.state); err != nil {
			return nil, err
		}
		err = r.engine.journal.Replay(ctx, runStream(r.id), 0, func(c eventlog.Commit) (bool, error) {
			digests = append(digests, mentions(c)...)
			return true, nil
		})
		if err == nil {
			err = r.engine.journal.Append(ctx, eventlog.Commit{Stream: runStream(r.id), Version: r.version + 1, Time: journal.Now(), Tombstone: true})
		}
		if !errors.Is(err, eventlog.ErrConflict) {
			r.forget()
			r.changed.fire()
			return digests, err
		}
		if err := r.catchUp(ctx); err != nil {
			return nil, err
		}
	}
}

func whyKept(s *run.State) error {
	switch {
	case !s.Status.Ended():
		return fault.New(fault.Conflict, "the run is %s, and only one that has ended can be erased", s.Status).WithHint("Cancel it first.")
	case len(s.OpenForms()) > 0:
		return fault.New(fault.Conflict, "the run has a link that is still open").WithHint("Cancel the run to close it.")
	case len(s.Effects) > 0 || len(s.Forks) > 0:
		return fault.New(fault.Conflict, "the run still has a message to send or a linked run to start").WithHint("Try again when that is done.")
	}
	return nil
}

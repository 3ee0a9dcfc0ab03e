package runs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// EraseRun removes a run that has ended, with the files that nothing else refers to.
// The relay then deletes its messages. Its id, and so its key, can start no other run.
func (svc *Service) EraseRun(ctx context.Context, p access.Principal, runID string) error {
	if err := permit.Admin(p, "erase a run"); err != nil {
		return err
	}
	r, err := svc.holdRunAsIs(ctx, p, runID)
	if err != nil {
		return err
	}
	digests, err := r.erase(ctx)
	r.release()
	if err != nil {
		return err
	}
	if _, err := svc.collector.Sweep(ctx, digests, func(int64, int64) {}); err != nil {
		svc.Logger().Warn("an erased run's files stay until the next sweep", "run", r.id, "error", host.CauseOf(err))
	}
	return nil
}

// erase returns the contents that the run referred to.
func (r *liveRun) erase(ctx context.Context) (digests []string, err error) {
	for {
		if err := whyKept(r.state); err != nil {
			return nil, err
		}
		err = r.service.Journal.Replay(ctx, journal.RunStream(r.id), 0, func(c eventlog.Commit) (bool, error) {
			digests = append(digests, files.Mentions(c)...)
			return true, nil
		})
		if err == nil {
			err = r.service.Journal.Append(
				ctx,
				eventlog.Commit{Stream: journal.RunStream(r.id), Version: r.version + 1, Time: journal.Now(), Tombstone: true},
			)
		}
		if !errors.Is(err, eventlog.ErrConflict) {
			r.forget()
			r.changed.Fire()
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
		return fault.New(fault.Conflict, "the run still has a message to send or a linked run to start").
			WithHint("Try again when that is done.")
	}
	return nil
}

// An EndedRun had nothing left to happen after its commit at a time, in Unix milliseconds.
type EndedRun struct {
	ID uuid.UUID
	At int64
}

// EraseListed returns [eventlog.ErrConflict] if the run has gone on since. It needs
// none of the run's rule sets, which may no longer compile.
func (svc *Service) EraseListed(ctx context.Context, ended EndedRun) (digests []string, _ error) {
	tombstone := eventlog.Commit{Stream: journal.RunStream(ended.ID), Time: time.Now(), Tombstone: true}
	var last eventlog.Commit
	err := svc.Journal.Replay(ctx, tombstone.Stream, 0, func(c eventlog.Commit) (bool, error) {
		digests, last = append(digests, files.Mentions(c)...), c
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	// A later commit need not have a later time: the clock of its node may be behind.
	var s Summary
	if json.Unmarshal(last.Summary, &s) != nil || !s.Status.Ended() || len(s.Due) > 0 || last.Time.UnixMilli() != ended.At {
		return nil, eventlog.ErrConflict
	}
	tombstone.Version = last.Version + 1
	r := svc.pin(ended.ID)
	r.mu.Lock()
	defer r.release()
	defer r.forget()
	return digests, svc.Journal.Append(ctx, tombstone)
}

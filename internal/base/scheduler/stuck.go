package scheduler

import (
	"errors"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
)

// A run is stuck while the server cannot do its due work, or cannot load its rule sets.
// That is never stored: it is about this server, and each engine finds it out for itself.

// isTrouble reports whether a try at a job failed.
func isTrouble(err error) bool {
	_, waits := errors.AsType[needsPlace](err)
	_, early := errors.AsType[TooEarly](err)
	return err != nil && !waits && !early && !errors.Is(err, eventlog.ErrErased)
}

// report logs a task's trouble, unless its last try had the same.
func (s *Scheduler) report(t *Task, trouble error) {
	if t.trouble == nil || host.FirstLine(host.CauseOf(t.trouble)) != host.FirstLine(host.CauseOf(trouble)) {
		s.Logger().Error("cannot go on with "+t.Stream+"; trying again", "error", host.CauseOf(trouble))
	}
}

// setTrouble marks a task as stuck or, given nil, as sound. The caller holds the lock.
func (s *Scheduler) setTrouble(t *Task, trouble error) {
	if t.trouble == nil && trouble == nil {
		return
	}
	t.trouble = trouble
	delete(s.stuck, t.Stream)
	for _, other := range s.tasks[t.Stream] {
		if other.trouble != nil {
			s.stuck[t.Stream] = other.trouble
		}
	}
}

// TroubleOf says why a stream's work is stuck, or is nil.
func (s *Scheduler) TroubleOf(stream string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stuck[stream]
}

// AnyParty selects every party.
func AnyParty(Party) bool { return true }

// StuckRuns lists the runs of the wanted parties whose work is stuck.
func (s *Scheduler) StuckRuns(wanted func(Party) bool) (ids []uuid.UUID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for stream := range s.stuck {
		if id, isRun := journal.RunOfStream(stream); isRun && wanted(s.tasks[stream][0].Party) {
			ids = append(ids, id)
		}
	}
	return ids
}

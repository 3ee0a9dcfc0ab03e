package workflow

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A run is stuck while the server cannot do its due work, or cannot load its rule sets.
// That is never stored: it is about this server, and each engine finds it out for itself.

// isTrouble reports whether a try at a job failed.
func isTrouble(err error) bool {
	_, waits := errors.AsType[needsPlace](err)
	_, early := errors.AsType[tooEarly](err)
	return err != nil && !waits && !early && !errors.Is(err, eventlog.ErrErased)
}

// report logs a task's trouble, unless its last try had the same.
func (s *scheduler) report(t *task, trouble error) {
	if t.trouble == nil || firstLine(causeOf(t.trouble)) != firstLine(causeOf(trouble)) {
		s.engine.Logger().Error("cannot go on with "+t.stream+"; trying again", "error", causeOf(trouble))
	}
}

// setTrouble marks a task as stuck or, given nil, as sound. The caller holds the lock.
func (s *scheduler) setTrouble(t *task, trouble error) {
	if t.trouble == nil && trouble == nil {
		return
	}
	t.trouble = trouble
	delete(s.stuck, t.stream)
	for _, other := range s.tasks[t.stream] {
		if other.trouble != nil {
			s.stuck[t.stream] = other.trouble
		}
	}
}

func (s *scheduler) troubleOf(stream string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stuck[stream]
}

func anyParty(party) bool { return true }

func (s *scheduler) stuckRuns(wanted func(party) bool) (ids []uuid.UUID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for stream := range s.stuck {
		if id, isRun := runOfStream(stream); isRun && wanted(s.tasks[stream][0].party) {
			ids = append(ids, id)
		}
	}
	return ids
}

// whyStuck is empty for a run that can go on, or was cancelled.
func (r *liveRun) whyStuck(p access.Principal, status Status) string {
	if status == Cancelled {
		return ""
	}
	return wordTrouble(p, cmp.Or(r.unloaded, r.engine.scheduler.troubleOf(runStream(r.id))))
}

// wordTrouble gives only an administrator the cause, which may quote a rule set or name a file.
func wordTrouble(p access.Principal, trouble error) string {
	if trouble == nil {
		return ""
	}
	refusal := fault.From(trouble)
	if cause := refusal.Unwrap(); cause != nil && p.IsAdmin() {
		return refusal.Message + ": " + firstLine(cause)
	}
	return refusal.Message
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// loadRulesets gives a run that has started its rule sets, or else notes why this server cannot.
// It fails only for a cause that may pass.
func (r *liveRun) loadRulesets(ctx context.Context) (err error) {
	if !r.state.Started() || r.rulesets != nil {
		return nil
	}
	r.rulesets, err = r.engine.pinned(ctx, r.state.Origin)
	if r.unloaded = nil; err != nil && fault.From(err).Code == fault.Internal {
		r.unloaded, err = err, nil
	}
	return err
}

// loaded passes on a held run only if it has its rule sets.
func loaded(r *liveRun, err error) (*liveRun, error) {
	if err != nil || r.unloaded == nil {
		return r, err
	}
	defer r.release()
	return nil, r.unloaded
}

package runs

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// holdRun holds a run that p started or that lies in p's scope. Any other looks as if it did not exist.
func (svc *Service) holdRun(ctx context.Context, p access.Principal, runID string) (*liveRun, error) {
	return loaded(svc.holdRunAsIs(ctx, p, runID))
}

// holdRunAsIs is holdRun for those who can do without the run's rule sets.
func (svc *Service) holdRunAsIs(ctx context.Context, p access.Principal, runID string) (*liveRun, error) {
	id, err := uuid.Parse(strings.TrimSpace(runID))
	if err != nil {
		return nil, errNoSuchRun()
	}
	r, err := svc.holdAsIs(ctx, id)
	if err == nil && (!r.state.Started() || !r.startedBy(p) && !p.Reaches(r.state.Ruleset)) {
		r.release()
		return nil, errNoSuchRun()
	}
	return r, err
}

// holdReadable holds a run that p may read. It may lack its rule sets.
func (svc *Service) holdReadable(ctx context.Context, p access.Principal, runID string) (*liveRun, error) {
	r, err := svc.holdRunAsIs(ctx, p, runID)
	if err == nil && !r.readableBy(p) {
		r.release()
		return nil, errNoSuchRun()
	}
	return r, err
}

func errNoSuchRun() error { return fault.New(fault.NotFound, "there is no such run") }

// Run returns a run's result. It first waits, for up to 50 s, until the run has
// ended or has stopped somewhere new.
func (svc *Service) Run(ctx context.Context, p access.Principal, runID string, wait time.Duration) (Result, error) {
	r, err := svc.holdReadable(ctx, p, runID)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	if r.unloaded != nil && len(r.state.Outputs) > 0 { // it must not look as if it had none
		return Result{}, r.unloaded
	}
	status, pause, until := r.state.Status, r.state.Pause, r.state.Until
	result, err := r.settle(ctx, p, wait, func(s *run.State) bool {
		return s.Status.Ended() || stopped(s) && (s.Status != status || s.Pause != pause || !s.Until.Equal(until))
	})
	return r.narrowed(p, result), err
}

// A RunDetail is a result with what lies behind it.
type RunDetail struct {
	Result
	StartedAt time.Time    `json:"started_at"`
	StartedBy access.Actor `json:"started_by"`
	// Context is that of the outermost rule set. Only an administrator sees the keys that it does not expose.
	Context map[string]any   `json:"context"`
	Files   []files.FileInfo `json:"files,omitempty"`
}

// RunDetail returns a run with its starter, context and attachments.
func (svc *Service) RunDetail(ctx context.Context, p access.Principal, runID string) (RunDetail, error) {
	r, err := svc.holdReadable(ctx, p, runID)
	if err != nil {
		return RunDetail{}, err
	}
	defer r.release()
	s, rs := r.state, r.outermost()
	detail := RunDetail{Result: r.narrowed(p, r.result(p)), StartedAt: s.StartedAt, StartedBy: s.StartedBy, Context: map[string]any{}}
	if r.unloaded == nil {
		detail.Context = copyValues(s.Mask(r.rulesets, s.Frames[0].Context))
		maps.DeleteFunc(detail.Context, func(key string, _ any) bool { return !p.IsAdmin() && !slices.Contains(rs.Expose, key) })
	}
	if p.Has(p.Grant.LogFiles, access.Read) {
		for _, file := range s.Attachments {
			detail.Files = append(detail.Files, files.InfoOf(file))
		}
	}
	return detail, nil
}

// Cancel ends a run and closes its links. A token may cancel only the runs that it started.
func (svc *Service) Cancel(ctx context.Context, p access.Principal, runID string) (Result, error) {
	r, err := svc.holdReadable(ctx, p, runID)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	if !p.IsAdmin() && (!r.startedBy(p) || !p.CanUse("cancel_run")) {
		return Result{}, fault.New(fault.Forbidden, "a token can cancel only its own runs, and only with the tool cancel_run")
	}
	if err := r.do(ctx, run.Cancel{By: p.Actor}); err != nil {
		return Result{}, err
	}
	return r.result(p), nil
}

// Retry resumes a run that failed or timed out, at the action where it did, and waits as [Service.Start] does.
func (svc *Service) Retry(ctx context.Context, p access.Principal, runID string) (Result, error) {
	if err := permit.Admin(p, "retry a run"); err != nil {
		return Result{}, err
	}
	r, err := svc.holdRun(ctx, p, runID)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	if err := r.do(ctx, run.Retry{By: p.Actor}); err != nil {
		return Result{}, err
	}
	return r.settle(ctx, p, maxWait, stopped)
}

// Hear is told of each commit of a cluster's log, in order.
func (svc *Service) Hear(c eventlog.Commit) {
	svc.claims.hear(c)
	if id, isRun := journal.RunOfStream(c.Stream); isRun {
		svc.scheduler.Changed(c.Stream, scheduler.Party{}, nil)
		if r := svc.live.inUse(id); r != nil {
			r.heard.Store(c.Version)
			r.changed.Fire()
		}
	}
}

func (r *liveRun) party() scheduler.Party {
	return scheduler.Party{Ruleset: r.state.Ruleset, Token: r.state.StartedBy.ID}
}

// mayRead reports whether p may read a run of a rule set that a token, if any, started.
func mayRead(p access.Principal, ruleset, token string) bool {
	return permit.IsToken(p, token) || p.Reaches(ruleset) && p.Has(p.Grant.Logs, access.Read)
}

func (r *liveRun) startedBy(p access.Principal) bool { return permit.IsToken(p, r.state.StartedBy.ID) }

func (r *liveRun) readableBy(p access.Principal) bool {
	return mayRead(p, r.state.Ruleset, r.state.StartedBy.ID)
}

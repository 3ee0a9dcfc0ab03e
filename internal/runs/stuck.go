package runs

import (
	"cmp"
	"context"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// whyStuck is empty for a run that can go on, or was cancelled.
func (r *liveRun) whyStuck(p access.Principal, status Status) string {
	if status == Cancelled {
		return ""
	}
	return wordTrouble(p, cmp.Or(r.unloaded, r.service.scheduler.TroubleOf(journal.RunStream(r.id))))
}

// wordTrouble gives only an administrator the cause, which may quote a rule set or name a file.
func wordTrouble(p access.Principal, trouble error) string {
	if trouble == nil {
		return ""
	}
	refusal := fault.From(trouble)
	if cause := refusal.Unwrap(); cause != nil && p.IsAdmin() {
		return refusal.Message + ": " + host.FirstLine(cause)
	}
	return refusal.Message
}

// loadRulesets gives a run that has started its rule sets, or else notes why this server cannot.
// It fails only for a cause that may pass.
func (r *liveRun) loadRulesets(ctx context.Context) (err error) {
	if !r.state.Started() || r.rulesets != nil {
		return nil
	}
	r.rulesets, err = r.service.catalog.Pinned(ctx, r.state.Origin)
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

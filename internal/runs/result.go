package runs

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// A Status says where a run stands.
type Status string

// The statuses. The last five are ends.
const (
	Running   = Status(run.StatusRunning)
	Paused    = Status(run.StatusPaused)
	Waiting   = Status(run.StatusWaiting)
	Completed = Status(run.StatusCompleted)
	Failed    = Status(run.StatusFailed)
	Expired   = Status(run.StatusExpired)
	Cancelled = Status(run.StatusCancelled)
	TimedOut  = Status(run.StatusTimedOut)
)

// Statuses lists every status.
var Statuses = []Status{Running, Paused, Waiting, Completed, Failed, Expired, Cancelled, TimedOut}

// Ended reports whether a run has finished.
func (s Status) Ended() bool { return run.Status(s).Ended() }

// maxWait is the longest that a call waits for a run, which is less than most clients wait for a call.
const maxWait = 50 * time.Second

// A Result is a run as one caller may see it.
type Result struct {
	RunID   string         `json:"run_id"`
	Ruleset string         `json:"ruleset"`
	Version string         `json:"version"`
	Status  Status         `json:"status"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Decision is allow or deny, once a rule set with checks has completed.
	Decision string    `json:"decision,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Form is set while the run is paused.
	Form  *FormSummary `json:"form,omitempty"`
	Error *RunError    `json:"error,omitempty"`
	// WaitingUntil is the end of a wait, or the deadline of a receive.
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
	// Held says that a link of the run is on hold since a restore.
	Held bool `json:"held,omitempty"`
	// LinkedFrom is the run whose many-use link started this one.
	LinkedFrom string `json:"linked_from,omitempty"`
	// Stuck says why the server cannot go on with the run. It keeps trying.
	Stuck string `json:"stuck,omitempty"`
	// Warnings tell of the notifications that failed.
	Warnings []string `json:"warnings,omitempty"`
}

// A RunError says why a run failed or timed out, and where.
type RunError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Ruleset string `json:"ruleset,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// result copies what it gives, so it outlasts the lock.
func (r *liveRun) result(p access.Principal) Result {
	s, readable := r.state, r.readableBy(p)
	result := Result{RunID: r.id.String(), Ruleset: s.Ruleset, Version: s.Version, Status: Status(s.Status), WaitingUntil: s.Until}
	result.Held = len(s.HeldForms()) > 0
	if s.LinkedFrom != uuid.Nil {
		result.LinkedFrom = s.LinkedFrom.String()
	}
	switch f := s.Form(s.Pause); {
	case f == nil:
	case f.Machine:
		result.WaitingUntil = f.ExpiresAt
	case p.Kind != access.KindLink && r.unloaded == nil:
		result.Form = new(r.formSummary(p, f))
	}
	if f := s.Failure; f != nil {
		result.Error = &RunError{f.Code, f.Message, f.Ruleset, f.Rule, f.Line}
		if !readable {
			result.Error = &RunError{Code: f.Code, Message: hiddenCause}
		}
	}
	if readable {
		result.Stuck = r.whyStuck(p, result.Status)
	}
	if readable && r.unloaded == nil { // only its rule sets can tell which values are secret
		result.Decision, result.Findings = s.Decision(), r.findings()
		result.Outputs, result.Warnings = copyValues(s.Mask(r.rulesets, s.Outputs)), warningsFor(p, s)
	}
	return result
}

// warningsFor gives their causes only to administrators: the service that refused a notification
// may have quoted the bearer link, in a spelling that no mask would find.
func warningsFor(p access.Principal, s *run.State) []string {
	warnings := slices.Clone(s.Warnings)
	if !p.IsAdmin() {
		for i, warning := range warnings {
			warnings[i], _, _ = strings.Cut(warning, ": ")
		}
	}
	return slices.Compact(warnings)
}

// settle returns the result once the run has settled, or patience has run out.
func (r *liveRun) settle(ctx context.Context, p access.Principal, patience time.Duration, settled func(*run.State) bool) (Result, error) {
	if patience > 0 && !settled(r.state) {
		if err := r.await(ctx, p, min(patience, maxWait), settled); err != nil {
			return Result{}, err
		}
		if _, err := r.service.identity.ValidUntil(ctx, p); err != nil { // it may have been revoked meanwhile
			return Result{}, err
		}
	}
	return r.result(p), nil
}

func stopped(s *run.State) bool { return s.Status != run.StatusRunning }

// hiddenCause stands for the message of an error that could quote a value.
const hiddenCause = "the cause is shown only to administrators and to the token that started the run"

// narrowed cuts the result of another's run down to what a token's events show of it.
func (r *liveRun) narrowed(p access.Principal, result Result) Result {
	if p.IsAdmin() || r.startedBy(p) {
		return result
	}
	maps.DeleteFunc(result.Outputs, func(key string, _ any) bool { return !slices.Contains(r.outermost().Expose, key) })
	for i, f := range result.Findings {
		result.Findings[i] = Finding{Ruleset: f.Ruleset, Rule: f.Rule, Severity: f.Severity, Field: f.Field, Status: f.Status}
	}
	if result.Error != nil && run.QuotesValues(result.Error.Code) {
		result.Error.Message = hiddenCause
	}
	return result
}

package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	ignoreRuleset   = "ignore_issue"
	longestIgnoring = 366 * 24 * time.Hour
)

// ignoreSource is one check that cannot hold, so its gate asks for the risk to be accepted.
const ignoreSource = `name: ignore
inputs:
  issue: {type: object, required: true}
  reason: {type: string, required: true, max: 200}
  asked_by: {type: string, required: true}
  accept_by: {type: list, items: {type: string}}
rules:
  - name: accept_risk
    do:
      - check:
          assert: issue.id == ""
          message: "{{ issue.message }}"
          fix: "{{ asked_by }} asks to ignore this {{ issue.severity }} in {{ issue.project }}, at {{ issue.place }}: {{ reason }}"
          accept: {by: "{{ accept_by }}", for: %s}
      - gate: {expires_in: 7d}
`

// An ignoreRequest ties an issue to the finding of the run that asks to accept its risk.
type ignoreRequest struct {
	Run      uuid.UUID `json:"run"`
	Finding  string    `json:"finding"`
	AcceptBy []string  `json:"accept_by"`
}

func (r *ignoreRequest) finding() run.Finding {
	return run.Finding{FindingInfo: run.FindingInfo{Fingerprint: r.Finding}, AcceptBy: r.AcceptBy}
}

// An IgnoreRequest asks for an issue's risk to be accepted.
type IgnoreRequest struct {
	Reason string `json:"reason"`
	// For is how long an acceptance holds: 90d if empty, and at most 366d.
	For string `json:"for,omitempty"`
}

// IgnoreIssue starts a run that asks one of the project's acceptors, other than p, to accept an
// issue's risk. The issue counts as ignored for as long as that acceptance stands.
func (svc *Service) IgnoreIssue(
	ctx context.Context,
	p access.Principal,
	project, fingerprint string,
	request IgnoreRequest,
) (result runs.Result, err error) {
	if err := permit.Tool(p, "resolve_issue"); err != nil {
		return result, err
	}
	period, err := expr.ParseDuration(cmp.Or(strings.TrimSpace(request.For), "90d"))
	if err != nil || period < time.Minute || period > longestIgnoring {
		return result, fault.From(forms.Errors{"for": "must be a duration from 1m to 366d"})
	}
	err = svc.withProject(ctx, p, project, func(s *projectState) error {
		issue, err := s.issue(fingerprint)
		if err == nil {
			err = svc.mayAskToIgnore(ctx, issue)
		}
		if err != nil {
			return err
		}
		own := ignoring(p, s, issue, period, request.Reason)
		if result, err = svc.runs.StartBuiltIn(ctx, p, own); err != nil {
			return err
		}
		asked, err := svc.requestIn(ctx, own.ID)
		if err != nil {
			return err
		}
		return s.commit(
			ctx,
			&s.project.ProjectSettings,
			projectEvent{kind: ignoreRequested, By: p.Actor, Fingerprints: []string{issue.Fingerprint}, Request: asked},
		)
	})
	return result, err
}

// mayAskToIgnore keeps an issue to one request at a time.
func (svc *Service) mayAskToIgnore(ctx context.Context, tracked *trackedIssue) error {
	switch issue, err := svc.describeIssue(ctx, tracked); {
	case err != nil:
		return err
	case issue.Status == IssueResolved:
		return errResolvedAlready()
	case issue.Status == IssueIgnored:
		return fault.New(fault.Conflict, "the issue is ignored already, until %s", issue.AcceptedUntil.Format(time.RFC3339)).
			WithHint("Ask again after that.")
	case tracked.request == nil:
		return nil
	}
	switch ended, _, err := svc.runs.Inspect(ctx, tracked.request.Run); {
	case ended, errors.Is(err, eventlog.ErrErased):
		return nil
	case err != nil:
		return err
	}
	return fault.New(fault.Conflict, "the run %s already asks to ignore this issue", tracked.request.Run).WithHint("Wait for its answer.")
}

// ignoring is the run that asks to accept an issue's risk.
func ignoring(p access.Principal, s *projectState, issue *trackedIssue, period time.Duration, reason string) runs.BuiltIn {
	name, created := s.project.Name, s.project.CreatedAt.Format(time.RFC3339Nano)
	return runs.BuiltIn{
		Name: ignoreRuleset, Source: fmt.Appendf(nil, ignoreSource, expr.FormatDuration(period)),
		// The id repeats with the attempt, so one that failed to record its run finds it again.
		ID: host.DerivedID(ignoreRuleset, name, issue.Fingerprint, fmt.Sprint(s.stream.Version), permit.Key(p), period.String(), reason),
		Inputs: map[string]any{
			"reason": reason, "asked_by": p.String(), "accept_by": s.project.AcceptBy,
			"issue": map[string]any{
				"id": host.DigestOf(name, created, issue.Fingerprint), "project": name, "rule": issue.Rule, "severity": issue.Severity,
				"message": issue.Message, "place": fmt.Sprintf("%s:%d", issue.Path, issue.Line),
			},
		},
	}
}

func (svc *Service) requestIn(ctx context.Context, id uuid.UUID) (*ignoreRequest, error) {
	_, findings, err := svc.runs.Inspect(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(findings) == 0 {
		return nil, fault.New(fault.Unavailable, "the run %s has not reached its form", id)
	}
	return &ignoreRequest{id, findings[0].Fingerprint, findings[0].AcceptBy}, nil
}

package runs

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/run"
)

// A Finding is a check that did not hold.
type Finding struct {
	Ruleset string `json:"ruleset"`
	Rule    string `json:"rule"`
	// Severity is info, warning or error.
	Severity string `json:"severity"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
	Fix      string `json:"fix,omitempty"`
	// Status is open, acknowledged, accepted or refused.
	Status string `json:"status"`
	// Fingerprint is the same for the same version of the rule and the same judged values.
	// If the run has secret fields, it is the same only within that run.
	Fingerprint string `json:"fingerprint,omitempty"`
	// AnsweredBy gave the status, in the run AnsweredIn if that is another.
	AnsweredBy    string    `json:"answered_by,omitempty"`
	AnsweredIn    string    `json:"answered_in,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	AcceptedUntil time.Time `json:"accepted_until,omitzero"`
}

func (r *liveRun) findings() (findings []Finding) {
	all := r.state.Findings()
	if all == nil {
		return nil
	}
	keyed := r.fingerprintKeyer()
	for _, f := range all {
		shown := Finding{
			Ruleset:     f.Ruleset,
			Rule:        f.Rule,
			Severity:    f.Severity,
			Field:       f.Field,
			Message:     f.Message,
			Fix:         f.Fix,
			Status:      f.Status,
			Fingerprint: keyed(f.Fingerprint),
		}
		if a := f.Acceptance; a != nil {
			shown.AnsweredBy, shown.AnsweredIn, shown.Reason, shown.AcceptedUntil = a.By, a.Run, a.Reason, a.Until
		}
		findings = append(findings, shown)
	}
	return findings
}

// acceptancesView holds a fingerprint, then the run in which the risk was accepted.
const acceptancesView = "acceptances"

// A standingAcceptance is part of its run's summary.
type standingAcceptance struct {
	Fingerprint string `json:"k"`
	By          string `json:"b"`
	Until       int64  `json:"u"`
}

func standingIn(s *run.State) (standing []standingAcceptance) {
	for _, g := range s.Granted {
		standing = append(standing, standingAcceptance{g.Fingerprint, g.By, g.Until.UnixMilli()})
	}
	return standing
}

func (a standingAcceptance) row(id uuid.UUID) eventlog.Row {
	value, _ := json.Marshal(a) // it has only text and a number
	return eventlog.Row{View: acceptancesView, Key: append([]byte(a.Fingerprint), id[:]...), Value: value}
}

// Acceptance finds one that still stands for a finding, given by anyone but notBy.
func (svc *Service) Acceptance(ctx context.Context, f run.Finding, notBy string) (*run.Acceptance, error) {
	found, err := svc.acceptanceOf(ctx, []byte(f.Fingerprint), notBy)
	if found != nil || err != nil || !catalog.ShownName.MatchString(f.Judged) {
		return found, err
	}
	// In format 1, the reports of the action scan held plain fingerprints.
	return svc.acceptanceOf(ctx, []byte(run.FingerprintOf(svc.catalog.IssueNames().StoredIn(f.Judged))), notBy)
}

func (svc *Service) acceptanceOf(ctx context.Context, risk []byte, notBy string) (found *run.Acceptance, err error) {
	err = svc.Journal.View(ctx, acceptancesView, func(rows eventlog.Cursor) error {
		for k, v := rows.Seek(risk); found == nil && bytes.HasPrefix(k, risk); k, v = rows.Next() {
			var a standingAcceptance
			if err := json.Unmarshal(v, &a); err != nil {
				return err
			}
			if until := time.UnixMilli(a.Until).UTC(); a.By != notBy && journal.Now().Before(until) {
				found = &run.Acceptance{By: a.By, Until: until, Run: uuid.UUID(k[len(risk):]).String()}
			}
		}
		return nil
	})
	return found, err
}

package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/access"
)

// A proposal's replay report is made when it is first read by someone who may replay. Made with
// the proposal, it would tell its author of stored runs by how long that took, or by failing.

// reportPatience bounds how long a draft can keep its reviewer waiting.
const reportPatience = 20 * time.Second

// reports name, by proposal, the stream that holds its report.
func (svc *Service) reports() journal.Records[string] {
	return journal.Records[string]{Journal: svc.Journal, Kind: "report"}
}

// reportOf is nil if the proposal was decided, or its draft broke, before anyone asked.
func (svc *Service) reportOf(ctx context.Context, p access.Principal, s ProposalSummary, r review) (*ReplayReport, error) {
	if !p.IsAdmin() {
		if err := svc.recordUse(ctx, catalog.Event{Kind: "proposal.replayed", Proposal: s.ID, By: p.Actor}); err != nil {
			return nil, err
		}
	}
	parts := r.Replay
	if parts == nil {
		stream, err := svc.reports().Get(ctx, s.ID)
		if err == nil && stream == nil && s.DecidedAt.IsZero() {
			stream, err = svc.makeReport(ctx, p, s.ID, r)
		}
		if err != nil || stream == nil {
			return nil, err
		}
		if err := svc.loadBulk(ctx, *stream, &parts); err != nil {
			return nil, err
		}
	}
	report := parts.shownTo(p)
	if err := svc.fillValues(ctx, &report); err != nil {
		return nil, err
	}
	return &report, nil
}

// makeReport covers every caller, also those beyond the author's scope: the administrator must hear of them.
func (svc *Service) makeReport(ctx context.Context, p access.Principal, id string, r review) (stream *string, _ error) {
	d, err := svc.readDraft(ctx, access.Operator(), r.Files)
	if err != nil || d.problems.Failed() {
		return nil, err
	}
	parts, err := svc.replay(ctx, access.Operator(), d, false, reportPatience, nil)
	if err != nil {
		return nil, err
	}
	parts.blankValues()
	own := reviewStream(id) + "/" + rand.Text()
	if err := svc.storeBulk(ctx, own, parts); err != nil {
		return nil, err
	}
	return svc.reports().Update(ctx, id, journal.Change{Type: "report.made", By: p.Actor}, func(first *string) (*string, error) {
		return cmp.Or(first, &own), nil
	})
}

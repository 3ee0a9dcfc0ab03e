package review

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxRationaleBytes = 16 << 10

// A ProposalRequest asks an administrator to publish a draft.
type ProposalRequest struct {
	Files     []ruleset.File
	Rationale string
	// SourceRefs name what the draft rests on, such as a policy or a ticket.
	SourceRefs []string
}

// Propose checks and tests a draft, and stores it with the results. It publishes nothing, and
// reads no run unless p may replay.
func (svc *Service) Propose(ctx context.Context, p access.Principal, request ProposalRequest) (Proposal, error) {
	switch err := permit.Tool(p, "propose_ruleset"); {
	case err != nil:
		return Proposal{}, err
	case strings.TrimSpace(request.Rationale) == "":
		return Proposal{}, fault.From(forms.Errors{"rationale": "is required"})
	case len(request.Rationale)+len(strings.Join(request.SourceRefs, " ")) > maxRationaleBytes:
		return Proposal{}, fault.New(fault.TooLarge, "the rationale and source_refs have at most %d KiB together", maxRationaleBytes>>10)
	}
	done, err := svc.pacer.DraftTurn(ctx, p)
	if err != nil {
		return Proposal{}, err
	}
	defer done()
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return Proposal{}, err
	}
	d, err := svc.readOwnDraft(ctx, p, request.Files)
	if err != nil {
		return Proposal{}, err
	}
	random := make([]byte, 4)
	rand.Read(random)
	s := ProposalSummary{
		Status:     catalog.ProposalPending,
		Rationale:  request.Rationale,
		SourceRefs: request.SourceRefs,
		Rulesets:   []ProposedRuleset{},
		By:         p.Actor,
		CreatedAt:  journal.Now(),
	}
	s.ID = proposalID(s.CreatedAt, random)
	r := review{Files: request.Files, Problems: d.problems}
	bases := c.Sets()
	for _, rs := range d.sets {
		s.Rulesets = append(s.Rulesets, ProposedRuleset{rs.Name, c.VersionOf(rs.Name), rs.Version})
		r.Diff += catalog.DiffOf(bases[rs.Name], rs)
	}
	s.Notices = noticesOf(c, d)
	if !d.problems.Failed() {
		r.Problems, r.Tests = append(r.Problems, d.brokenCallers(ctx, p)...), d.test(ctx, d.sets)
	}
	if d.problems.Failed() || slices.ContainsFunc(r.Tests, dryrun.TestResult.Failed) {
		s.Status = catalog.ProposalInvalid
	}
	if err := svc.storeBulk(ctx, reviewStream(s.ID), r); err != nil {
		return Proposal{}, err
	}
	if err := svc.proposals().Put(ctx, s.ID, journal.Change{Type: "proposal.made", By: p.Actor}, s); err != nil {
		return Proposal{}, err
	}
	return svc.showProposal(ctx, p, s, r)
}

// AcceptProposal publishes exactly the files of a pending proposal. It refuses if a
// base version has moved, or if the checks or tests no longer pass.
func (svc *Service) AcceptProposal(ctx context.Context, p access.Principal, id string) (ProposalSummary, error) {
	return svc.decide(ctx, p, id, func(c *catalog.Snapshot, s ProposalSummary, r review) ([]catalog.Event, error) {
		if s.Status != catalog.ProposalPending {
			return nil, fault.New(fault.Conflict, "the proposal is %s, and only a pending one can be accepted", s.Status)
		}
		if name := movedBase(c, s); name != "" {
			return nil, fault.New(fault.Conflict, "%s has changed since the proposal was made", name).
				WithHint("Ask for a new proposal on the current version.")
		}
		d, err := svc.readDraft(ctx, p, r.Files)
		if err != nil {
			return nil, err
		}
		if d.problems.Failed() {
			return nil, fault.From(d.problems)
		}
		tests := d.test(ctx, d.sets)
		if i := slices.IndexFunc(tests, dryrun.TestResult.Failed); i >= 0 {
			return nil, fault.New(
				fault.Conflict,
				"the test %q of %s no longer passes: %s",
				tests[i].Name,
				tests[i].Ruleset,
				tests[i].Failures[0],
			)
		}
		events, err := svc.catalog.Stage(ctx, c, p, d.sets, &catalog.Published{})
		return append(events, catalog.Event{Kind: catalog.AcceptedEvent, Proposal: s.ID, By: p.Actor}), err
	})
}

// RejectProposal closes a proposal. The reason, which may be empty, is shown to its author.
func (svc *Service) RejectProposal(ctx context.Context, p access.Principal, id, reason string) (ProposalSummary, error) {
	const maxReasonBytes = 2 << 10
	return svc.decide(ctx, p, id, func(_ *catalog.Snapshot, s ProposalSummary, _ review) ([]catalog.Event, error) {
		switch {
		case !s.DecidedAt.IsZero():
			return nil, fault.New(fault.Conflict, "the proposal was already %s", s.Status)
		case len(reason) > maxReasonBytes:
			return nil, fault.New(fault.TooLarge, "a reason has at most %d KiB", maxReasonBytes>>10)
		}
		return []catalog.Event{{Kind: catalog.RejectedEvent, Proposal: s.ID, By: p.Actor, Reason: reason}}, nil
	})
}

func (svc *Service) decide(
	ctx context.Context,
	p access.Principal,
	id string,
	decide func(*catalog.Snapshot, ProposalSummary, review) ([]catalog.Event, error),
) (ProposalSummary, error) {
	if err := permit.Admin(p, "accept or reject a proposal"); err != nil {
		return ProposalSummary{}, err
	}
	s, r, err := svc.proposal(ctx, p, id)
	if err != nil {
		return s, err
	}
	err = svc.catalog.Change(ctx, func(c *catalog.Snapshot) ([]catalog.Event, error) {
		s, _ = asOfNow(c, p, s)
		return decide(c, s, r)
	})
	if err != nil {
		return ProposalSummary{}, err
	}
	s, _ = asOfNow(svc.catalog.Latest(), p, s)
	return s, nil
}

package workflow

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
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
func (e *Engine) Propose(ctx context.Context, p access.Principal, request ProposalRequest) (Proposal, error) {
	switch err := needTool(p, "propose_ruleset"); {
	case err != nil:
		return Proposal{}, err
	case strings.TrimSpace(request.Rationale) == "":
		return Proposal{}, fault.From(forms.Errors{"rationale": "is required"})
	case len(request.Rationale)+len(strings.Join(request.SourceRefs, " ")) > maxRationaleBytes:
		return Proposal{}, fault.New(fault.TooLarge, "the rationale and source_refs have at most %d KiB together", maxRationaleBytes>>10)
	}
	done, err := e.pacer.draftTurn(ctx, p)
	if err != nil {
		return Proposal{}, err
	}
	defer done()
	c, err := e.currentCatalog(ctx)
	if err != nil {
		return Proposal{}, err
	}
	d, err := e.readOwnDraft(ctx, p, request.Files)
	if err != nil {
		return Proposal{}, err
	}
	random := make([]byte, 4)
	rand.Read(random)
	s := ProposalSummary{Status: ProposalPending, Rationale: request.Rationale, SourceRefs: request.SourceRefs, Rulesets: []ProposedRuleset{}, By: p.Actor, CreatedAt: journal.Now()}
	s.ID = proposalID(s.CreatedAt, random)
	r := review{Files: request.Files, Problems: d.problems}
	bases := c.sets()
	for _, rs := range d.sets {
		s.Rulesets = append(s.Rulesets, ProposedRuleset{rs.Name, c.versionOf(rs.Name), rs.Version})
		r.Diff += diffOf(bases[rs.Name], rs)
	}
	s.Notices = c.noticesOf(d)
	if !d.problems.Failed() {
		r.Problems, r.Tests = append(r.Problems, d.brokenCallers(ctx, p)...), d.test(ctx, d.sets)
	}
	if d.problems.Failed() || slices.ContainsFunc(r.Tests, dryrun.TestResult.Failed) {
		s.Status = ProposalInvalid
	}
	if err := e.storeBulk(ctx, reviewStream(s.ID), r); err != nil {
		return Proposal{}, err
	}
	if err := e.proposals().Put(ctx, s.ID, journal.Change{Type: "proposal.made", By: p.Actor}, s); err != nil {
		return Proposal{}, err
	}
	return e.showProposal(ctx, p, s, r)
}

// The types of the catalog's events about proposals.
const (
	proposalAccepted = "proposal.accepted"
	proposalRejected = "proposal.rejected"
)

func isDecision(eventType string) bool {
	return eventType == proposalAccepted || eventType == proposalRejected
}

type decision struct {
	status ProposalStatus
	by     access.Actor
	at     time.Time
	reason string
}

// AcceptProposal publishes exactly the files of a pending proposal. It refuses if a
// base version has moved, or if the checks or tests no longer pass.
func (e *Engine) AcceptProposal(ctx context.Context, p access.Principal, id string) (ProposalSummary, error) {
	return e.decide(ctx, p, id, func(c *catalog, s ProposalSummary, r review) ([]catalogEvent, error) {
		if s.Status != ProposalPending {
			return nil, fault.New(fault.Conflict, "the proposal is %s, and only a pending one can be accepted", s.Status)
		}
		if name := c.movedBase(s); name != "" {
			return nil, fault.New(fault.Conflict, "%s has changed since the proposal was made", name).WithHint("Ask for a new proposal on the current version.")
		}
		d, err := e.readDraft(ctx, p, r.Files)
		if err != nil {
			return nil, err
		}
		if d.problems.Failed() {
			return nil, fault.From(d.problems)
		}
		tests := d.test(ctx, d.sets)
		if i := slices.IndexFunc(tests, dryrun.TestResult.Failed); i >= 0 {
			return nil, fault.New(fault.Conflict, "the test %q of %s no longer passes: %s", tests[i].Name, tests[i].Ruleset, tests[i].Failures[0])
		}
		events, err := e.stage(ctx, c, p, d.sets, &Published{})
		return append(events, catalogEvent{kind: proposalAccepted, Proposal: s.ID, By: p.Actor}), err
	})
}

// RejectProposal closes a proposal. The reason, which may be empty, is shown to its author.
func (e *Engine) RejectProposal(ctx context.Context, p access.Principal, id, reason string) (ProposalSummary, error) {
	const maxReasonBytes = 2 << 10
	return e.decide(ctx, p, id, func(_ *catalog, s ProposalSummary, _ review) ([]catalogEvent, error) {
		switch {
		case !s.DecidedAt.IsZero():
			return nil, fault.New(fault.Conflict, "the proposal was already %s", s.Status)
		case len(reason) > maxReasonBytes:
			return nil, fault.New(fault.TooLarge, "a reason has at most %d KiB", maxReasonBytes>>10)
		}
		return []catalogEvent{{kind: proposalRejected, Proposal: s.ID, By: p.Actor, Reason: reason}}, nil
	})
}

func (e *Engine) decide(ctx context.Context, p access.Principal, id string, decide func(*catalog, ProposalSummary, review) ([]catalogEvent, error)) (ProposalSummary, error) {
	if err := needAdmin(p, "accept or reject a proposal"); err != nil {
		return ProposalSummary{}, err
	}
	s, r, err := e.proposal(ctx, p, id)
	if err != nil {
		return s, err
	}
	err = e.changeCatalog(ctx, func(c *catalog) ([]catalogEvent, error) {
		s, _ = c.current(p, s)
		return decide(c, s, r)
	})
	if err != nil {
		return ProposalSummary{}, err
	}
	s, _ = e.catalog.latest.Load().current(p, s)
	return s, nil
}

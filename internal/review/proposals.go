package review

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A ProposalSummary is a proposal in a list.
type ProposalSummary struct {
	ID     string                 `json:"id"`
	Status catalog.ProposalStatus `json:"status"`
	// Notices say what changes in who may start or answer, and what the draft newly reaches, such as a host.
	Notices    []string          `json:"notices,omitempty"`
	Rationale  string            `json:"rationale"`
	SourceRefs []string          `json:"source_refs,omitempty"`
	Rulesets   []ProposedRuleset `json:"rulesets"`
	By         access.Actor      `json:"by"`
	CreatedAt  time.Time         `json:"created_at"`
	// Outdated means that a pending proposal's base has moved, so it cannot be accepted.
	Outdated bool `json:"outdated,omitempty"`

	DecidedBy access.Actor `json:"decided_by,omitzero"`
	DecidedAt time.Time    `json:"decided_at,omitzero"`
	Reason    string       `json:"reason,omitempty"`
}

// A ProposedRuleset has no Base if it is new.
type ProposedRuleset struct {
	Name    string `json:"name"`
	Base    string `json:"base,omitempty"`
	Version string `json:"version"`
}

// A Proposal is an immutable draft, with all that was found out about it.
type Proposal struct {
	ProposalSummary
	Problems ruleset.Problems    `json:"problems,omitempty"`
	Tests    []dryrun.TestResult `json:"tests,omitempty"`
	// Diff is a unified diff against the base versions.
	Diff string `json:"diff,omitempty"`
	// Replay is for administrators and tokens with the tool replay. It holds only exposed values,
	// and none of a run that has been erased.
	Replay *ReplayReport        `json:"replay,omitempty"`
	Files  []catalog.SourceFile `json:"files"`
}

// A ProposalPage is part of a list of proposals. The last has no NextCursor.
type ProposalPage struct {
	Proposals  []ProposalSummary `json:"proposals"`
	NextCursor string            `json:"next_cursor,omitempty"`
}

// A review is the bulk of a proposal. It has a stream of its own, since it may fill several commits.
type review struct {
	Files    []ruleset.File      `json:"files"`
	Problems ruleset.Problems    `json:"problems,omitempty"`
	Tests    []dryrun.TestResult `json:"tests,omitempty"`
	Diff     string              `json:"diff,omitempty"`
	// Replay is set only in format 1, which made the report with the proposal.
	Replay replayParts `json:"replay,omitempty"`
}

func reviewStream(id string) string { return "review/" + id }

// storeBulk writes a document of any size to a stream whose name is new.
func (svc *Service) storeBulk(ctx context.Context, stream string, doc any) error {
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	c := eventlog.Commit{Stream: stream, Time: journal.Now()}
	for chunk := range slices.Chunk(data, eventlog.MaxCommitBytes-1024) {
		c.Version, c.Events = c.Version+1, []eventlog.Event{{Type: "review.stored", Data: chunk}}
		if err := journal.Retry(func() error { return svc.Journal.Append(ctx, c) }); err != nil { // there is no rival
			return err
		}
	}
	return nil
}

func (svc *Service) loadBulk(ctx context.Context, stream string, doc any) error {
	var data bytes.Buffer
	err := svc.Journal.Replay(ctx, stream, 0, func(c eventlog.Commit) (bool, error) {
		data.Write(c.Events[0].Data)
		return true, nil
	})
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(&data)
	decoder.UseNumber()
	return decoder.Decode(doc)
}

// proposals never change: their decisions are in the catalog, so that accepting and publishing are one commit.
func (svc *Service) proposals() journal.Records[ProposalSummary] {
	return journal.Records[ProposalSummary]{Journal: svc.Journal, Kind: "proposal"}
}

// proposalID sorts the newest first.
func proposalID(at time.Time, random []byte) string {
	return hex.EncodeToString(append(binary.BigEndian.AppendUint64(nil, ^uint64(at.UnixMilli()))[2:], random...))
}

// asOfNow returns a stored proposal as it stands now, and whether p may see it.
func asOfNow(c *catalog.Snapshot, p access.Principal, s ProposalSummary) (ProposalSummary, bool) {
	if decision, decided := c.Decisions[s.ID]; decided {
		s.Status, s.DecidedBy, s.DecidedAt, s.Reason = decision.Status, decision.By, decision.At, decision.Reason
	}
	s.Outdated = s.Status == catalog.ProposalPending && movedBase(c, s) != ""
	inScope := len(s.Rulesets) > 0 && !slices.ContainsFunc(s.Rulesets, func(rs ProposedRuleset) bool { return !p.Reaches(rs.Name) })
	// Another's invalid draft may hold files that name no rule set, and so belong to no scope.
	return s, p.IsAdmin() || permit.IsToken(p, s.By.ID) || inScope && s.Status != catalog.ProposalInvalid
}

// movedBase names a rule set whose current version is not the proposal's base, or is empty.
func movedBase(c *catalog.Snapshot, s ProposalSummary) string {
	for _, rs := range s.Rulesets {
		if c.VersionOf(rs.Name) != rs.Base {
			return rs.Name
		}
	}
	return ""
}

// Proposals lists proposals, newest first. An empty status means any.
func (svc *Service) Proposals(
	ctx context.Context,
	p access.Principal,
	status catalog.ProposalStatus,
	page journal.Page,
) (result ProposalPage, err error) {
	if err := permit.Tool(p, "list_proposals"); err != nil {
		return result, err
	}
	if !slices.Contains(
		[]catalog.ProposalStatus{"", catalog.ProposalPending, catalog.ProposalInvalid, catalog.ProposalAccepted, catalog.ProposalRejected},
		status,
	) {
		return result, fault.New(fault.Malformed, "the status must be pending, invalid, accepted or rejected")
	}
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return result, err
	}
	result.Proposals, result.NextCursor, err = journal.PageOf(
		ctx,
		svc.proposals(),
		"",
		page,
		func(stored *ProposalSummary) (ProposalSummary, bool) {
			s, visible := asOfNow(c, p, *stored)
			return s, visible && (status == "" || s.Status == status)
		},
	)
	return result, err
}

// Proposal returns a proposal with its check and test results, diff and replay report.
func (svc *Service) Proposal(ctx context.Context, p access.Principal, id string) (Proposal, error) {
	if err := permit.Tool(p, "get_proposal"); err != nil {
		return Proposal{}, err
	}
	s, r, err := svc.proposal(ctx, p, id)
	if err != nil {
		return Proposal{}, err
	}
	if s.Status == catalog.ProposalPending && !s.Outdated { // what it calls, or is called by, may have changed since
		d, err := svc.readDraft(ctx, access.Operator(), r.Files)
		if err != nil {
			return Proposal{}, err
		}
		if !d.problems.Failed() {
			s.Notices = noticesOf(svc.catalog.Latest(), d)
		}
	}
	return svc.showProposal(ctx, p, s, r)
}

func (svc *Service) proposal(ctx context.Context, p access.Principal, id string) (s ProposalSummary, r review, err error) {
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return s, r, err
	}
	stored, err := svc.proposals().Get(ctx, strings.ToLower(strings.TrimSpace(id)))
	if err != nil {
		return s, r, err
	}
	visible := false
	if stored != nil {
		s, visible = asOfNow(c, p, *stored)
	}
	if !visible {
		return ProposalSummary{}, r, fault.New(fault.NotFound, "there is no such proposal")
	}
	err = svc.loadBulk(ctx, reviewStream(s.ID), &r)
	return s, r, err
}

func (svc *Service) showProposal(ctx context.Context, p access.Principal, s ProposalSummary, r review) (Proposal, error) {
	proposal := Proposal{ProposalSummary: s, Problems: r.Problems, Tests: r.Tests, Diff: r.Diff, Files: catalog.SourceFiles(r.Files)}
	if !p.IsAdmin() && !permit.IsToken(p, s.By.ID) { // warnings about callers follow the author's scope, not the reader's
		proposal.Problems = slices.DeleteFunc(proposal.Problems, func(problem ruleset.Problem) bool {
			return problem.Warning && !slices.ContainsFunc(r.Files, func(f ruleset.File) bool { return f.Path == problem.File })
		})
	}
	if proposal.Problems.Failed() || !p.CanUse("replay") {
		return proposal, nil
	}
	var err error
	proposal.Replay, err = svc.reportOf(ctx, p, s, r)
	return proposal, err
}

package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/review"
)

const proposalInstructions = `To change a rule set, draft, check and propose:
1. Read the topic language with read_docs, and the current source with get_ruleset.
2. Edit the whole text, and its tests with it. Call check_ruleset until it reports no problem; evaluate_ruleset tries single cases.
3. Call propose_ruleset with the files and a rationale. Its reviewer sees which stored runs it would have changed. ` +
	`If you have the tool replay, so do you: make sure that they are the ones you meant.
4. Only an administrator can accept. Give your user the proposal's id and notices; get_proposal shows the decision.`

var _ = register(&tool{
	name: "propose_ruleset", title: "Propose a change", needsServer: true,
	description: "Stores a draft for an administrator to accept or reject, and publishes nothing. " +
		"Returns its problems, test results, notices and diff. Call check_ruleset first: a proposal cannot be edited.",
	params: forms.Fields{
		sourceParam, filesParam,
		{Name: "rationale", Type: forms.Text, Required: true, Description: "What changes and why, for the person who decides."},
		{
			Name: "source_refs", Type: forms.List, Items: &forms.Field{Type: forms.String},
			Description: "What the change rests on, such as a policy or a ticket.",
		},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		files, err := c.draft(true)
		if err != nil {
			return nil, err
		}
		request := review.ProposalRequest{Files: files, Rationale: c.args.text("rationale")}
		for _, ref := range c.args.list("source_refs") {
			request.SourceRefs = append(request.SourceRefs, expr.Text(ref))
		}
		proposal, err := c.engine.Review.Propose(ctx, c.p, request)
		if err != nil {
			return nil, err
		}
		return answerText(proposal, narrateProposal(proposal)), nil
	},
})

var _ = register(&tool{
	name: "list_proposals", title: "List proposals", readOnly: true, needsServer: true,
	description: "Lists proposals, newest first, with their status and rationale.",
	params: forms.Fields{
		{
			Name: "status", Type: forms.String, Options: []any{"pending", "invalid", "accepted", "rejected"},
			Description: "Only those with this status.",
		},
		cursorParam, limitParam,
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Review.Proposals(ctx, c.p, catalog.ProposalStatus(c.args.text("status")), c.args.page())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Proposals), "proposal", page.NextCursor), nil
	},
})

var _ = register(&tool{
	name: "get_proposal", title: "Get a proposal", readOnly: true, needsServer: true,
	description: "Returns a proposal with its decision, problems, test results, diff and files and, if you have the tool replay, " +
		"its replay report.",
	params: forms.Fields{{Name: "id", Type: forms.String, Required: true, Description: "The proposal's id."}},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		proposal, err := c.engine.Review.Proposal(ctx, c.p, c.args.text("id"))
		if err != nil {
			return nil, err
		}
		return answerText(proposal, narrateProposal(proposal)), nil
	},
})

var _ = register(&tool{
	name: "replay", title: "Replay stored runs", readOnly: true,
	description: "Re-evaluates stored runs against a draft, and tells which would have gone differently. " +
		"It publishes and sends nothing. Each use is audited.",
	params: forms.Fields{sourceParam, filesParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		files, err := c.draft(true)
		if err != nil {
			return nil, err
		}
		report, err := c.engine.Review.Replay(ctx, c.p, files, nil)
		if err != nil {
			return nil, err
		}
		return answerText(report, narrateReplay(report)), nil
	},
})

// narrateReplay stays short where the structured result may list thousands of runs.
func narrateReplay(r review.ReplayReport) string {
	const most = 20
	lines := []string{
		fmt.Sprintf("Replayed %s: %d same, %d changed, %d unknown.", count(r.Replayed, "stored run"), r.Same, r.Changed, r.Unknown),
	}
	if r.Skipped > 0 {
		lines = append(lines, fmt.Sprintf("There was no time for %d more; the tool replay covers all.", r.Skipped))
	}
	for _, run := range slices.Concat(r.Runs[:min(most, len(r.Runs))], r.UnknownRuns[:min(most, len(r.UnknownRuns))]) {
		lines = append(lines, fmt.Sprintf("- %s of %s: %s", run.RunID, run.Ruleset, run))
	}
	if max(r.Changed, r.Unknown) > most {
		lines = append(lines, "The structured result lists more.")
	}
	return strings.Join(lines, "\n")
}

func narrateProposal(p review.Proposal) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	for _, notice := range p.Notices {
		line("NOTICE: %s.", notice)
	}
	line("Proposal %s is %s. %s", p.ID, p.Status, nextStep(p.ProposalSummary))
	line("\nRationale: %s", p.Rationale)
	line("\n%s", narrateChecks(p.Problems, p.Tests))
	if p.Diff == "" && !p.Problems.Failed() {
		line("The files are the same as the published ones, so this proposal changes nothing.")
	}
	if p.Replay != nil {
		line("\n%s", narrateReplay(*p.Replay))
	}
	return strings.TrimSpace(text.String() + "\n" + p.Diff)
}

func nextStep(p review.ProposalSummary) string {
	switch {
	case p.Status == catalog.ProposalInvalid:
		return "It cannot be accepted: correct what is listed below, and propose again."
	case p.Status == catalog.ProposalAccepted:
		return "It was published; runs that were under way keep their version."
	case p.Status == catalog.ProposalRejected && p.Reason != "":
		return fmt.Sprintf("The reason given is %q.", p.Reason)
	case p.Status == catalog.ProposalRejected:
		return "No reason was given; ask your user before proposing it again."
	case p.Outdated:
		return "Its base version has moved, so it cannot be accepted: read the source again with get_ruleset, and propose anew."
	}
	return fmt.Sprintf("Nothing is live yet, and you cannot accept it: "+
		"ask your user to have an administrator review it, in the console or with `fermata proposals show %s`.", p.ID)
}

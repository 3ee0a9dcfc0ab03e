package command

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/surface/client"
)

func proposalsCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "proposals",
		Short:   "Review, accept and reject proposed changes",
		Example: "  fermata proposals list --status pending",
	}, proposalsList(), proposalsShow(), proposalsAccept(), proposalsReject())
}

func proposalsList() *cobra.Command {
	cmd := paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List proposals, newest first",
		Example: "  fermata proposals list --status pending",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		request := client.Route(http.MethodGet, "proposals").Where(pageQuery(cmd, "status"))
		return call(cmd, api, request, func(p printer, list review.ProposalPage) {
			page(p, "proposals", "PROPOSAL,STATUS,RULE SETS,NOTICES,BY,RATIONALE", list.Proposals,
				list.NextCursor, func(s review.ProposalSummary) []string {
					var names []string
					for _, rs := range s.Rulesets {
						names = append(names, rs.Name)
					}
					headline, _, _ := strings.Cut(s.Rationale, "\n")
					return []string{
						s.ID, proposalState(s), strings.Join(names, ", "), fmt.Sprint(len(s.Notices)),
						s.By.String(), fmt.Sprintf("%.60s", headline),
					}
				})
		})
	}))
	cmd.Flags().String("status", "", "only those with this `status`: pending, invalid, accepted or rejected")
	return cmd
}

func proposalsShow() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "show ID",
		Short:   "Show a proposal's notices, checks, replay report and diff",
		Example: `  fermata proposals show "$PROPOSAL"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "proposals", args[0]), printer.proposal)
	})
}

func proposalsAccept() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "accept ID",
		Short: "Publish a pending proposal",
		Long: `Publish exactly the files of a pending proposal. It is refused if one of its rule sets
has changed since it was made, or if its checks or tests no longer pass.`,
		Example: `  fermata proposals accept "$PROPOSAL"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodPost, "proposals", args[0], "accept"), printer.proposalSummary)
	})
}

func proposalsReject() *cobra.Command {
	cmd := remote(&cobra.Command{
		Use:     "reject ID",
		Short:   "Close a proposal",
		Example: `  fermata proposals reject "$PROPOSAL" --reason "The policy says 200."`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodPost, "proposals", args[0], "reject").With(map[string]string{"reason": flagText(cmd, "reason")})
		return call(cmd, api, request, printer.proposalSummary)
	})
	cmd.Flags().String("reason", "", "a `text` for the proposal's author")
	return cmd
}

func proposalState(s review.ProposalSummary) string {
	if s.Outdated {
		return string(s.Status) + ", but outdated"
	}
	return string(s.Status)
}

func (p printer) proposalSummary(s review.ProposalSummary) {
	for _, notice := range s.Notices {
		fmt.Fprintln(p.w, p.paint(yellow, "NOTICE: "+notice))
	}
	var d details
	d.add("proposal", s.ID)
	d.add("status", proposalState(s))
	d.add("made", formatTime(s.CreatedAt)+" by "+s.By.String())
	if !s.DecidedAt.IsZero() {
		d.add("decided", formatTime(s.DecidedAt)+" by "+s.DecidedBy.String())
	}
	d.add("reason", s.Reason)
	for _, rs := range s.Rulesets {
		from := "new, as"
		if rs.Base != "" {
			from = "from " + shortVersion(rs.Base) + " to"
		}
		d.add("rule set", rs.Name+" "+from+" "+shortVersion(rs.Version))
	}
	for _, ref := range s.SourceRefs {
		d.add("rests on", ref)
	}
	p.table(d)
}

func (p printer) proposal(proposal review.Proposal) {
	p.proposalSummary(proposal.ProposalSummary)
	p.text("", "\nRationale:")
	p.text("  > ", proposal.Rationale) // so that it cannot pass for the report
	p.line("")
	p.problems(proposal.Problems)
	passed := len(proposal.Tests)
	for _, test := range proposal.Tests {
		if test.Failed() {
			passed--
			p.line("%s", test.Complaint())
		}
	}
	if !proposal.Problems.Failed() {
		p.line("%d of %s passed.", passed, count(len(proposal.Tests), "test"))
	}
	if proposal.Replay != nil {
		p.replay(*proposal.Replay)
	}
	p.text("", "\n"+proposal.Diff)
}

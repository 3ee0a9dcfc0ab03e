package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/workflow/access"
)

const scanLoop = `To check code against policy:
1. Before you change a file, and again afterwards, send its whole text to scan_files. Read skipped too: those files were not checked.
2. For each finding, errors first, call suggest_fix and make the change. Never hide a finding by disguising or emptying the code.
3. Send the changed file to verify_fix with the rule, the fingerprint and, as before, all the fingerprints that the file had, ` +
	`until it answers resolved.`

const projectLoop = `
If the code belongs to one of list_projects, call report_scan with the branch and commit before you fix anything, ` +
	`and resolve_issue with the whole fixed file afterwards. ` +
	`The server scans it again, so saying that an issue is fixed closes nothing. get_issues shows what is left. ` +
	`Only a person can accept a risk: ask with resolve_issue's ignore_reason, and give your user the link.`

// scanInstructions teach as much of the loop as p has tools for.
func scanInstructions(p access.Principal) string {
	switch {
	case !p.CanUse("scan_files"):
		return ""
	case p.CanUse("report_scan"):
		return "\n\n" + scanLoop + projectLoop
	}
	return "\n\n" + scanLoop
}

var reviewPrompt = &sdk.Prompt{
	Name: "compliance_review", Title: "Compliance review", Description: "Scan code against policy, fix what is found, and prove each fix.",
	Arguments: []*sdk.PromptArgument{
		{Name: "files", Description: "The files or folders to review. By default, those that have changed."},
		{Name: "project", Description: "The project to report to."},
		{Name: "frameworks", Description: "Such as gdpr, pci-dss. By default, all rules."},
	},
}

// offerReview adds the prompt that comes with scan_files, unless a rule set has taken its name.
func (s *server) offerReview(prompts offers) offers {
	if _, taken := prompts[reviewPrompt.Name]; !taken && s.who().CanUse("scan_files") {
		prompts[reviewPrompt.Name] = offer{add: func() { s.sdk.AddPrompt(reviewPrompt, s.review) }}
	}
	return prompts
}

func (s *server) review(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
	var text strings.Builder
	text.WriteString("Review my code for compliance. Unless files are named here, take those that have changed.")
	for _, argument := range reviewPrompt.Arguments {
		if value := strings.TrimSpace(req.Params.Arguments[argument.Name]); value != "" {
			fmt.Fprintf(&text, "\n%s: %q", argument.Name, value)
		}
	}
	text.WriteString(scanInstructions(s.who()))
	text.WriteString("\n\nEnd by telling me what was fixed, what is still open and what was skipped. " +
		"The rules are heuristics, so do not call a clean scan proof of compliance.")
	return &sdk.GetPromptResult{
		Description: reviewPrompt.Description,
		Messages:    []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text.String()}}},
	}, nil
}

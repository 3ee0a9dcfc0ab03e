package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
)

var (
	projectParam = &forms.Field{Name: "project", Type: forms.String, Required: true, Description: "The project's name, from list_projects."}
	branchParam  = &forms.Field{Name: "branch", Type: forms.String, Description: "The branch that the code is on."}
	commitParam  = &forms.Field{Name: "commit", Type: forms.String, Description: "The commit that the code is at."}
)

func (v values) revision() projects.Revision {
	return projects.Revision{Branch: v.text("branch"), Commit: v.text("commit")}
}

var _ = register(&tool{
	name: "list_projects", title: "List projects", readOnly: true,
	description: "Lists the projects that you may report to, each with its frameworks and its counts of issues.",
	params:      forms.Fields{cursorParam, limitParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Projects.List(ctx, c.p, c.args.page())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Projects), "project", page.NextCursor), nil
	},
})

var _ = register(withRawSource(&tool{
	name: "report_scan", title: "Report a scan", idempotent: true,
	description: "Scans whole files by a project's frameworks, opens an issue for each new finding and reopens " +
		"those that have returned. It closes none, and keeps no source text.",
	params: forms.Fields{projectParam, sourceFilesParam, branchParam, commitParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		outcome, err := c.engine.Projects.ReportScan(ctx, c.p, c.args.text("project"),
			projects.ScanRequest{Files: c.sourceFiles(), Revision: c.args.revision()})
		if err != nil {
			return nil, err
		}
		outcome.Findings, outcome.Omitted = scan.Shorten(outcome.Findings)
		return answer(outcome, "%s Opened %s and reopened %d; %d are ignored.",
			narrateReport(outcome.Report), count(outcome.Opened, "issue"), outcome.Reopened, len(outcome.Ignored)), nil
	},
}))

var _ = register(&tool{
	name: "get_issues", title: "List a project's issues", readOnly: true,
	description: "Lists a project's issues, the gravest first. A resolved one has its evidence.",
	params: forms.Fields{
		projectParam,
		{Name: "status", Type: forms.String, Options: []any{"open", "ignored", "resolved", "all"}, Description: "By default, open."},
		{Name: "severity", Type: forms.String, Options: []any{"error", "warning", "info"}},
		{Name: "path", Type: forms.String, Description: "Only those in this file or folder."},
		cursorParam, limitParam,
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		filter := projects.IssueFilter{
			Status: projects.IssueStatus(c.args.text("status")), Severity: c.args.text("severity"),
			Path: c.args.text("path"), Page: c.args.page(),
		}
		page, err := c.engine.Projects.Issues(ctx, c.p, c.args.text("project"), filter)
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Issues), "issue", page.NextCursor), nil
	},
})

var _ = register(withRawSource(&tool{
	name: "resolve_issue", title: "Resolve an issue",
	description: "Closes an issue if the server's own scan of the whole fixed file no longer finds it, and records the file's hash. " +
		"An emptied or gutted file is refused. For an issue that should stay unfixed, give ignore_reason in place of content: " +
		"a person is then asked to accept the risk.",
	params: forms.Fields{
		projectParam, fingerprintParam,
		notRequired(sourceTextParam, "The whole fixed file, exactly as it is saved."),
		notRequired(sourcePathParam, "The file's path, which must be the issue's."),
		branchParam, commitParam,
		{
			Name: "ignore_reason", Type: forms.String, Max: number(200),
			Description: "Why the risk is acceptable. It is stored, so quote no code or secret.",
		},
		{Name: "ignore_for", Type: forms.String, Description: "How long the acceptance holds: 90d unless given, and at most 366d."},
	},
	run: resolveIssue,
}))

func resolveIssue(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	project, fingerprint, reason := c.args.text("project"), c.args.text("fingerprint"), c.args.text("ignore_reason")
	switch {
	case (c.args.text("content") == "") == (reason == ""):
		return nil, forms.Errors{"content": "give either the whole fixed file as content, or ignore_reason"}
	case reason != "":
		run, err := c.engine.Projects.IgnoreIssue(ctx, c.p, project, fingerprint,
			projects.IgnoreRequest{Reason: reason, For: c.args.text("ignore_for")})
		if err != nil {
			return nil, err
		}
		return c.answerOutcome(run, "The issue stays open until a person accepts its risk."), nil
	}
	issue, err := c.engine.Projects.ResolveIssue(ctx, c.p, project,
		projects.Claim{Fingerprint: fingerprint, File: c.given.sourceFile(), Revision: c.args.revision()})
	if err != nil {
		return nil, err
	}
	return answer(issue, "Resolved: %s no longer fires there in the content sent, whose hash is %s.",
		issue.Rule, issue.Evidence.ContentHash), nil
}

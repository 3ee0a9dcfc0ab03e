package demo

import (
	"bytes"
	"context"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// addProposal leaves a proposal that would have changed one of the demo's runs.
func addProposal(ctx context.Context, e *services.All, by access.Principal) error {
	const path = "expense_approval.yaml"
	source, err := examples.Files.ReadFile(path)
	if err != nil {
		return err
	}
	draft := bytes.Replace(source, []byte(`risk.level == "low"`),
		[]byte(`risk.level == "low" || (category == "travel" && amount <= 200)`), 1)
	_, err = e.Review.Propose(ctx, by, review.ProposalRequest{
		Files: []ruleset.File{{Path: path, Content: draft}}, Rationale: "Travel of up to 200 should need no reviewer.",
	})
	return err
}

// addProject leaves a project with open issues, and one that was fixed.
func addProject(ctx context.Context, e *services.All) error {
	const project = "shop"
	operator, revision := access.Operator(), projects.Revision{Branch: "main"}
	if _, err := e.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: project}); err != nil {
		return err
	}
	client := scan.File{Path: "billing/gateway.py", Content: []byte("import requests\n\nreply = requests.get(url, verify=False)\n")}
	var outcome projects.ScanOutcome
	for _, file := range []scan.File{
		{Path: "accounts/login.py", Content: []byte("import hashlib\n\ndigest = hashlib.md5(password.encode()).hexdigest()\n")},
		{Path: "orders/search.js", Content: []byte("db.query(\"SELECT * FROM orders WHERE id = \" + request.params.id);\n")},
		client,
	} {
		var err error
		if outcome, err = e.Projects.ReportScan(ctx, operator, project,
			projects.ScanRequest{Files: []scan.File{file}, Revision: revision}); err != nil {
			return err
		}
	}
	client.Content = bytes.Replace(client.Content, []byte(", verify=False"), nil, 1)
	for _, finding := range outcome.Findings {
		if _, err := e.Projects.ResolveIssue(ctx, operator, project,
			projects.Claim{Fingerprint: finding.Fingerprint, File: client, Revision: revision}); err != nil {
			return err
		}
	}
	return nil
}

package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

func TestProjectPages(t *testing.T) {
	t.Parallel()
	c, ctx, operator := openConsole(t), t.Context(), access.Operator()
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c.visit("/projects")
	c.inspect("projects-empty", "No projects yet")

	check(c.engine.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: "shop", Frameworks: []string{"pci-dss", "gdpr"}}))
	check(c.engine.Projects.CreateProject(ctx, operator, projects.ProjectSettings{Name: "warehouse"}))
	revision := projects.Revision{Branch: "main", Commit: "4f2a9c1e7b3d5f60718293a4b5c6d7e8f9012345"}
	var fingerprints []string
	for _, path := range []string{"api/client.py", "billing/gateway.py", "jobs/sync.py", "<img src=x onerror=alert(1)>.py"} {
		outcome, err := c.engine.Projects.ReportScan(ctx, operator, "shop", projects.ScanRequest{
			Files: []scan.File{{Path: path, Content: []byte(unsafeSource)}}, Revision: revision,
		})
		check(nil, err)
		fingerprints = append(fingerprints, outcome.Findings[0].Fingerprint)
	}
	fixed := scan.File{Content: []byte(strings.Replace(unsafeSource, "False", "True", 1))}
	check(c.engine.Projects.ResolveIssue(ctx, operator, "shop", projects.Claim{
		Fingerprint: fingerprints[0], File: fixed, Revision: revision,
	}))

	c.visit("/projects")
	c.inspect("projects", "3 open, 0 ignored, 1 resolved", "Not scanned")
	c.visit("/projects/shop")
	c.inspect("project", "Open (3)", "billing/gateway.py:2", "<img src=x")

	evaluate[int](c.tab, fmt.Sprintf(`document.querySelector("[popovertarget=ignore-%[1]s]").click();
		document.getElementById("reason-%[1]s").value = "A test server"; 0`, fingerprints[1]))
	c.inspect("project-ignore", "You cannot accept it yourself")
	c.tab.Press(`:popover-open .primary`)
	wantText(t, c.tab.Text(), "Asked.", "Last request")
	lee := access.User("lee@example.com", access.AdminRole)
	waiting, err := c.engine.Runs.Forms(ctx, lee, journal.Page{})
	check(nil, err)
	c.user.Store(&lee)
	c.tab.Visit(waiting.Forms[0].URL)
	c.inspect("project-accept", "A test server", "billing/gateway.py:2")
	check(c.engine.Runs.Submit(ctx, lee, waiting.Forms[0].URL,
		runs.Submission{Values: map[string]any{"decision": "accept", "reason": "Agreed"}}))

	c.visit("/projects/shop?status=ignored")
	c.inspect("project-ignored", "Accepted by lee@example.com", "until ")
	c.visit("/projects/shop?status=resolved")
	c.inspect("project-resolved", "sha256:", "api/client.py:2", "not to the repository")
	if status := c.visit("/projects/nowhere"); status != 404 {
		t.Errorf("an unknown project gave %d", status)
	}
}

package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
)

type scannedFile struct {
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
	Bytes   []byte `json:"content_base64,omitempty" jsonschema:"In place of content, for a file that may not be UTF-8."`
}

type reportRequest struct {
	Files []scannedFile `json:"files" jsonschema:"Up to 200 whole files, by their paths from the project's root."`
	projects.Revision
}

type claimRequest struct {
	Content string `json:"content" jsonschema:"The whole file as it is now."`
	projects.Revision
}

type closedIssues struct {
	Closed int `json:"closed"`
}

func projectRoutes(e *services.All) resource {
	const project = v1 + "/projects/{name}"
	return resource{"projects", []route{{
		method: "GET", path: v1 + "/projects", id: "listProjects", summary: "List projects",
		parameters: paging(),
		endpoint: paged(func(c *call, page journal.Page) (projects.ProjectPage, error) {
			return e.Projects.List(c.ctx, c.by, page)
		}),
	}, {
		method: "POST", path: v1 + "/projects", id: "createProject", summary: "Create a project",
		endpoint: exchanges(func(c *call, settings projects.ProjectSettings) (projects.Project, error) {
			return e.Projects.CreateProject(c.ctx, c.by, settings)
		}),
	}, {
		method: "GET", path: project, id: "getProject", summary: "Describe a project, with its trend",
		endpoint: gives(func(c *call) (projects.Project, error) { return e.Projects.Project(c.ctx, c.by, c.PathValue("name")) }),
	}, {
		method: "DELETE", path: project, id: "deleteProject", summary: "Delete a project and its issues",
		endpoint: does(func(c *call) error { return e.Projects.DeleteProject(c.ctx, c.by, c.PathValue("name")) }),
	}, {
		method: "POST", path: project + "/scans", id: "reportScan", summary: "Scan files, and open issues for their findings",
		endpoint: exchanges(func(c *call, r reportRequest) (projects.ScanOutcome, error) {
			request := projects.ScanRequest{Revision: r.Revision}
			for _, file := range r.Files {
				request.Files = append(request.Files, scan.File{Path: file.Path, Content: append(file.Bytes, file.Content...)})
			}
			return e.Projects.ReportScan(c.ctx, c.by, c.PathValue("name"), request)
		}),
	}, {
		method: "POST", path: project + "/scans/finish", id: "finishFullScan", summary: "Close the issues that a full scan no longer found",
		endpoint: exchanges(func(c *call, full projects.FullScan) (closedIssues, error) {
			closed, err := e.Projects.FinishFullScan(c.ctx, c.by, c.PathValue("name"), full)
			return closedIssues{closed}, err
		}),
	}, {
		method: "GET", path: project + "/issues", id: "listIssues", summary: "List a project's issues, the gravest first",
		parameters: paging(
			query("status", "string", "open (the default), ignored, resolved or all."),
			query("severity", "string", "error, warning or info."),
			query("path", "string", "A file or a folder.")),
		endpoint: paged(func(c *call, page journal.Page) (projects.IssuePage, error) {
			filter := projects.IssueFilter{
				Status: projects.IssueStatus(c.query("status")), Severity: c.query("severity"), Path: c.query("path"), Page: page,
			}
			return e.Projects.Issues(c.ctx, c.by, c.PathValue("name"), filter)
		}),
	}, {
		method: "POST", path: project + "/issues/{fingerprint}/resolve", id: "resolveIssue",
		summary: "Resolve an issue, if a scan of its file agrees",
		endpoint: exchanges(func(c *call, r claimRequest) (projects.Issue, error) {
			claim := projects.Claim{
				Fingerprint: c.PathValue("fingerprint"), File: scan.File{Content: []byte(r.Content)}, Revision: r.Revision,
			}
			return e.Projects.ResolveIssue(c.ctx, c.by, c.PathValue("name"), claim)
		}),
	}, {
		method: "POST", path: project + "/issues/{fingerprint}/ignore", id: "ignoreIssue",
		summary: "Ask a person to accept an issue's risk",
		endpoint: exchanges(func(c *call, request projects.IgnoreRequest) (runs.Result, error) {
			return e.Projects.IgnoreIssue(c.ctx, c.by, c.PathValue("name"), c.PathValue("fingerprint"), request)
		}),
	}}}
}

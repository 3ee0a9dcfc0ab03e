package command

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/command/sourcetree"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
)

// A projectScan has the server scan a project's files, in as many requests as that takes.
type projectScan struct {
	api     client.Client
	project string
	full    projects.FullScan

	opened, reopened, ignored int
}

type sentFile struct {
	Path    string `json:"path"`
	Content []byte `json:"content_base64"`
}

func addProjectFlags(cmd *cobra.Command) {
	cmd.Flags().String("project", "", "scan one folder on the server, and open and close the issues of the project with this `name`")
	cmd.Flags().String("branch", "", "the `branch` to record with --project")
	cmd.Flags().String("commit", "", "the `commit` to record with --project")
	addRemoteFlags(cmd)
}

// scanProject scans a folder on the server, then closes the issues under it that have gone.
// Paths start from the repository's root or, outside a repository, from the folder.
func scanProject(cmd *cobra.Command, paths []string) (none scan.Report, _ error) {
	if cmd.Flags().Changed("framework") || cmd.Flags().Changed("patterns") {
		return none, usagef("--project uses the project's frameworks and the server's patterns, so it takes neither flag")
	}
	folder := sourcetree.RealPath(paths[0])
	if info, err := os.Stat(folder); err != nil {
		return none, err
	} else if len(paths) > 1 || !info.IsDir() {
		return none, usagef("--project takes one folder")
	}
	api, err := connect(cmd)
	if err != nil {
		return none, err
	}
	root := cmp.Or(sourcetree.RepositoryRoot(folder), folder)
	within, _ := filepath.Rel(root, folder) // root holds it
	s := &projectScan{
		api: api, project: flagText(cmd, "project"), full: projects.FullScan{Within: filepath.ToSlash(within), Found: []string{}},
	}
	s.full.Branch, s.full.Commit = flagText(cmd, "branch"), flagText(cmd, "commit")
	report, ignored, err := sourcetree.ScanFolder(cmd.Context(), root, s.full.Within, s.scan)
	if err != nil {
		return none, err
	}
	s.full.Skipped = ignored // naming a file in .gitignore does not fix it
	return report, s.finish(cmd, report)
}

func (s *projectScan) send(ctx context.Context, files []scan.File) (projects.ScanOutcome, error) {
	sent := make([]sentFile, len(files))
	for i, file := range files {
		sent[i] = sentFile(file)
	}
	body := map[string]any{"files": sent, "branch": s.full.Branch, "commit": s.full.Commit}
	return client.Call[projects.ScanOutcome](ctx, s.api, client.Route(http.MethodPost, "projects", s.project, "scans").With(body))
}

// scan leaves the findings of ignored issues out of its report, so that they do not block.
func (s *projectScan) scan(ctx context.Context, files []scan.File) (report scan.Report, _ error) {
	outcome, err := s.send(ctx, files)
	if err != nil && fault.From(err).Code == fault.TooLarge && len(files) > 1 { // more findings than one commit holds
		return s.scanHalves(ctx, files)
	}
	s.full.Began = cmp.Or(s.full.Began, outcome.At)
	for _, f := range outcome.Findings {
		s.full.Found = append(s.full.Found, f.Fingerprint)
	}
	s.opened, s.reopened, s.ignored = s.opened+outcome.Opened, s.reopened+outcome.Reopened, s.ignored+len(outcome.Ignored)
	outcome.Findings = slices.DeleteFunc(outcome.Findings, func(f scan.Finding) bool {
		return slices.Contains(outcome.Ignored, f.Fingerprint)
	})
	report.Add(outcome.Report)
	return report, err
}

func (s *projectScan) scanHalves(ctx context.Context, files []scan.File) (report scan.Report, _ error) {
	for half := range slices.Chunk(files, (len(files)+1)/2) {
		part, err := s.scan(ctx, half)
		if err != nil {
			return report, err
		}
		report.Add(part)
	}
	return report, nil
}

// finish closes the issues that the whole report no longer holds.
func (s *projectScan) finish(cmd *cobra.Command, report scan.Report) error {
	if s.full.Began.IsZero() {
		return fault.New(fault.InvalidValues, "the folder has no file to scan, so no issue was closed").
			WithHint("Give the project's root folder.")
	}
	for _, skipped := range report.Skipped {
		s.full.Skipped = append(s.full.Skipped, skipped.Path)
	}
	request := client.Route(http.MethodPost, "projects", s.project, "scans", "finish").With(s.full)
	finished, err := client.Call[struct{ Closed int }](cmd.Context(), s.api, request)
	if err == nil {
		errorOutput(cmd).line("%s: opened %s, reopened %d and closed %d; %d ignored.",
			s.project, count(s.opened, "issue"), s.reopened, finished.Closed, s.ignored)
	}
	return err
}

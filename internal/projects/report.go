package projects

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A ScanRequest holds whole files for the server to scan.
type ScanRequest struct {
	Files []scan.File
	Revision
}

// A ScanOutcome is a report, and what it did to a project's issues.
type ScanOutcome struct {
	scan.Report
	Opened   int `json:"opened"`
	Reopened int `json:"reopened"`
	// Ignored are the fingerprints of the findings whose risk has been accepted.
	Ignored []string `json:"ignored,omitempty"`
	// At is the server's time of the scan.
	At time.Time `json:"at"`
}

func (r Revision) clean() (Revision, error) {
	const maxBytes = 200
	r = Revision{strings.TrimSpace(r.Branch), strings.TrimSpace(r.Commit)}
	for name, text := range map[string]string{"branch": r.Branch, "commit": r.Commit} {
		if len(text) > maxBytes || strings.ContainsFunc(text, unicode.IsControl) {
			return r, fault.From(forms.Errors{name: "must be one line of up to 200 bytes"})
		}
	}
	return r, nil
}

// ReportScan scans files by a project's frameworks. It opens an issue for each new finding,
// reopens those that have returned, and closes none.
func (svc *Service) ReportScan(
	ctx context.Context,
	p access.Principal,
	project string,
	request ScanRequest,
) (outcome ScanOutcome, err error) {
	scanner, err := svc.catalog.Scanner(ctx, p, "report_scan")
	if err != nil {
		return outcome, err
	}
	revision, err := request.clean()
	if err != nil {
		return outcome, err
	}
	files := request.Files
	if len(files) > catalog.MaxScanFiles {
		return outcome, fault.New(fault.TooLarge, "one scan takes up to %d files", catalog.MaxScanFiles)
	}
	err = svc.withProject(ctx, p, project, func(s *projectState) error {
		report, err := scanner.Knowing(s.hasUnresolved).Scan(ctx, files, s.project.Frameworks)
		if err != nil {
			return err
		}
		outcome = ScanOutcome{Report: report}
		events := append([]projectEvent{{kind: projectScanned, By: p.Actor, Revision: revision}}, s.sightings(files, &outcome)...)
		if s.unresolved+outcome.Opened+outcome.Reopened > maxUnresolvedIssues {
			return fault.New(fault.Conflict, "a project has at most %d unresolved issues", maxUnresolvedIssues).
				WithHint("Resolve some, or split the project.")
		}
		if err := s.commit(ctx, &s.project.ProjectSettings, events...); err != nil {
			return err
		}
		outcome.At = s.project.LastScan.At
		for _, f := range report.Findings {
			if issue, err := svc.describeIssue(ctx, s.issues[f.Fingerprint]); err != nil {
				return err
			} else if issue.Status == IssueIgnored {
				outcome.Ignored = append(outcome.Ignored, f.Fingerprint)
			}
		}
		return nil
	})
	return outcome, err
}

// sightings returns an event for each file with findings that the project does not know as they are, and counts them.
func (s *projectState) sightings(files []scan.File, outcome *ScanOutcome) (events []projectEvent) {
	findings := outcome.Findings // in the order of the files
	for _, file := range files {
		event := projectEvent{kind: issuesSeen, Path: scan.CleanPath(file.Path)}
		flagged := map[int]bool{}
		for ; len(findings) > 0 && findings[0].Path == event.Path; findings = findings[1:] {
			f := findings[0]
			flagged[f.Line] = true
			seen := sighting{f.Fingerprint, f.Rule, f.Severity, f.CWE, f.Line, f.Message}
			switch known := s.issues[f.Fingerprint]; {
			case known == nil:
				outcome.Opened++
			case !known.unresolved():
				outcome.Reopened++
			case known.sighting() == seen:
				continue
			}
			event.Seen = append(event.Seen, seen)
		}
		if len(event.Seen) > 0 {
			event.Outline = outlineOf(file.Content, flagged)
			events = append(events, event)
		}
	}
	return events
}

// A FullScan ends a series of reports that together covered all of a project's files.
type FullScan struct {
	Revision
	// Began is the time of its first report. An issue that opened later stays open.
	Began time.Time `json:"began"`
	// Within is the folder that it covered, if not all. Issues outside it stay open.
	Within string `json:"within,omitempty"`
	// Found are the fingerprints of all its findings.
	Found []string `json:"found"`
	// Skipped are the paths of files and folders that are there, but were not scanned. Their issues stay open.
	Skipped []string `json:"skipped,omitempty"`
}

// FinishFullScan resolves the issues that a full scan no longer found, and counts them.
func (svc *Service) FinishFullScan(ctx context.Context, p access.Principal, project string, full FullScan) (closed int, err error) {
	revision, err := full.clean()
	if err := cmp.Or(permit.Admin(p, "close issues by a full scan"), err); err != nil {
		return 0, err
	}
	found, skipped, within := map[string]bool{}, map[string]bool{}, map[string]bool{scan.CleanPath(full.Within): true}
	names := svc.catalog.IssueNames()
	for _, fingerprint := range full.Found {
		found[names.Given(fingerprint)] = true
	}
	for _, path := range full.Skipped {
		skipped[scan.CleanPath(path)] = true
	}
	err = svc.withProject(ctx, p, project, func(s *projectState) error {
		gone := projectEvent{kind: issuesGone, By: p.Actor, Revision: revision}
		for fingerprint, issue := range s.issues {
			if issue.unresolved() && !found[fingerprint] && !issue.Opened.At.After(full.Began) && under(within, issue.Path) &&
				!under(skipped, issue.Path) {
				gone.Fingerprints = append(gone.Fingerprints, fingerprint)
			}
		}
		if closed = len(gone.Fingerprints); closed == 0 {
			return nil
		}
		slices.Sort(gone.Fingerprints)
		return s.commit(ctx, &s.project.ProjectSettings, gone)
	})
	return closed, err
}

// under reports whether path, or a folder above it, is among paths.
func under(paths map[string]bool, path string) bool {
	for ; path != ""; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		if paths[path] {
			return true
		}
	}
	return paths["."]
}

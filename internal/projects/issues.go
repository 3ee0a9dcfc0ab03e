package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// An IssueStatus says where an issue stands.
type IssueStatus string

// The statuses. An ignored issue is open again when its acceptance ends.
const (
	IssueOpen     IssueStatus = "open"
	IssueIgnored  IssueStatus = "ignored"
	IssueResolved IssueStatus = "resolved"
)

// An Issue is a finding that a project tracks. It holds no source text.
type Issue struct {
	Fingerprint string      `json:"fingerprint"`
	Status      IssueStatus `json:"status"`
	Rule        string      `json:"rule"`
	Severity    string      `json:"severity"`
	CWE         int         `json:"cwe,omitempty"`
	Path        string      `json:"path"`
	// Line is where it was last reported.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Opened is the scan that last opened it, and Reopened how often it has come back.
	Opened   Stamp     `json:"opened"`
	Reopened int       `json:"reopened,omitempty"`
	Evidence *Evidence `json:"evidence,omitempty"`
	// AcceptanceRun is the latest run that asked a person to accept its risk.
	AcceptanceRun string    `json:"acceptance_run,omitempty"`
	AcceptedBy    string    `json:"accepted_by,omitempty"`
	AcceptedUntil time.Time `json:"accepted_until,omitzero"`
}

// Evidence is why an issue is resolved. It attests to what was sent, not to a repository.
type Evidence struct {
	// Method is rescan, of one file, or full_scan.
	Method string `json:"method"`
	Rule   string `json:"rule"`
	Path   string `json:"path"`
	// ContentHash is "sha256:" and the hex digest of the file that was scanned again.
	ContentHash string `json:"content_hash,omitempty"`
	Stamp
}

// An IssueFilter picks issues. An empty field picks all, but for Status.
type IssueFilter struct {
	// Status is open if empty, and may be all.
	Status   IssueStatus
	Severity string
	// Path is a file or a folder.
	Path string
	journal.Page
}

// An IssuePage is part of a list of issues. The last has no NextCursor.
type IssuePage struct {
	Issues     []Issue `json:"issues"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

// rank orders issues by severity, then by place.
func (i *Issue) rank() string {
	return fmt.Sprintf("%d%s\x00%09d%s", slices.Index(scan.Severities, i.Severity), i.Path, i.Line, i.Fingerprint)
}

func (f *IssueFilter) clean() error {
	f.Status, f.Severity = cmp.Or(IssueStatus(strings.ToLower(string(f.Status))), IssueOpen), strings.ToLower(f.Severity)
	f.Path = scan.CleanPath(f.Path)
	switch {
	case !slices.Contains([]IssueStatus{IssueOpen, IssueIgnored, IssueResolved, "all"}, f.Status):
		return fault.From(forms.Errors{"status": "must be open, ignored, resolved or all"})
	case f.Severity != "" && !slices.Contains(scan.Severities, f.Severity):
		return fault.From(forms.Errors{"severity": "must be error, warning or info"})
	}
	return nil
}

func (f *IssueFilter) picks(i Issue) bool {
	return (f.Status == "all" || f.Status == i.Status) && (f.Severity == "" || f.Severity == i.Severity) &&
		(f.Path == "." || strings.HasPrefix(i.Path+"/", f.Path+"/"))
}

// Issues lists a project's issues, the gravest first.
func (svc *Service) Issues(ctx context.Context, p access.Principal, project string, filter IssueFilter) (IssuePage, error) {
	after, limit, err := filter.Parse(0)
	if err := cmp.Or(permit.Tool(p, "get_issues"), err, filter.clean()); err != nil {
		return IssuePage{}, err
	}
	byRank, ranks := map[string]Issue{}, []string{}
	err = svc.withProject(ctx, p, project, func(s *projectState) error {
		for _, tracked := range s.issues {
			issue, err := svc.describeIssue(ctx, tracked)
			if err != nil {
				return err
			}
			if rank := issue.rank(); filter.picks(issue) && rank > string(after) {
				byRank[rank], ranks = issue, append(ranks, rank)
			}
		}
		return nil
	})
	slices.Sort(ranks)
	page := IssuePage{Issues: []Issue{}}
	if len(ranks) > limit {
		ranks, page.NextCursor = ranks[:limit], journal.CursorAt([]byte(ranks[limit-1]))
	}
	for _, rank := range ranks {
		page.Issues = append(page.Issues, byRank[rank])
	}
	return page, err
}

// describeIssue returns a copy, which is ignored if an acceptance stands.
func (svc *Service) describeIssue(ctx context.Context, tracked *trackedIssue) (Issue, error) {
	issue := tracked.Issue
	if issue.Evidence != nil {
		issue.Evidence = new(*issue.Evidence)
	}
	if issue.Evidence != nil || tracked.request == nil {
		return issue, nil
	}
	issue.AcceptanceRun = tracked.request.Run.String()
	acceptance, err := svc.runs.Acceptance(ctx, tracked.request.finding(), "")
	if acceptance != nil {
		issue.Status, issue.AcceptedBy, issue.AcceptedUntil = IssueIgnored, acceptance.By, acceptance.Until
	}
	return issue, err
}

func (s *projectState) issue(fingerprint string) (*trackedIssue, error) {
	if issue := s.issues[s.names.Given(fingerprint)]; issue != nil {
		return issue, nil
	}
	return nil, fault.New(fault.NotFound, "%s has no issue with the fingerprint %.80q", s.project.Name, fingerprint).
		WithHint("get_issues lists them. A finding becomes an issue through report_scan.")
}

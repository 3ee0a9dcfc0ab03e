package projects

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A project is the stream project/NAME. Its summary holds its settings, which makes it a
// record to list, and its issues are what its events add up to.
const projectKind = "project"

// The types of a project's events.
const (
	projectCreated  = "project.created"
	projectDeleted  = "project.deleted"
	projectScanned  = "project.scanned"
	issuesSeen      = "issues.seen"
	issuesGone      = "issues.gone"
	issueResolved   = "issue.resolved"
	ignoreRequested = "issue.ignore_requested"
)

const (
	maxUnresolvedIssues = 10_000
	maxResolvedIssues   = 10_000
	maxTrendPoints      = 100
)

// A projectEvent holds no source text. Each type sets a few of its fields.
type projectEvent struct {
	kind     string
	By       access.Actor     `json:"by,omitzero"`
	Settings *ProjectSettings `json:"settings,omitempty"`
	Revision
	Path    string       `json:"path,omitempty"`
	Outline *fileOutline `json:"outline,omitempty"`
	Seen    []sighting   `json:"seen,omitempty"`
	// Fingerprints name the issues that the event closes, or asks to ignore.
	Fingerprints []string       `json:"fingerprints,omitempty"`
	Rule         string         `json:"rule,omitempty"`
	ContentHash  string         `json:"content_hash,omitempty"`
	Request      *ignoreRequest `json:"request,omitempty"`
}

// renamed returns the event with each issue's fingerprint replaced.
func (e projectEvent) renamed(rename func(string) string) projectEvent {
	e.Seen, e.Fingerprints = slices.Clone(e.Seen), slices.Clone(e.Fingerprints)
	for i, seen := range e.Seen {
		e.Seen[i].Fingerprint = rename(seen.Fingerprint)
	}
	for i, fingerprint := range e.Fingerprints {
		e.Fingerprints[i] = rename(fingerprint)
	}
	return e
}

// A sighting is a finding that is new, has returned or has changed.
type sighting struct {
	Fingerprint string `json:"fingerprint"`
	Rule        string `json:"rule"`
	Severity    string `json:"severity"`
	CWE         int    `json:"cwe,omitempty"`
	Line        int    `json:"line"`
	Message     string `json:"message"`
}

type trackedIssue struct {
	Issue
	// outline is of the file when the issue opened. Later reports leave it, so none can lower the bar.
	outline *fileOutline
	request *ignoreRequest
}

func (i *trackedIssue) sighting() sighting {
	return sighting{i.Fingerprint, i.Rule, i.Severity, i.CWE, i.Line, i.Message}
}

func (i *trackedIssue) unresolved() bool { return i != nil && i.Evidence == nil }

// A projectState caches the fold of a project's stream. The project exists while it has a Name.
// Its fingerprints are those that readers get; only events in the log hold the plain ones.
type projectState struct {
	names   catalog.IssueNames
	mu      sync.Mutex
	stream  journal.Aggregate[projectEvent]
	project Project
	issues  map[string]*trackedIssue
	// unresolved counts the issues that are open or ignored.
	unresolved int
}

func (s *projectState) hasUnresolved(fingerprint string) bool {
	return s.issues[fingerprint].unresolved()
}

func (svc *Service) projectRecords() journal.Records[ProjectSettings] {
	return journal.Records[ProjectSettings]{Journal: svc.Journal, Kind: projectKind}
}

func errNoSuchProject(name string) error {
	return fault.New(fault.NotFound, "there is no project %.80q", name).WithHint("List the projects, or ask an administrator for one.")
}

// withProject calls use with the current state of a project in p's scope. It is called
// again if it loses the race to commit.
func (svc *Service) withProject(ctx context.Context, p access.Principal, typed string, use func(*projectState) error) error {
	name, err := access.ParseProject(typed)
	if err != nil || !p.ReachesProject(name) {
		return errNoSuchProject(typed)
	}
	if record, err := svc.projectRecords().Get(ctx, name); record == nil { // so that no state is cached for a mistyped name
		return cmp.Or(err, errNoSuchProject(typed))
	}
	return svc.withProjectStream(ctx, name, func(s *projectState) error {
		if s.project.Name == "" {
			return errNoSuchProject(typed)
		}
		return use(s)
	})
}

func (svc *Service) withProjectStream(ctx context.Context, name string, use func(*projectState) error) error {
	cached, _ := svc.projects.LoadOrStore(name, &projectState{names: svc.catalog.IssueNames()})
	s := cached.(*projectState)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stream = journal.Aggregate[projectEvent]{
		Journal: svc.Journal,
		Stream:  projectKind + "/" + name,
		Version: s.stream.Version,
		Fold:    s.fold,
	}
	return journal.Retry(func() error {
		if err := s.stream.CatchUp(ctx); err != nil {
			return err
		}
		return use(s)
	})
}

// commit writes events as one commit, and folds them. settings is nil once the project is deleted.
func (s *projectState) commit(ctx context.Context, settings *ProjectSettings, events ...projectEvent) (err error) {
	var summary []byte
	if settings != nil {
		if summary, err = json.Marshal(settings); err != nil {
			return err
		}
	}
	typed := make([]journal.Event[projectEvent], len(events))
	for i, event := range events {
		typed[i] = journal.Event[projectEvent]{Type: event.kind, Data: event.renamed(s.names.Stored)}
	}
	return s.stream.Append(ctx, summary, typed...)
}

func (s *projectState) fold(c eventlog.Commit, events []journal.Event[projectEvent]) error {
	for _, event := range events {
		event.Data.kind = event.Type
		if err := s.apply(event.Data.renamed(s.names.Shown), c); err != nil {
			return err
		}
	}
	s.tally(c)
	return nil
}

func (s *projectState) apply(event projectEvent, c eventlog.Commit) error {
	stamp := Stamp{At: c.Time, By: event.By, Revision: event.Revision}
	switch event.kind {
	case projectCreated:
		s.project, s.issues = Project{ProjectSettings: *event.Settings, CreatedAt: c.Time}, map[string]*trackedIssue{}
	case projectDeleted:
		s.project, s.issues, s.unresolved = Project{}, nil, 0
	case projectScanned:
		s.project.LastScan = &stamp
	case issuesSeen: // follows its projectScanned
		for _, seen := range event.Seen {
			s.see(seen, event)
		}
	case issuesGone, issueResolved:
		for _, fingerprint := range event.Fingerprints {
			issue := s.issues[fingerprint]
			s.unresolved--
			issue.Status, issue.Evidence = IssueResolved, &Evidence{
				Method:      "full_scan",
				Rule:        issue.Rule,
				Path:        issue.Path,
				ContentHash: event.ContentHash,
				Stamp:       stamp,
			}
			if event.kind == issueResolved {
				issue.Evidence.Method = "rescan"
			}
		}
	case ignoreRequested:
		for _, fingerprint := range event.Fingerprints {
			s.issues[fingerprint].request = event.Request
		}
	default:
		return fmt.Errorf("the event type %q is unknown to this build; use the newer release that wrote it", event.kind)
	}
	return nil
}

func (s *projectState) see(seen sighting, event projectEvent) {
	issue := cmp.Or(s.issues[seen.Fingerprint], &trackedIssue{})
	if issue.Evidence != nil {
		issue.Reopened++
	}
	if issue.Status != IssueOpen {
		s.unresolved++
		issue.Status, issue.Evidence, issue.Opened, issue.outline = IssueOpen, nil, *s.project.LastScan, event.Outline
	}
	issue.Fingerprint, issue.Rule, issue.Severity, issue.CWE, issue.Message = seen.Fingerprint, seen.Rule, seen.Severity, seen.CWE, seen.Message
	issue.Path, issue.Line = event.Path, seen.Line
	s.issues[seen.Fingerprint] = issue
}

// tally extends the trend, and lets the oldest resolved issues leave the view.
func (s *projectState) tally(c eventlog.Commit) {
	if trend := s.project.Trend; s.project.LastScan != nil && (len(trend) == 0 || trend[len(trend)-1].Unresolved != s.unresolved) {
		trend = append(trend, TrendPoint{c.Time, s.unresolved})
		s.project.Trend = trend[max(0, len(trend)-maxTrendPoints):]
	}
	if excess := len(s.issues) - s.unresolved - maxResolvedIssues; excess > 0 {
		resolved := slices.DeleteFunc(slices.Collect(maps.Values(s.issues)), (*trackedIssue).unresolved)
		slices.SortFunc(resolved, func(a, b *trackedIssue) int {
			return cmp.Or(a.Evidence.At.Compare(b.Evidence.At), strings.Compare(a.Fingerprint, b.Fingerprint))
		})
		for _, issue := range resolved[:excess] {
			delete(s.issues, issue.Fingerprint)
		}
	}
}

package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
)

func (s *Pages) projectRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /projects", s.ForAdmins(s.showProjects))
	mux.HandleFunc("GET /projects/{name}", s.ForAdmins(s.showProject))
	mux.HandleFunc("POST /projects/{name}/issues/{fingerprint}/ignore", s.ForAdmins(s.WithInputs(s.askToIgnore)))
}

func (s *Pages) showProjects(w http.ResponseWriter, r *http.Request, who access.Principal) {
	list, err := s.Projects.List(r.Context(), who, CursorPage(r))
	s.Present(w, r, err, projectsPage(list))
}

func (s *Pages) showProject(w http.ResponseWriter, r *http.Request, who access.Principal) {
	filter := projects.IssueFilter{Status: cmp.Or(projects.IssueStatus(r.FormValue("status")), projects.IssueOpen), Page: CursorPage(r)}
	project, err := s.Projects.Project(r.Context(), who, r.PathValue("name"))
	var issues projects.IssuePage
	if err == nil {
		issues, err = s.Projects.Issues(r.Context(), who, project.Name, filter)
	}
	s.Present(w, r, err, projectPage(project, filter.Status, issues))
}

func (s *Pages) askToIgnore(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	request := projects.IgnoreRequest{Reason: inputs.Get("reason"), For: inputs.Get("for")}
	_, err := s.Projects.IgnoreIssue(r.Context(), who, r.PathValue("name"), r.PathValue("fingerprint"), request)
	s.Conclude(w, r, err, "/projects/"+url.PathEscape(r.PathValue("name")),
		"Asked. The issue stays open until someone else accepts its risk from their inbox.")
}

var issueTones = map[string]web.Tone{"error": web.Danger, "warning": web.Warning, "info": web.Info}

func issueTab(p projects.Project, status projects.IssueStatus) string {
	return "/projects/" + p.Name + "?status=" + string(status)
}

func issueTabs(p projects.Project) []Destination {
	tab := func(status projects.IssueStatus, n int) Destination {
		return Destination{Label: fmt.Sprintf("%s (%d)", web.Humanize(string(status)), n), Path: issueTab(p, status)}
	}
	return []Destination{tab(projects.IssueOpen, p.Open), tab(projects.IssueIgnored, p.Ignored), tab(projects.IssueResolved, p.Resolved)}
}

func issueIgnoring(p projects.Project, issue projects.Issue) Confirmation {
	return Confirmation{
		ID: "ignore-" + issue.Fingerprint, Label: "Ask to ignore", Question: "Ask to ignore this issue?",
		Consequence: fmt.Sprintf("The request goes to %s. You cannot accept it yourself.", web.AssigneeNames(p.AcceptBy)),
		Path:        "/projects/" + p.Name + "/issues/" + issue.Fingerprint + "/ignore",
	}
}

func projectFrameworks(p projects.Project) string {
	return cmp.Or(strings.ToUpper(strings.Join(p.Frameworks, ", ")), "All rules")
}

func projectRevision(r projects.Revision) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.12s", r.Branch, r.Commit))
}

// A trendChart draws one step for each change, in a box 100 high and as wide as there are steps.
type trendChart struct {
	points  []projects.TrendPoint
	highest int
}

func newTrendChart(points []projects.TrendPoint) trendChart {
	c := trendChart{points, 1}
	for _, point := range points {
		c.highest = max(c.highest, point.Unresolved)
	}
	return c
}

func (c trendChart) line() string {
	var path strings.Builder
	for i, point := range c.points {
		move := "L"
		if i == 0 {
			move = "M"
		}
		fmt.Fprintf(&path, "%s%d %.1fh1", move, i, 100-96*float64(point.Unresolved)/float64(c.highest))
	}
	return path.String()
}

func (c trendChart) description() string {
	return fmt.Sprintf("From %d to %d unresolved issues", c.points[0].Unresolved, c.points[len(c.points)-1].Unresolved)
}

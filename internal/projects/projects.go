package projects

import (
	"context"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// ProjectSettings describe a project: a body of code whose findings are tracked as issues.
type ProjectSettings struct {
	Name string `json:"name"`
	// Frameworks choose the rules that apply. Empty means all rules.
	Frameworks []string `json:"frameworks,omitempty"`
	// AcceptBy may accept an issue's risk: addresses, or role:NAME. The default is role:admin.
	AcceptBy []string `json:"accept_by,omitempty"`
}

// A Project is its settings, and where its issues stand.
type Project struct {
	ProjectSettings
	CreatedAt time.Time `json:"created_at"`
	LastScan  *Stamp    `json:"last_scan,omitempty"`
	// Open, Ignored and Resolved count issues. Blocking counts the open errors.
	Open     int `json:"open"`
	Blocking int `json:"blocking"`
	Ignored  int `json:"ignored"`
	Resolved int `json:"resolved"`
	// Trend holds the last 100 changes, oldest first. A list of projects leaves it out.
	Trend []TrendPoint `json:"trend,omitempty"`
}

// A TrendPoint is the number of open and ignored issues from some time on.
type TrendPoint struct {
	At         time.Time `json:"at"`
	Unresolved int       `json:"unresolved"`
}

// A Revision is where the caller says that its files came from. The server cannot check it.
type Revision struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// A Stamp says when something happened to a project, and by whom.
type Stamp struct {
	At time.Time    `json:"at"`
	By access.Actor `json:"by"`
	Revision
}

// A ProjectPage is part of a list of projects. The last has no NextCursor.
type ProjectPage struct {
	Projects   []Project `json:"projects"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

func (given ProjectSettings) clean() (s ProjectSettings, err error) {
	const maxAcceptors = 50
	wrong := forms.Errors{}
	if s.Name, err = access.ParseProject(given.Name); err != nil {
		wrong["name"] = err.Error()
	}
	if s.Frameworks, err = scan.CheckFrameworks(given.Frameworks); err != nil {
		return s, err
	}
	for _, typed := range given.AcceptBy {
		person, err := access.ParseAssignee(typed)
		if s.AcceptBy = append(s.AcceptBy, person); err != nil || len(s.AcceptBy) > maxAcceptors {
			wrong["accept_by"] = "must be up to 50 e-mail addresses or role:NAME entries"
		}
	}
	if len(s.AcceptBy) == 0 {
		s.AcceptBy = []string{access.RolePrefix + access.AdminRole}
	}
	if len(wrong) > 0 {
		return s, fault.From(wrong)
	}
	return s, nil
}

// CreateProject makes a project with no issues.
func (svc *Service) CreateProject(ctx context.Context, p access.Principal, settings ProjectSettings) (project Project, err error) {
	if err := permit.Admin(p, "create a project"); err != nil {
		return project, err
	}
	if settings, err = settings.clean(); err != nil {
		return project, err
	}
	err = svc.withProjectStream(ctx, settings.Name, func(s *projectState) error {
		if s.project.Name != "" {
			return fault.New(fault.Conflict, "the project %s exists already", settings.Name).WithHint("Use another name.")
		}
		if err := s.commit(ctx, &settings, projectEvent{kind: projectCreated, By: p.Actor, Settings: &settings}); err != nil {
			return err
		}
		project, err = svc.describeProject(ctx, s)
		return err
	})
	return project, err
}

// DeleteProject removes a project with its issues. Its events stay in the log.
func (svc *Service) DeleteProject(ctx context.Context, p access.Principal, name string) error {
	if err := permit.Admin(p, "delete a project"); err != nil {
		return err
	}
	return svc.withProject(ctx, p, name, func(s *projectState) error {
		return s.commit(ctx, nil, projectEvent{kind: projectDeleted, By: p.Actor})
	})
}

// Project describes one project, with its trend.
func (svc *Service) Project(ctx context.Context, p access.Principal, name string) (project Project, err error) {
	if err := permit.Tool(p, "list_projects"); err != nil {
		return project, err
	}
	err = svc.withProject(ctx, p, name, func(s *projectState) error {
		project, err = svc.describeProject(ctx, s)
		return err
	})
	return project, err
}

// List lists the projects in p's scope, by name.
func (svc *Service) List(ctx context.Context, p access.Principal, page journal.Page) (ProjectPage, error) {
	if err := permit.Tool(p, "list_projects"); err != nil {
		return ProjectPage{}, err
	}
	names, next, err := journal.PageOf(
		ctx,
		svc.projectRecords(),
		"",
		page,
		func(s *ProjectSettings) (string, bool) { return s.Name, p.ReachesProject(s.Name) },
	)
	if err != nil {
		return ProjectPage{}, err
	}
	result := ProjectPage{Projects: []Project{}, NextCursor: next}
	for _, name := range names {
		switch project, err := svc.Project(ctx, p, name); {
		case err == nil:
			project.Trend = nil
			result.Projects = append(result.Projects, project)
		case fault.From(err).Code != fault.NotFound: // else it was deleted just now
			return ProjectPage{}, err
		}
	}
	return result, nil
}

func (svc *Service) describeProject(ctx context.Context, s *projectState) (Project, error) {
	project := s.project
	project.Frameworks, project.AcceptBy, project.Trend = slices.Clone(
		project.Frameworks,
	), slices.Clone(
		project.AcceptBy,
	), slices.Clone(
		project.Trend,
	)
	if project.LastScan != nil {
		project.LastScan = new(*project.LastScan)
	}
	for _, tracked := range s.issues {
		switch issue, err := svc.describeIssue(ctx, tracked); {
		case err != nil:
			return Project{}, err
		case issue.Status == IssueResolved:
			project.Resolved++
		case issue.Status == IssueIgnored:
			project.Ignored++
		case issue.Severity == "error":
			project.Blocking++
			fallthrough
		default:
			project.Open++
		}
	}
	return project, nil
}

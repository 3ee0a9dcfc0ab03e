package identity

import (
	"context"
	"regexp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Group is a saved selector of tools.
type Group struct {
	Name  string          `json:"name"`
	Tools access.Selector `json:"tools"`
}

// A GroupPage is part of a list of groups. The last has no NextCursor.
type GroupPage struct {
	Groups     []Group `json:"groups"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

var groupName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func (svc *Service) groups() journal.Records[Group] {
	return journal.Records[Group]{Journal: svc.Journal, Kind: "group"}
}

func errNoSuchGroup(name string) error {
	return fault.New(fault.NotFound, "there is no group %.64q", name)
}

// SaveGroup creates or replaces a group.
func (svc *Service) SaveGroup(ctx context.Context, p access.Principal, g Group) (Group, error) {
	if err := permit.Admin(p, "save a group"); err != nil {
		return Group{}, err
	}
	if !groupName.MatchString(g.Name) {
		return Group{}, fault.From(forms.Errors{"name": `must be up to 40 small letters, digits, "_" and "-"`})
	}
	names, err := svc.catalog.ToolNames(ctx)
	if err != nil {
		return Group{}, err
	}
	if g.Tools, err = g.Tools.Clean(names); err != nil {
		return Group{}, fault.From(forms.Errors{"tools": err.Error()})
	}
	return g, svc.groups().Put(ctx, g.Name, journal.Change{Type: "group.saved", By: p.Actor}, g)
}

// Groups lists groups by name.
func (svc *Service) Groups(ctx context.Context, p access.Principal, page journal.Page) (result GroupPage, err error) {
	if err := permit.Admin(p, "list groups"); err != nil {
		return result, err
	}
	result.Groups, result.NextCursor, err = journal.PageOf(ctx, svc.groups(), "", page, func(g *Group) (Group, bool) { return *g, true })
	return result, err
}

// DeleteGroup removes a group.
func (svc *Service) DeleteGroup(ctx context.Context, p access.Principal, name string) error {
	if err := permit.Admin(p, "delete a group"); err != nil {
		return err
	}
	existed, err := svc.groups().Delete(ctx, name, journal.Change{Type: "group.deleted", By: p.Actor})
	if err == nil && !existed {
		return errNoSuchGroup(name)
	}
	return err
}

// Narrow returns p with only those of its tools that a group also selects.
func (svc *Service) Narrow(ctx context.Context, p access.Principal, group string) (access.Principal, error) {
	g, err := svc.groups().Get(ctx, group)
	switch {
	case err != nil:
		return access.Principal{}, err
	case g == nil:
		return access.Principal{}, errNoSuchGroup(group)
	}
	return p.Within(g.Tools), nil
}

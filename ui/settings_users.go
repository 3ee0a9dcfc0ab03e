package ui

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
)

func (s *site) listUsers(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showUsers(w, r, who, entryForm{}, identity.SavedUser{})
}

// showUsers gives the password link of invited, if there is one.
func (s *site) showUsers(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm, invited identity.SavedUser) {
	page, err := s.engine.Identity.Users(r.Context(), who, cursorPage(r))
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.render(w, r, f.status(), usersPage(page, f, invited))
}

// saveUser changes a user's roles, or else invites someone. An invitation that names no role leaves those of a known user.
func (s *site) saveUser(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	roles, changesRoles := commaList(inputs.Get("roles")), inputs.Has("change")
	if inputs.Get("admin") == "true" {
		roles = append(roles, access.AdminRole)
	} else if slices.ContainsFunc(roles, func(role string) bool { return strings.EqualFold(role, access.AdminRole) }) {
		s.showUsers(w, r, who, entryForm{inputs, map[string]string{"roles": "to give the role admin, tick Administrator"}}, identity.SavedUser{})
		return
	}
	request := identity.UserRequest{NoLink: changesRoles, Existing: changesRoles || inputs.Has("existing")}
	if changesRoles || len(roles) > 0 {
		request.Roles = roles
	}
	saved, err := s.engine.Identity.SaveUser(r.Context(), who, inputs.Get("email"), request)
	switch f, refused := refusedEntry(inputs, err); {
	case refused:
		s.showUsers(w, r, who, f, identity.SavedUser{})
	case err != nil || changesRoles:
		s.conclude(w, r, err, "/settings/users", "Saved the roles of "+saved.Email+".")
	default:
		s.showUsers(w, r, who, entryForm{}, saved)
	}
}

func (s *site) removeUser(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	email := inputs.Get("email")
	s.conclude(w, r, s.engine.Identity.RemoveUser(r.Context(), who, email), "/settings/users", "Removed "+email+".")
}

// roleControls keep the role admin out of the text, where a slip could give it.
func roleControls(f entryForm, idSuffix string) []*control {
	controls := []*control{
		f.fill(control{name: "roles", label: "Roles", note: "Separated by commas, such as finance, hr-lead."}),
		f.fill(control{widget: checkboxWidget, name: "admin", label: "Administrator", note: "Sees every run, and can change everything."}),
	}
	for _, c := range controls {
		c.id += idSuffix
	}
	return controls
}

func rolesEntry(u identity.User) entryForm {
	others := slices.DeleteFunc(slices.Clone(u.Roles), func(role string) bool { return role == access.AdminRole })
	return entryForm{inputs: url.Values{"roles": {strings.Join(others, ", ")}, "admin": {strconv.FormatBool(len(others) < len(u.Roles))}}}
}

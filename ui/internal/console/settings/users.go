package settings

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
)

func (s *Pages) listUsers(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showUsers(w, r, who, entryForm{}, identity.SavedUser{})
}

// showUsers gives the password link of invited, if there is one.
func (s *Pages) showUsers(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm, invited identity.SavedUser) {
	page, err := s.Identity.Users(r.Context(), who, console.CursorPage(r))
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	s.Render(w, r, f.status(), usersPage(page, f, invited))
}

// saveUser changes a user's roles, or else invites someone. An invitation that names no role leaves those of a known user.
func (s *Pages) saveUser(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	roles, changesRoles := web.CommaList(inputs.Get("roles")), inputs.Has("change")
	if inputs.Get("admin") == "true" {
		roles = append(roles, access.AdminRole)
	} else if slices.ContainsFunc(roles, func(role string) bool { return strings.EqualFold(role, access.AdminRole) }) {
		s.showUsers(w, r, who, entryForm{
			inputs, map[string]string{"roles": "to give the role admin, tick Administrator"},
		}, identity.SavedUser{})
		return
	}
	request := identity.UserRequest{NoLink: changesRoles, Existing: changesRoles || inputs.Has("existing")}
	if changesRoles || len(roles) > 0 {
		request.Roles = roles
	}
	saved, err := s.Identity.SaveUser(r.Context(), who, inputs.Get("email"), request)
	switch f, refused := refusedEntry(inputs, err); {
	case refused:
		s.showUsers(w, r, who, f, identity.SavedUser{})
	case err != nil || changesRoles:
		s.Conclude(w, r, err, "/settings/users", "Saved the roles of "+saved.Email+".")
	default:
		s.showUsers(w, r, who, entryForm{}, saved)
	}
}

func (s *Pages) removeUser(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	email := inputs.Get("email")
	s.Conclude(w, r, s.Identity.RemoveUser(r.Context(), who, email), "/settings/users", "Removed "+email+".")
}

// roleControls keep the role admin out of the text, where a slip could give it.
func roleControls(f entryForm, idSuffix string) []*web.Control {
	controls := []*web.Control{
		f.fill(web.Control{Name: "roles", Label: "Roles", Note: "Separated by commas, such as finance, hr-lead."}),
		f.fill(web.Control{
			Widget: web.CheckboxWidget, Name: "admin", Label: "Administrator", Note: "Sees every run, and can change everything.",
		}),
	}
	for _, c := range controls {
		c.ID += idSuffix
	}
	return controls
}

func rolesEntry(u identity.User) entryForm {
	others := slices.DeleteFunc(slices.Clone(u.Roles), func(role string) bool { return role == access.AdminRole })
	return entryForm{inputs: url.Values{"roles": {strings.Join(others, ", ")}, "admin": {strconv.FormatBool(len(others) < len(u.Roles))}}}
}

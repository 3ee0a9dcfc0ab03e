package settings

import (
	"net/http"
	"net/url"
	"strings"

	reports "github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) settingRoutes(mux *http.ServeMux) {
	toMCP := func(w http.ResponseWriter, r *http.Request, _ access.Principal) { s.Redirect(w, r, "/settings/mcp") }
	for pattern, handler := range map[string]console.Handler{
		"GET /settings/{$}":                     toMCP,
		"GET /settings":                         toMCP,
		"GET /settings/mcp":                     s.showMCP,
		"POST /settings/mcp":                    s.WithInputs(s.switchMCP),
		"GET " + console.NewTokenPath:           s.askToken,
		"POST " + console.NewTokenPath:          s.WithInputs(s.createToken),
		"POST " + previewPath:                   s.WithInputs(s.previewGrant),
		"POST /settings/mcp/tokens/{id}/links":  s.WithInputs(s.switchLinks),
		"POST /settings/mcp/tokens/{id}/revoke": s.revokeToken,
		"GET /settings/groups":                  s.listGroups,
		"POST /settings/groups":                 s.WithInputs(s.saveGroup),
		"POST /settings/groups/{name}/delete":   s.deleteGroup,
		"GET /settings/files":                   s.listFiles,
		"POST /settings/files":                  s.uploadFiles,
		"GET /settings/files/download":          s.downloadStoredFile,
		"POST /settings/files/delete":           s.deleteFile,
		"GET /settings/users":                   s.listUsers,
		"POST /settings/users":                  s.WithInputs(s.saveUser),
		"POST /settings/users/remove":           s.WithInputs(s.removeUser),
		"GET /settings/audit":                   s.showAudit,
	} {
		mux.HandleFunc(pattern, s.ForAdmins(handler))
	}
}

// An entryForm adds to a list of settings. After a refusal it keeps what was typed.
type entryForm struct {
	inputs url.Values
	wrong  map[string]string
}

// refusedEntry reports whether err is about the form's fields.
func refusedEntry(inputs url.Values, err error) (entryForm, bool) {
	if err == nil {
		return entryForm{}, false
	}
	f := entryForm{inputs, fault.From(err).Fields}
	return f, len(f.wrong) > 0
}

func (f entryForm) status() int {
	if len(f.wrong) > 0 {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

func (f entryForm) fill(c web.Control) *web.Control {
	c.ID, c.Value, c.InputType, c.Autocomplete = "entry-"+c.Name, f.inputs.Get(c.Name), "text", "off"
	c.Problem, c.Autofocus = web.Capitalize(f.wrong[c.Name]), f.wrong[c.Name] != ""
	return &c
}

func (s *Pages) showAudit(w http.ResponseWriter, r *http.Request, who access.Principal) {
	page, err := s.Console.Audit(r.Context(), who, console.CursorPage(r))
	s.Present(w, r, err, auditPage(page))
}

var auditGlyphs = map[string]web.Glyph{
	"ruleset": web.BranchGlyph, "proposal": web.ProposalGlyph, "token": web.LockGlyph, "group": web.LinesGlyph,
	"user": web.PersonGlyph, "switch": web.SlidersGlyph, "file": web.FileGlyph,
	"project": web.FolderGlyph,
}

// auditWording turns token.revoked into "Token revoked", and says where the subject is shown, if anywhere.
func auditWording(entry reports.AuditEntry) (g web.Glyph, what, path string) {
	kind, verb, _ := strings.Cut(entry.Type, ".")
	g = auditGlyphs[kind]
	switch kind {
	case "ruleset":
		kind, path = "rule set", console.RulesetPath(entry.Subject)
	case "proposal":
		path = console.ProposalPath(entry.Subject)
	}
	return g, web.Humanize(kind + " " + verb), path
}

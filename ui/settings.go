package ui

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) settingRoutes(mux *http.ServeMux) {
	toMCP := func(w http.ResponseWriter, r *http.Request, _ access.Principal) { s.redirect(w, r, "/settings/mcp") }
	for pattern, handler := range map[string]consoleHandler{
		"GET /settings/{$}":                     toMCP,
		"GET /settings":                         toMCP,
		"GET /settings/mcp":                     s.showMCP,
		"POST /settings/mcp":                    s.withInputs(s.switchMCP),
		"GET " + newTokenPath:                   s.askToken,
		"POST " + newTokenPath:                  s.withInputs(s.createToken),
		"POST " + previewPath:                   s.withInputs(s.previewGrant),
		"POST /settings/mcp/tokens/{id}/links":  s.withInputs(s.switchLinks),
		"POST /settings/mcp/tokens/{id}/revoke": s.revokeToken,
		"GET /settings/groups":                  s.listGroups,
		"POST /settings/groups":                 s.withInputs(s.saveGroup),
		"POST /settings/groups/{name}/delete":   s.deleteGroup,
		"GET /settings/files":                   s.listFiles,
		"POST /settings/files":                  s.uploadFiles,
		"GET /settings/files/download":          s.downloadStoredFile,
		"POST /settings/files/delete":           s.deleteFile,
		"GET /settings/users":                   s.listUsers,
		"POST /settings/users":                  s.withInputs(s.saveUser),
		"POST /settings/users/remove":           s.withInputs(s.removeUser),
		"GET /settings/audit":                   s.showAudit,
	} {
		mux.HandleFunc(pattern, s.forAdmins(handler))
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

func (f entryForm) fill(c control) *control {
	c.id, c.value, c.inputType, c.autocomplete = "entry-"+c.name, f.inputs.Get(c.name), "text", "off"
	c.problem, c.autofocus = capitalize(f.wrong[c.name]), f.wrong[c.name] != ""
	return &c
}

func (s *site) showAudit(w http.ResponseWriter, r *http.Request, who access.Principal) {
	page, err := s.engine.Console.Audit(r.Context(), who, cursorPage(r))
	s.present(w, r, err, auditPage(page))
}

var auditGlyphs = map[string]glyph{
	"ruleset": branchGlyph, "proposal": proposalGlyph, "token": lockGlyph, "group": linesGlyph, "user": personGlyph, "switch": slidersGlyph, "file": fileGlyph,
	"project": folderGlyph,
}

// auditWording turns token.revoked into "Token revoked", and says where the subject is shown, if anywhere.
func auditWording(entry console.AuditEntry) (g glyph, what, path string) {
	kind, verb, _ := strings.Cut(entry.Type, ".")
	g = auditGlyphs[kind]
	switch kind {
	case "ruleset":
		kind, path = "rule set", rulesetPath(entry.Subject)
	case "proposal":
		path = proposalPath(entry.Subject)
	}
	return g, humanize(kind + " " + verb), path
}

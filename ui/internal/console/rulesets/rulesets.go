package rulesets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/triggers"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

func (s *Pages) rulesetRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /rulesets", s.ForAdmins(s.listRulesets))
	mux.HandleFunc("GET "+newRulesetPath, s.ForAdmins(s.openBlankEditor))
	mux.HandleFunc("POST "+newRulesetPath, s.ForAdmins(func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		s.useEditor(w, r, rulesetView{who: who})
	}))
	for pattern, handler := range map[string]rulesetHandler{
		"GET /rulesets/{name}":            s.showDiagram,
		"GET /rulesets/{name}/edit":       s.openEditor,
		"POST /rulesets/{name}/edit":      s.useEditor,
		"GET /rulesets/{name}/versions":   s.showVersions,
		"POST /rulesets/{name}/roll-back": s.rollBackRuleset,
		"GET /rulesets/{name}/start":      s.askInputs,
		"POST /rulesets/{name}/start":     s.startFromInputs,
		"GET /rulesets/{name}/mcp":        s.showRulesetTool,
		"GET /rulesets/{name}/triggers":   s.showTriggers,
		"POST /rulesets/{name}/enable":    s.switchRuleset(true, "Enabled. Runs can start again."),
		"POST /rulesets/{name}/disable":   s.switchRuleset(false, "Disabled. Runs under way go on."),
		"POST /rulesets/{name}/delete":    s.deleteRuleset,
	} {
		mux.HandleFunc(pattern, s.forRuleset(handler))
	}
}

// A rulesetView is a published rule set in front of an administrator.
type rulesetView struct {
	*ruleset.RuleSet
	who     access.Principal
	enabled bool
}

type rulesetHandler func(http.ResponseWriter, *http.Request, rulesetView)

func (v rulesetView) path(rest string) string { return console.RulesetPath(v.Name) + rest }

func (s *Pages) forRuleset(next rulesetHandler) http.HandlerFunc {
	return s.ForAdmins(func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		described, err := s.Catalog.Ruleset(r.Context(), who, r.PathValue("name"))
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		rs, err := s.Catalog.Definition(r.Context(), who, described.Name, described.Version)
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		next(w, r, rulesetView{rs, who, described.Enabled})
	})
}

func (s *Pages) listRulesets(w http.ResponseWriter, r *http.Request, who access.Principal) {
	query := strings.TrimSpace(r.URL.Query().Get("q"))
	all, err := s.Catalog.Rulesets(r.Context(), who, query)
	page, next, badCursor := console.PageAt(r, all)
	s.Present(w, r, cmp.Or(err, badCursor), rulesetsPage(query, page, next))
}

func (s *Pages) switchRuleset(on bool, message string) rulesetHandler {
	return func(w http.ResponseWriter, r *http.Request, v rulesetView) {
		_, err := s.Catalog.SetEnabled(r.Context(), v.who, v.Name, on)
		s.Conclude(w, r, err, v.path(""), message)
	}
}

func (s *Pages) deleteRuleset(w http.ResponseWriter, r *http.Request, v rulesetView) {
	s.Conclude(w, r, s.Catalog.DeleteRuleset(r.Context(), v.who, v.Name), "/rulesets", "Deleted "+v.Name+".")
}

// jsonListing lays out a value for reading.
func jsonListing(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // the page escapes it
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(out.String())
}

func (s *Pages) showRulesetTool(w http.ResponseWriter, r *http.Request, v rulesetView) {
	var tool json.RawMessage
	var prompts []json.RawMessage
	if describe := s.DescribeMCP; describe != nil && !v.Internal {
		tool, prompts = describe(v.RuleSet)
	}
	s.Render(w, r, http.StatusOK, rulesetToolPage(v, tool, prompts))
}

type toolParts struct {
	Name, Description string
	InputSchema       json.RawMessage
}

func toolPartsOf(tool json.RawMessage) (parts toolParts) {
	_ = json.Unmarshal(tool, &parts) // the whole entry is shown as well
	return parts
}

func (s *Pages) showTriggers(w http.ResponseWriter, r *http.Request, v rulesetView) {
	const shown = 5
	next := map[*ruleset.Trigger][]time.Time{}
	var err error
	for _, t := range v.Triggers {
		if t.Cron != nil && v.enabled && err == nil {
			next[t], err = triggers.NextTimes(t.Cron, time.Now(), shown)
		}
	}
	s.Present(w, r, err, rulesetTriggersPage(v, next, s.BaseURL+"/hooks/"+v.Name))
}

package ui

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var liveScript = script("live")

func (s *site) runRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /runs", s.forAdmins(s.listRuns))
	mux.HandleFunc("GET /runs/{id}", s.forAdmins(s.showRun))
	mux.HandleFunc("GET /runs/{id}/events/{number}", s.forAdmins(s.showRunEvent))
	mux.HandleFunc("GET /runs/{id}/events.csv", s.forAdmins(s.exportRunAsCSV))
	mux.HandleFunc("GET /runs/{id}/events.jsonl", s.forAdmins(s.exportRunAsJSON))
	mux.HandleFunc("GET /runs/{id}/files/{name}", s.forAdmins(s.downloadRunFile))
	mux.HandleFunc("POST /runs/{id}/cancel", s.forAdmins(s.cancelRun))
	mux.HandleFunc("POST /runs/{id}/retry", s.forAdmins(s.retryRun))
	mux.HandleFunc("POST /runs/{id}/extend", s.forAdmins(s.withInputs(s.extendRunLink)))
	mux.HandleFunc("POST /runs/{id}/reassign", s.forAdmins(s.withInputs(s.reassignRunForm)))
	mux.HandleFunc("POST /runs/{id}/revoke", s.forAdmins(s.withInputs(s.revokeRunLink)))
}

type runList struct {
	runs.RunPage
	filter   runs.RunFilter
	sought   string
	rulesets []string
}

// runIDPattern also finds an id in a pasted address or line of a log.
var runIDPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`)

func (s *site) listRuns(w http.ResponseWriter, r *http.Request, who access.Principal) {
	query := r.URL.Query()
	list := runList{sought: strings.TrimSpace(query.Get("id"))}
	list.filter = runs.RunFilter{Ruleset: query.Get("ruleset"), Status: runs.Status(query.Get("status")), Page: cursorPage(r)}
	var err error
	if list.sought == "" {
		list.RunPage, err = s.engine.Runs.List(r.Context(), who, list.filter)
	} else {
		var found runs.RunOutline
		if found, err = s.engine.Runs.RunOutline(r.Context(), who, runIDPattern.FindString(list.sought)); err == nil {
			s.redirect(w, r, "/runs/"+found.RunID)
			return
		}
	}
	if err != nil && !fault.Is(err, fault.NotFound) {
		s.fail(w, r, err)
		return
	}
	published, err := s.engine.Catalog.Rulesets(r.Context(), who, "")
	if err != nil {
		s.fail(w, r, err)
		return
	}
	for _, rs := range published {
		list.rulesets = append(list.rulesets, rs.Name)
	}
	s.render(w, r, http.StatusOK, runsPage(list))
}

package console

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) runRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /runs", s.ForAdmins(s.listRuns))
	mux.HandleFunc("GET /runs/{id}", s.ForAdmins(s.showRun))
	mux.HandleFunc("GET /runs/{id}/events/{number}", s.ForAdmins(s.showRunEvent))
	mux.HandleFunc("GET /runs/{id}/events.csv", s.ForAdmins(s.exportRunAsCSV))
	mux.HandleFunc("GET /runs/{id}/events.jsonl", s.ForAdmins(s.exportRunAsJSON))
	mux.HandleFunc("GET /runs/{id}/files/{name}", s.ForAdmins(s.downloadRunFile))
	mux.HandleFunc("POST /runs/{id}/cancel", s.ForAdmins(s.cancelRun))
	mux.HandleFunc("POST /runs/{id}/retry", s.ForAdmins(s.retryRun))
	mux.HandleFunc("POST /runs/{id}/extend", s.ForAdmins(s.WithInputs(s.extendRunLink)))
	mux.HandleFunc("POST /runs/{id}/reassign", s.ForAdmins(s.WithInputs(s.reassignRunForm)))
	mux.HandleFunc("POST /runs/{id}/revoke", s.ForAdmins(s.WithInputs(s.revokeRunLink)))
}

type runList struct {
	runs.RunPage
	filter   runs.RunFilter
	sought   string
	rulesets []string
}

// runIDPattern also finds an id in a pasted address or line of a log.
var runIDPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`)

func (s *Pages) listRuns(w http.ResponseWriter, r *http.Request, who access.Principal) {
	query := r.URL.Query()
	list := runList{sought: strings.TrimSpace(query.Get("id"))}
	list.filter = runs.RunFilter{Ruleset: query.Get("ruleset"), Status: runs.Status(query.Get("status")), Page: CursorPage(r)}
	var err error
	if list.sought == "" {
		list.RunPage, err = s.Runs.List(r.Context(), who, list.filter)
	} else {
		var found runs.RunOutline
		if found, err = s.Runs.RunOutline(r.Context(), who, runIDPattern.FindString(list.sought)); err == nil {
			s.Redirect(w, r, "/runs/"+found.RunID)
			return
		}
	}
	if err != nil && !fault.Is(err, fault.NotFound) {
		s.Fail(w, r, err)
		return
	}
	published, err := s.Catalog.Rulesets(r.Context(), who, "")
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	for _, rs := range published {
		list.rulesets = append(list.rulesets, rs.Name)
	}
	s.Render(w, r, http.StatusOK, runsPage(list))
}

package ui

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/workflow/access"
)

func (s *site) proposalRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /proposals", s.forAdmins(s.listProposals))
	mux.HandleFunc("GET /proposals/{id}", s.forAdmins(s.showProposal))
	mux.HandleFunc("POST /proposals/{id}/accept", s.forAdmins(s.acceptProposal))
	mux.HandleFunc("POST /proposals/{id}/reject", s.forAdmins(s.withInputs(s.rejectProposal)))
}

func proposalPath(id string) string { return "/proposals/" + url.PathEscape(id) }

func proposalTitle(p review.ProposalSummary) string {
	var names []string
	verb := "Add "
	for _, rs := range p.Rulesets {
		if names = append(names, rs.Name); rs.Base != "" {
			verb = "Change "
		}
	}
	if len(names) == 0 {
		return "A draft with errors"
	}
	return verb + strings.Join(names, ", ")
}

func (s *site) listProposals(w http.ResponseWriter, r *http.Request, who access.Principal) {
	status := r.URL.Query().Get("status")
	page, err := s.engine.Review.Proposals(r.Context(), who, catalog.ProposalStatus(status), cursorPage(r))
	s.present(w, r, err, proposalsPage(status, page))
}

func (s *site) showProposal(w http.ResponseWriter, r *http.Request, who access.Principal) {
	p, err := s.engine.Review.Proposal(r.Context(), who, r.PathValue("id"))
	var runs []review.ReplayedRun
	if p.Replay != nil {
		runs = slices.Concat(p.Replay.Runs, p.Replay.UnknownRuns)
	}
	runs, next, badCursor := pageAt(r, runs)
	s.present(w, r, cmp.Or(err, badCursor), proposalPage(p, runs, next))
}

func (s *site) acceptProposal(w http.ResponseWriter, r *http.Request, who access.Principal) {
	_, err := s.engine.Review.AcceptProposal(r.Context(), who, r.PathValue("id"))
	s.conclude(w, r, err, proposalPath(r.PathValue("id")), "Accepted and published.")
}

func (s *site) rejectProposal(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	_, err := s.engine.Review.RejectProposal(r.Context(), who, r.PathValue("id"), strings.TrimSpace(inputs.Get("reason")))
	s.conclude(w, r, err, proposalPath(r.PathValue("id")), "Rejected. Nothing was published.")
}

// verdictLines words what a run came to, with those of its outputs that differ.
func verdictLines(v *dryrun.Verdict, changedOutputs []string) (lines []string) {
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			lines = append(lines, label+text)
		}
	}
	add("Decision: ", v.Decision)
	add("Error: ", v.Error)
	for _, name := range changedOutputs {
		if value, shown := v.Outputs[name]; shown {
			add(name+": ", jsonListing(value))
		}
	}
	add("Found: ", v.Findings...)
	add("Asked at: ", v.Asked...)
	add("Performed: ", v.Performed...)
	return lines
}

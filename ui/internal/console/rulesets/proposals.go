package rulesets

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/workflow/access"
)

func (s *Pages) proposalRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /proposals", s.ForAdmins(s.listProposals))
	mux.HandleFunc("GET /proposals/{id}", s.ForAdmins(s.showProposal))
	mux.HandleFunc("POST /proposals/{id}/accept", s.ForAdmins(s.acceptProposal))
	mux.HandleFunc("POST /proposals/{id}/reject", s.ForAdmins(s.WithInputs(s.rejectProposal)))
}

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

func (s *Pages) listProposals(w http.ResponseWriter, r *http.Request, who access.Principal) {
	status := r.URL.Query().Get("status")
	page, err := s.Review.Proposals(r.Context(), who, catalog.ProposalStatus(status), console.CursorPage(r))
	s.Present(w, r, err, proposalsPage(status, page))
}

func (s *Pages) showProposal(w http.ResponseWriter, r *http.Request, who access.Principal) {
	p, err := s.Review.Proposal(r.Context(), who, r.PathValue("id"))
	var runs []review.ReplayedRun
	if p.Replay != nil {
		runs = slices.Concat(p.Replay.Runs, p.Replay.UnknownRuns)
	}
	runs, next, badCursor := console.PageAt(r, runs)
	s.Present(w, r, cmp.Or(err, badCursor), proposalPage(p, runs, next))
}

func (s *Pages) acceptProposal(w http.ResponseWriter, r *http.Request, who access.Principal) {
	_, err := s.Review.AcceptProposal(r.Context(), who, r.PathValue("id"))
	s.Conclude(w, r, err, console.ProposalPath(r.PathValue("id")), "Accepted and published.")
}

func (s *Pages) rejectProposal(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	_, err := s.Review.RejectProposal(r.Context(), who, r.PathValue("id"), strings.TrimSpace(inputs.Get("reason")))
	s.Conclude(w, r, err, console.ProposalPath(r.PathValue("id")), "Rejected. Nothing was published.")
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

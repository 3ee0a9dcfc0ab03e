package ui

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) inboxRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /inbox", s.forUsers(s.showInbox))
	mux.HandleFunc("GET /inbox/answered", s.forUsers(s.showAnswered))
	mux.HandleFunc("GET /inbox/handed-over", s.forUsers(s.showHandedOver))
	mux.HandleFunc("GET /inbox/all", s.forAdmins(s.showOpenForms))
	mux.HandleFunc("POST /inbox/hand-over", s.forUsers(s.withInputs(s.handOverFromInbox)))
}

func inboxTabs(who access.Principal) []destination {
	tabs := []destination{{label: "Waiting for you", path: "/inbox"}, {label: "Answered", path: "/inbox/answered"}, {label: "Handed over", path: "/inbox/handed-over"}}
	if who.IsAdmin() {
		tabs = append(tabs, destination{label: "All open forms", path: "/inbox/all"})
	}
	return tabs
}

func (s *site) showInbox(w http.ResponseWriter, r *http.Request, who access.Principal) {
	waiting, err := s.engine.Runs.Inbox(r.Context(), who, cursorPage(r))
	s.present(w, r, err, inboxPage(waiting))
}

func (s *site) showAnswered(w http.ResponseWriter, r *http.Request, who access.Principal) {
	given, err := s.engine.Runs.Answered(r.Context(), who, journal.Page{Cursor: cursorPage(r).Cursor, Limit: 25})
	s.present(w, r, err, inboxAnsweredPage(given))
}

func (s *site) showHandedOver(w http.ResponseWriter, r *http.Request, who access.Principal) {
	given, err := s.engine.Runs.HandedOver(r.Context(), who, cursorPage(r))
	s.present(w, r, err, inboxHandedOverPage(given))
}

func (s *site) showOpenForms(w http.ResponseWriter, r *http.Request, who access.Principal) {
	open, err := s.engine.Runs.Forms(r.Context(), who, cursorPage(r))
	s.present(w, r, err, inboxOfAllPage(open))
}

func (s *site) handOverFromInbox(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	to := strings.TrimSpace(inputs.Get("to"))
	err := s.engine.Runs.HandOver(r.Context(), who, inputs.Get("link"), to)
	if err != nil && fault.From(err).Fields["to"] != "" {
		err = fault.New(fault.InvalidValues, "the form was not handed over to %.80q: %s", to, fault.From(err).Fields["to"])
	}
	message := "Handed over to " + to + "."
	if err == nil {
		if h, err := s.engine.Runs.Handover(r.Context(), who, inputs.Get("link")); err == nil {
			message = handoverOutcome(h).text + " You can find it, and take it back, under “Handed over”."
		}
	}
	s.conclude(w, r, err, "/inbox", message)
}

// finish ends a visit to a form, and leads someone who is signed in on to their others.
func (s *site) finish(w http.ResponseWriter, r *http.Request, o outcome) {
	page := outcomePage(o)
	if s.principal(r).Kind == access.KindUser {
		page = onwardPage(o, "/inbox", "See what else is waiting")
	}
	s.render(w, r, http.StatusOK, page)
}

package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/ui/internal/formpage"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) inboxRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /inbox", s.forUsers(s.showInbox))
	mux.HandleFunc("GET /inbox/answered", s.forUsers(s.showAnswered))
	mux.HandleFunc("GET /inbox/handed-over", s.forUsers(s.showHandedOver))
	mux.HandleFunc("GET /inbox/all", s.ForAdmins(s.showOpenForms))
	mux.HandleFunc("POST /inbox/hand-over", s.forUsers(s.WithInputs(s.handOverFromInbox)))
}

func inboxTabs(who access.Principal) []Destination {
	tabs := []Destination{
		{Label: "Waiting for you", Path: "/inbox"}, {Label: "Answered", Path: "/inbox/answered"},
		{Label: "Handed over", Path: "/inbox/handed-over"},
	}
	if who.IsAdmin() {
		tabs = append(tabs, Destination{Label: "All open forms", Path: "/inbox/all"})
	}
	return tabs
}

func (s *Pages) showInbox(w http.ResponseWriter, r *http.Request, who access.Principal) {
	waiting, err := s.Runs.Inbox(r.Context(), who, CursorPage(r))
	s.Present(w, r, err, inboxPage(waiting))
}

func (s *Pages) showAnswered(w http.ResponseWriter, r *http.Request, who access.Principal) {
	given, err := s.Runs.Answered(r.Context(), who, journal.Page{Cursor: CursorPage(r).Cursor, Limit: 25})
	s.Present(w, r, err, inboxAnsweredPage(given))
}

func (s *Pages) showHandedOver(w http.ResponseWriter, r *http.Request, who access.Principal) {
	given, err := s.Runs.HandedOver(r.Context(), who, CursorPage(r))
	s.Present(w, r, err, inboxHandedOverPage(given))
}

func (s *Pages) showOpenForms(w http.ResponseWriter, r *http.Request, who access.Principal) {
	open, err := s.Runs.Forms(r.Context(), who, CursorPage(r))
	s.Present(w, r, err, inboxOfAllPage(open))
}

func (s *Pages) handOverFromInbox(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	to := strings.TrimSpace(inputs.Get("to"))
	err := s.Runs.HandOver(r.Context(), who, inputs.Get("link"), to)
	if err != nil && fault.From(err).Fields["to"] != "" {
		err = fault.New(fault.InvalidValues, "the form was not handed over to %.80q: %s", to, fault.From(err).Fields["to"])
	}
	message := "Handed over to " + to + "."
	if err == nil {
		if h, err := s.Runs.Handover(r.Context(), who, inputs.Get("link")); err == nil {
			message = formpage.HandoverOutcome(h).Text + " You can find it, and take it back, under “Handed over”."
		}
	}
	s.Conclude(w, r, err, "/inbox", message)
}

package ui

import "net/http"

func (s *site) enterRoutes(mux *http.ServeMux) { mux.HandleFunc("GET /enter/{token}", s.enter) }

// enter follows a sign-in link.
func (s *site) enter(w http.ResponseWriter, r *http.Request) {
	session, err := s.engine.Identity.SignInByLink(r.Context(), r.PathValue("token"))
	if err != nil {
		s.refuseTicket(w, r, err, "It works for 12 hours, and only until you sign out.", "/sign-in")
		return
	}
	s.beginSession(w, r, session, "/")
}

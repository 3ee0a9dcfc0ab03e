package signin

import "net/http"

func (s *Pages) enterRoutes(mux *http.ServeMux) { mux.HandleFunc("GET /enter/{token}", s.enter) }

// enter follows a sign-in link.
func (s *Pages) enter(w http.ResponseWriter, r *http.Request) {
	session, err := s.Identity.SignInByLink(r.Context(), r.PathValue("token"))
	if err != nil {
		s.RefuseTicket(w, r, err, "It works for 12 hours, and only until you sign out.", "/sign-in")
		return
	}
	s.beginSession(w, r, session, "/")
}

package signin

import (
	"net/http"

	"github.com/fermata/fermata/internal/identity"
)

func (s *Pages) setUpRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /set-up/{token}", s.setUp)
	mux.HandleFunc("POST /set-up/{token}", s.setUp)
}

func (s *Pages) setUp(w http.ResponseWriter, r *http.Request) {
	token := r.PathValue("token")
	if err := s.Identity.CheckSetUp(r.Context(), token); err != nil {
		s.RefuseTicket(w, r, err, "If the server still has no administrator, restart it for a new link.", "/sign-in")
		return
	}
	page := &passwordView{newPassword(), "Welcome to Fermata", "Create the first administrator of this server."}
	s.askForPassword(w, r, page, func(email, password string) (identity.Session, error) {
		return s.Identity.SetUp(r.Context(), token, email, password)
	})
}

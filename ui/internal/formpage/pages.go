// Package formpage serves the pages behind a form's link: answering, handing over, and proving an address.
package formpage

import (
	"net/http"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
)

// Pages are those of forms.
type Pages struct {
	*web.Site
	SignIn   *signin.Pages
	Runs     *runs.Service
	Identity *identity.Service
}

// Routes adds the pages to a mux.
func (s *Pages) Routes(mux *http.ServeMux) {
	s.formRoutes(mux)
	s.handOverRoutes(mux)
	s.guestRoutes(mux)
}

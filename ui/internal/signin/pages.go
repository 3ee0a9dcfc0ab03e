// Package signin says who is at the browser, and serves the pages that sign people in and out.
package signin

import (
	"net/http"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
)

// Pages are those of sign-in.
type Pages struct {
	*web.Site
	Identity *identity.Service

	// External, if set, says who is at the browser, in place of a session.
	External func(*http.Request) access.Principal
	// OIDC, if it has an issuer, is offered beside passwords.
	OIDC OIDC
}

// Routes adds the pages to a mux.
func (s *Pages) Routes(mux *http.ServeMux) {
	s.signInRoutes(mux)
	s.passwordRoutes(mux)
	s.setUpRoutes(mux)
	s.oidcRoutes(mux)
	s.enterRoutes(mux)
}

// Package settings serves the console's settings, and the page on which an administrator connects a client.
package settings

import (
	"context"
	"net/http"
	"net/url"

	"github.com/fermata/fermata/internal/catalog"
	reports "github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/console"
)

// Pages are those of the settings and of consent.
type Pages struct {
	*console.Site
	Identity *identity.Service
	Catalog  *catalog.Service
	Files    *files.Service
	Console  *reports.Service

	// ReadAuthorization checks the query of an OAuth authorization request. If it is nil, there is no consent page.
	ReadAuthorization func(context.Context, url.Values) (identity.AuthorizationRequest, error)
	// MCPForced says that the server serves MCP whatever the stored switch says.
	MCPForced bool
}

// Routes adds the pages to a mux.
func (s *Pages) Routes(mux *http.ServeMux) {
	s.consentRoutes(mux)
	s.settingRoutes(mux)
}

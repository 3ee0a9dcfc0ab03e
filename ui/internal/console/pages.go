// Package console holds the console's frame and components, and the pages about work: the overview, the
// inbox, runs and projects. The folders below it hold its other sections.
package console

import (
	"context"
	"net/http"

	"github.com/fermata/fermata/internal/catalog"
	reports "github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/runs"
)

// Pages are those of the overview, the inbox, runs and projects.
type Pages struct {
	*Site
	Runs     *runs.Service
	Catalog  *catalog.Service
	Projects *projects.Service
	Console  *reports.Service

	// RelayLag counts the commits that NATS lacks. If it is nil, the overview leaves that out.
	RelayLag func(context.Context) (uint64, error)
}

// Routes adds the pages to a mux.
func (s *Pages) Routes(mux *http.ServeMux) {
	s.overviewRoutes(mux)
	s.inboxRoutes(mux)
	s.runRoutes(mux)
	s.projectRoutes(mux)
}

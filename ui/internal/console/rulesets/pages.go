// Package rulesets serves the console's pages about rule sets and the proposals to change them.
package rulesets

import (
	"encoding/json"
	"net/http"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Pages are those of rule sets and proposals.
type Pages struct {
	*console.Site
	Runs    *runs.Service
	Catalog *catalog.Service
	Files   *files.Service
	Review  *review.Service

	// DescribeMCP gives a rule set's tool and prompts as a client sees them. If it is nil, the console leaves them out.
	DescribeMCP func(*ruleset.RuleSet) (tool json.RawMessage, prompts []json.RawMessage)
}

// Routes adds the pages to a mux.
func (s *Pages) Routes(mux *http.ServeMux) {
	s.rulesetRoutes(mux)
	s.proposalRoutes(mux)
}

// Package identity knows who is calling: users and their sessions, guests, connection tokens and OAuth authorizations.
package identity

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
)

// A Catalog is what grants need to know of rule sets.
type Catalog interface {
	// PublishedNames lists the rule sets, and ToolNames what a selector may name beside the built-in tools.
	PublishedNames(context.Context) ([]string, error)
	ToolNames(context.Context) ([]string, error)
	// Tools names the MCP tools that a principal has.
	Tools(access.Principal) []string
}

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog    Catalog
	adminToken string
	mail       effect.Action

	limiters      sync.Map    // token id → *rate.Limiter
	lastUses      sync.Map    // token id → time.Time, until it is stored
	signOn        atomic.Bool // people can sign in without an account
	attempts      attempts    // at signing in
	tokensChanged host.Signal
}

// New returns a Service. With an empty adminToken nobody is the operator, and with a zero mail no guest is mailed.
func New(h *host.Host, catalog Catalog, adminToken string, mail effect.Action) *Service {
	return &Service{Host: h, catalog: catalog, adminToken: adminToken, mail: mail}
}

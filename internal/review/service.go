// Package review judges drafts of rule sets before they are published: checks, dry runs, replays and proposals.
package review

import (
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/runs"
)

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog *catalog.Service
	runs    *runs.Service
	pacer   *scheduler.Pacer
}

// New returns a Service.
func New(h *host.Host, catalog *catalog.Service, runs *runs.Service, pacer *scheduler.Pacer) *Service {
	return &Service{Host: h, catalog: catalog, runs: runs, pacer: pacer}
}

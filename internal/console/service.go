// Package console gives what only an operator looks at: the overview, the counts behind the metrics, and the audit trail.
package console

import (
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
)

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog   *catalog.Service
	scheduler *scheduler.Scheduler
}

// New returns a Service.
func New(h *host.Host, catalog *catalog.Service, scheduler *scheduler.Scheduler) *Service {
	return &Service{Host: h, catalog: catalog, scheduler: scheduler}
}

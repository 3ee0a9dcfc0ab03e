// Package console gives what only an operator looks at: the overview, the counts behind the metrics, and the audit trail.
package console

import (
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
)

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	scheduler *scheduler.Scheduler
}

// New returns a Service.
func New(h *host.Host, scheduler *scheduler.Scheduler) *Service {
	return &Service{Host: h, scheduler: scheduler}
}

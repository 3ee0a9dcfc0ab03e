// Package triggers starts runs from schedules, webhooks and NATS messages.
package triggers

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/access"
)

// Runs is what triggers need of runs.
type Runs interface {
	StartFor(ctx context.Context, by access.Actor, hops int, en *catalog.Entry, inputs map[string]any, id uuid.UUID) (uuid.UUID, error)
}

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog   *catalog.Service
	runs      Runs
	scheduler *scheduler.Scheduler
}

// New returns a Service, which takes on the scheduler's jobs for schedules.
func New(h *host.Host, rulesets *catalog.Service, runs Runs, jobs *scheduler.Scheduler) *Service {
	s := &Service{Host: h, catalog: rulesets, runs: runs, scheduler: jobs}
	jobs.Handle(catalog.Stream, func(ctx context.Context, _ *scheduler.Task) error { return s.reconcileSchedules(ctx) })
	jobs.Handle(StreamPrefix, func(ctx context.Context, t *scheduler.Task) error {
		return s.advanceSchedule(ctx, strings.TrimPrefix(t.Stream, StreamPrefix))
	})
	return s
}

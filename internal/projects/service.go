// Package projects tracks what scans of source code find, and asks people to accept risks.
package projects

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

// Runs is what projects need of runs: to launch one that asks a person, and to learn what came of it.
type Runs interface {
	StartBuiltIn(context.Context, access.Principal, runs.BuiltIn) (runs.Result, error)
	Inspect(context.Context, uuid.UUID) (ended bool, _ []run.Finding, _ error)
	Acceptance(ctx context.Context, f run.Finding, notBy string) (*run.Acceptance, error)
}

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog *catalog.Service
	runs    Runs

	projects sync.Map // name → *projectState
}

// New returns a Service.
func New(h *host.Host, catalog *catalog.Service, runs Runs) *Service {
	return &Service{Host: h, catalog: catalog, runs: runs}
}

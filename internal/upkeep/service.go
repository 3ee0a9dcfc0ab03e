// Package upkeep looks after stored data: backup, restore and its holds, retention, verifying, compacting, and the move into a cluster.
package upkeep

import (
	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
)

// Parts are what a [Service] is made from.
type Parts struct {
	Catalog   *catalog.Service
	Identity  *identity.Service
	Runs      *runs.Service
	Contents  blob.Contents
	Collector *files.Collector
	// Store is the log in the data folder Dir, or nil if the log is elsewhere.
	Dir   string
	Store *eventlog.Store
}

// A Service does the upkeep that needs a running engine. It is safe for concurrent use.
type Service struct {
	*host.Host
	catalog   *catalog.Service
	identity  *identity.Service
	runs      *runs.Service
	blobs     blob.Contents
	collector *files.Collector
	dir       string
	store     *eventlog.Store
}

// New returns a Service.
func New(h *host.Host, p Parts) *Service {
	return &Service{
		Host: h, catalog: p.Catalog, identity: p.Identity, runs: p.Runs, blobs: p.Contents, collector: p.Collector, dir: p.Dir, store: p.Store,
	}
}

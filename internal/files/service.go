// Package files keeps storage files, context files and uploads, and removes the contents that nothing refers to.
package files

import (
	"context"

	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/access"
)

// A Catalog is what context files need to know of rule sets.
type Catalog interface {
	// NeedPublished fails unless the rule set is published and in the principal's scope.
	NeedPublished(ctx context.Context, p access.Principal, name string) error
}

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog      Catalog
	blobs        blob.Contents
	filesChanged host.Signal
}

// New returns a Service. The host's journal must write through a [Collector] of the same contents.
func New(h *host.Host, catalog Catalog, blobs blob.Contents) *Service {
	return &Service{Host: h, catalog: catalog, blobs: blobs}
}

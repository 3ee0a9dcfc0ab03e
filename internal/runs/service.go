// Package runs carries runs out: it starts them, takes their answers, performs their effects, and shows each
// reader their part. The rules themselves are in the pure core.
package runs

import (
	"context"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
)

// People is what runs need to know of users and tokens.
type People interface {
	// Members lists the addresses that have a role.
	Members(ctx context.Context, role string) ([]string, error)
	HasAccount(ctx context.Context, email string) (bool, error)
	WasRemoved(ctx context.Context, email string) (bool, error)
	RefuseRemoved(ctx context.Context, email string) error
	OwnsToken(ctx context.Context, email string) (bool, error)
	// ValidUntil refuses a token that has ended.
	ValidUntil(context.Context, access.Principal) (time.Time, error)

	// A guest has no account, and proves their address for one form.
	AdmitsGuests() bool
	SendsMail() bool
	OfferProof(id, form, email string, mayProve bool) error
}

// Parts are what a [Service] is made from.
type Parts struct {
	Catalog   *catalog.Service
	People    People
	Files     *files.Service
	Collector *files.Collector
	Scheduler *scheduler.Scheduler
	Pacer     *scheduler.Pacer
	Signer    *forms.Signer
	Actions   map[string]effect.Action
	Observer  Observer
	// Loaded is the end of the log when the engine opened.
	Loaded eventlog.Position
}

// A Service is safe for concurrent use.
type Service struct {
	*host.Host
	catalog   *catalog.Service
	identity  People
	files     *files.Service
	collector *files.Collector
	scheduler *scheduler.Scheduler
	pacer     *scheduler.Pacer
	signer    *forms.Signer
	actions   map[string]effect.Action
	observer  Observer

	live     liveRuns
	replies  *replies
	claims   heardClaims
	waiting  *share.Pool // calls that wait for a run
	draining context.Context
	drain    context.CancelFunc
}

// New returns a Service, which takes on the scheduler's jobs for runs.
func New(h *host.Host, p Parts) *Service {
	s := &Service{
		Host: h, catalog: p.Catalog, identity: p.People, files: p.Files, collector: p.Collector, scheduler: p.Scheduler, pacer: p.Pacer,
		signer: p.Signer, actions: p.Actions, observer: p.Observer, waiting: share.NewPool(maxWaiting, share.Half),
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.replies, s.claims.upTo = newReplies(s), p.Loaded
	p.Scheduler.Handle(journal.RunStreamPrefix, s.work)
	return s
}

// Drain makes every call that waits for a run return its result so far, now and from now on.
func (svc *Service) Drain() { svc.drain() }

// Close drains, and records the replies that have been written. It comes before the scheduler stops.
func (svc *Service) Close() {
	svc.drain()
	svc.replies.close()
}

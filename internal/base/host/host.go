// Package host is what every service stands on: the log, the key, the server's
// address and settings, and the goroutines that end when the engine closes.
package host

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/journal"
)

// Limits on what a caller sends.
const (
	MaxRequestBytes = 4 << 20
	MaxFileBytes    = 50 << 20
)

// closeGrace is how long closing waits for work in flight.
const closeGrace = 2 * time.Second

// A Log can be told from any other by its id.
type Log interface {
	eventlog.Log
	ID() string
}

// Settings describe a [Host].
type Settings struct {
	// Log is the log as it is stored. Services read and write it through [Host.Journal].
	Log Log
	// Shared says that other nodes write to Log too.
	Shared bool
	// Vars and Secrets are what rule sets read as vars.NAME and secrets.NAME.
	Vars, Secrets map[string]string
}

// A Host is safe for concurrent use once the services have been put together.
type Host struct {
	Settings
	Journal journal.Journal
	// Open ends when the engine begins to close, and Working when what is in flight has had its time.
	Open, Working context.Context

	key               []byte
	baseURL           string
	logger            *slog.Logger
	halt, stopWorking context.CancelFunc
	goroutines        sync.WaitGroup
}

// New returns a Host that signs with key.
func New(settings Settings, key []byte, baseURL string, logger *slog.Logger) *Host {
	h := &Host{Settings: settings, Journal: journal.Journal{Log: settings.Log}, key: key, baseURL: baseURL, logger: logger}
	h.Working, h.stopWorking = context.WithCancel(context.Background())
	h.Open, h.halt = context.WithCancel(h.Working)
	return h
}

// BaseURL starts every link. It has no trailing slash.
func (h *Host) BaseURL() string { return h.baseURL }

// Logger is where services report what no caller hears of.
func (h *Host) Logger() *slog.Logger { return h.logger }

// Go runs f in the background. It must return soon after Working ends.
func (h *Host) Go(f func()) { h.goroutines.Go(f) }

// Halt ends Open.
func (h *Host) Halt() { h.halt() }

// Wait follows Halt. It gives the background work a moment, ends Working, and returns when all has stopped.
func (h *Host) Wait() {
	defer h.stopWorking()
	defer time.AfterFunc(closeGrace, h.stopWorking).Stop()
	h.goroutines.Wait()
}

// OnLease is for reads that may lag other nodes' writes by a lease. They fail on a node that has none.
func OnLease(ctx context.Context) context.Context {
	return eventlog.AsOf(ctx, time.Now().Add(-cluster.Lease))
}

// OutOfTouch reports whether this is a cluster's node that has lost its lease.
func (h *Host) OutOfTouch(ctx context.Context) bool {
	if !h.Shared {
		return false
	}
	_, err := h.Log.Sync(OnLease(ctx))
	return err != nil
}

// OutwaitLeases returns once every read [OnLease] includes what has been written.
func (h *Host) OutwaitLeases(ctx context.Context) error {
	if !h.Shared {
		return nil
	}
	select {
	case <-time.After(cluster.Lease):
		return nil
	case <-ctx.Done():
		return journal.Refusal(ctx.Err())
	}
}

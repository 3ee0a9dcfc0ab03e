package server

import (
	"context"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/server/broker"
)

// Upkeep configures retention.
type Upkeep struct {
	// Retention is how long a run is kept after it has ended. Zero means for ever.
	Retention time.Duration
}

// RewriteNATS is the [upkeep.FeedRewriter] of the embedded NATS server.
func RewriteNATS(ctx context.Context, dir string, erase func(*nats.Conn) error) error {
	return broker.Rewrite(ctx, filepath.Join(dir, "nats"), erase)
}

func (s *Server) startUpkeep(context.Context) error {
	s.background(func(ctx context.Context) { s.engine.Upkeep.Tidy(ctx, s.config.Upkeep.Retention) })
	return nil
}

// WaitingMessages counts the NATS messages that wait for triggers in a folder that no server is using.
func WaitingMessages(dir string) (uint64, error) { return broker.Waiting(filepath.Join(dir, "nats")) }

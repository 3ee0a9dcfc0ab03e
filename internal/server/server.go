// Package server wires the engine, NATS and the HTTP handlers into one process.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/server/intake"
	"github.com/fermata/fermata/internal/services"
)

// A Server is a running Fermata.
type Server struct {
	config    Config
	logger    *slog.Logger
	info      Info
	base      *url.URL
	listeners []net.Listener
	engine    *services.All
	relay     *relay.Relay

	limits  limits
	lanes   *lanes
	metrics *metrics
	tracing tracing

	nats, publisher *nats.Conn
	broker          *broker.Broker // nil beside an external NATS server
	intake          *intake.Intake
	natsSettled     chan struct{} // closed once publisher is set, or never will be
	settleNATS      func()

	stops  []func() error // run last to first
	failed chan error
}

// Start returns once the server is ready and has written server.json. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	return start(ctx, config, defaultLimits)
}

func start(ctx context.Context, config Config, limits limits) (*Server, error) {
	s := &Server{
		limits:      limits,
		lanes:       newLanes(limits),
		metrics:     newMetrics(),
		config:      config,
		logger:      cmp.Or(config.Logger, slog.Default()),
		natsSettled: make(chan struct{}),
		failed:      make(chan error, 2), // room for each listener
	}
	s.settleNATS = sync.OnceFunc(func() { close(s.natsSettled) })
	// Listening comes first because the engine's links hold the port.
	for _, step := range []func(context.Context) error{
		s.listen, s.startTracing, s.dialNATS, s.openEngine, s.embedNATS, s.startRelay, s.watchRules,
		s.startTriggers, s.startUpkeep, s.serveHTTP, s.offerSetUp, s.announce,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.stop())
		}
	}
	return s, nil
}

// Info returns what the server wrote to server.json.
func (s *Server) Info() Info { return s.info }

// Wait serves until ctx ends, or the listener or the cluster's log fails. Then it answers the calls in
// flight, gives NATS the last events, and releases the data folder. Call it once.
func (s *Server) Wait(ctx context.Context) error {
	var err error
	select {
	case <-ctx.Done():
	case err = <-s.failed:
	case <-s.engine.Done():
		err = fmt.Errorf("this node has stopped, and its copy of the log is kept in %s: %w", s.config.Dir, s.engine.Err())
	}
	s.logger.Info("shutting down")
	return errors.Join(err, s.stop())
}

func (s *Server) onStop(stop func() error) { s.stops = append(s.stops, stop) }

// afterEngine closes something that the engine's effects use until the engine has
// closed, so that stopping interrupts them and does not make them fail.
func (s *Server) afterEngine(closeIt func()) {
	s.stops = slices.Insert(s.stops, 0, func() error {
		closeIt()
		return nil
	})
}

func (s *Server) stop() error {
	var errs []error
	for _, stop := range slices.Backward(s.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

// background runs work until the server stops, which waits for it to return.
func (s *Server) background(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	s.onStop(func() error {
		cancel()
		running.Wait()
		return nil
	})
}

func (s *Server) announce(context.Context) error {
	if err := writeInfo(s.config.Dir, s.info); err != nil {
		return err
	}
	s.onStop(func() error { return removeInfo(s.config.Dir) })
	s.logger.Info("ready", "url", s.info.URL, "base_url", s.info.BaseURL, "data", s.config.Dir, "version", s.config.Version)
	return nil
}

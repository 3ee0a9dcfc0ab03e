package server

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/server/intake"
)

// relayGrace is how long shutdown waits for NATS. What is left is sent after the next start.
const relayGrace = 5 * time.Second

// awaitNATS is for the publish action, which the engine may resume before NATS is up.
func (s *Server) awaitNATS() *nats.Conn {
	<-s.natsSettled
	return s.publisher
}

// dialNATS comes before the engine, which may keep its log there, and embedNATS after it, which admits the clients.
func (s *Server) dialNATS(context.Context) (err error) {
	s.intake = intake.New(intake.Config{Embedded: s.config.NATSURL == "", Replicas: s.replicas(), Logger: s.logger})
	s.afterEngine(s.settleNATS) // if the start fails
	if s.config.NATSURL == "" {
		return nil
	}
	dial := func() (*nats.Conn, error) { return broker.Dial(s.config.NATSURL, s.logger) }
	if s.nats, err = dial(); err != nil {
		return err
	}
	s.afterEngine(s.intake.Close)
	s.afterEngine(s.nats.Close)
	s.info.NATSURL, s.info.NATSExternal = s.config.NATSURL, true
	return s.intake.Use(s.nats, dial)
}

func (s *Server) replicas() int {
	if s.config.Cluster {
		return s.config.Replicas
	}
	return 1
}

func (s *Server) embedNATS(context.Context) error {
	if s.config.NATSURL != "" {
		return nil
	}
	gate := &natsGate{engine: s.engine, ended: map[string]<-chan struct{}{}}
	embedded, err := broker.Start(broker.Config{
		Listen:       s.config.NATSListen,
		StoreDir:     filepath.Join(s.config.Dir, "nats"),
		Authenticate: gate.authenticate,
		Keep:         s.intake.Keep,
		Logger:       s.logger,
	})
	if err != nil {
		return fmt.Errorf("%w; choose another address with --nats-listen", err)
	}
	s.afterEngine(func() {
		if s.publisher != nil { // or else nobody was let in, and they wait for the intake
			embedded.StopReading()
		}
		s.intake.Close()
		s.publisher.Close() // before the server, or they would try to reconnect
		s.nats.Close()
		embedded.Close()
	})
	s.info.NATSURL = embedded.URL()
	s.logger.Info("NATS is listening", "url", s.info.NATSURL)
	s.broker = embedded
	if s.nats, err = embedded.Connect(); err != nil {
		return err
	}
	return s.intake.Use(s.nats, embedded.Connect)
}

func (s *Server) startRelay(context.Context) error {
	s.relay = s.engine.Runs.Relay(s.nats)
	s.background(s.relay.Run)
	s.onStop(func() error {
		if !s.nats.IsConnected() {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), relayGrace)
		defer cancel()
		if err := s.relay.Drain(ctx); err != nil {
			s.logger.Warn("some events will reach NATS only after the next start", "error", err)
		}
		return nil
	})
	return nil
}

package server

import "context"

// startTriggers comes before the publish action is let through, whose messages a trigger may want.
func (s *Server) startTriggers(ctx context.Context) error {
	defer s.settleNATS()
	s.background(s.intake.Start(ctx, s.engine))
	if s.broker == nil {
		s.publisher = s.nats
		return nil
	}
	var err error
	s.publisher, err = s.broker.ConnectPublisher()
	return err
}

package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/fermata/fermata/workflow/fault"
)

// The switch is polled because another node may set it.
const switchPollInterval = time.Second

// ifMCPIsOn refuses requests while the stored switch is off, and ends those under way when it goes off.
func (s *Server) ifMCPIsOn(agents http.Handler) http.Handler {
	if s.config.MCP {
		return agents
	}
	var underWay sync.Map // *http.Request → context.CancelFunc
	s.background(func(ctx context.Context) { s.endWhenOff(ctx, &underWay) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch on, err := s.engine.Identity.MCPEnabled(r.Context()); {
		case err != nil:
			s.unavailable(w, err)
		case !on:
			refuse(w, fault.New(fault.NotFound, "MCP is off on this server").
				WithHint(`Ask the operator to run "fermata mcp enable", or to start the server with --mcp.`))
		default:
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			underWay.Store(r, cancel)
			defer underWay.Delete(r)
			agents.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

func (s *Server) endWhenOff(ctx context.Context, underWay *sync.Map) {
	for tick := time.Tick(switchPollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		var ends []context.CancelFunc
		for _, cancel := range underWay.Range {
			ends = append(ends, cancel.(context.CancelFunc))
		}
		if len(ends) == 0 {
			continue
		}
		if on, err := s.engine.Identity.MCPEnabled(ctx); err == nil && !on {
			for _, end := range ends {
				end()
			}
		}
	}
}

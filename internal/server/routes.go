package server

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/fermata/fermata/workflow/api"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Server) routes(agents http.Handler) http.Handler {
	mux := http.NewServeMux()
	mount := func(handler http.Handler, patterns ...string) {
		for _, pattern := range patterns {
			mux.Handle(pattern, handler)
		}
	}
	mount(api.Handler(s.engine), "/api/", "/r/", "/hooks/")
	mount(s.ifMCPIsOn(agents), "/mcp", "/mcp/")
	mount(s.pages(), "/")
	s.mountOAuth(mux)
	s.mountOperations(mux)
	return mux
}

// underPath answers both under prefix and without it, since a proxy may or may not strip it.
func underPath(prefix string, handler http.Handler) http.Handler {
	if prefix == "" {
		return handler
	}
	stripped := http.StripPrefix(prefix, handler)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == prefix:
			http.Redirect(w, r, prefix+"/", http.StatusTemporaryRedirect)
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

func healthy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "ok\n")
}

// ready asks the log alone: runs go on while NATS is away.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.engine.Ping(r.Context()); err != nil {
		s.unavailable(w, err)
		return
	}
	healthy(w, r)
}

func (s *Server) unavailable(w http.ResponseWriter, cause error) {
	s.logger.Error("the event log does not answer", "error", cause)
	refuse(w, fault.New(fault.Unavailable, "the event log does not answer"))
}

func refuse(w http.ResponseWriter, e *fault.Error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status())
	_ = json.NewEncoder(w).Encode(map[string]any{
		"type": "about:blank", "title": http.StatusText(e.Status()), "status": e.Status(), "code": e.Code, "detail": e.Message, "hint": e.Hint,
	})
}

package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/identity"
)

// An exchange is one request and its response, as the server watches them.
type exchange struct {
	http.ResponseWriter
	pass   pass
	body   meteredBody
	began  time.Time
	status int
	// overruled means that the handler's answer is dropped for a refusal.
	overruled bool
}

// WriteHeader keeps a handler from blaming the client for a request that there was no room for.
func (x *exchange) WriteHeader(status int) {
	if x.status != 0 {
		return
	}
	refusal := x.pass.refusal.Load()
	if x.overruled = refusal != nil && status >= http.StatusBadRequest; x.overruled {
		clear(x.Header())
	}
	// On a connection that is kept, the answer would wait for the rest of the body.
	if refusal != nil || x.body.ReadCloser != nil && !x.body.whole.Load() && !x.pass.isAdmitted() {
		x.Header().Set("Connection", "close")
	}
	if x.overruled {
		x.status = refusal.Status()
		x.Header().Set("Retry-After", "1")
		refuse(x.ResponseWriter, refusal)
		return
	}
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) {
	if x.WriteHeader(http.StatusOK); x.overruled {
		return len(p), nil
	}
	return x.ResponseWriter.Write(p)
}

func (x *exchange) Flush() { _ = http.NewResponseController(x.ResponseWriter).Flush() }

func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// supervise admits each request within the limits, and reports how it went.
func (s *Server) supervise(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{ResponseWriter: w, began: time.Now()}
		ctx, span := s.tracing.startRequest(r)
		ctx = identity.WithRemoteAddress(ctx, s.config.Operations.TrustedProxies.clientOf(r))
		if s.config.Cluster {
			ctx = eventlog.AsOf(ctx, x.began)
		}
		ctx, cancel := context.WithCancel(admission.With(ctx, &x.pass))
		defer cancel()
		r = r.WithContext(ctx) // a copy, since net/http looks at the body that it made
		defer func() {
			method, route, status := methodOf(r), routeOf(r), cmp.Or(x.status, http.StatusOK)
			took := time.Since(x.began)
			s.metrics.countRequest(method, route, status, took)
			endRequest(span, method, route, status)
			s.logger.LogAttrs(ctx, slog.LevelDebug, "request",
				slog.String("method", method), slog.String("route", route), slog.Int("status", status), slog.Duration("took", took))
		}()
		if r.Body != http.NoBody {
			x.body = meteredBody{ReadCloser: r.Body, response: x, stall: s.limits.stall}
			r.Body = &x.body
		}
		x.pass.lanes, x.pass.lane, x.pass.interrupt = s.lanes, s.lanes.of(r), func() {
			cancel()
			x.body.interrupt()
		}
		if r.ContentLength != 0 || r.URL.Path != "/healthz" && r.URL.Path != "/readyz" { // a health check is never refused
			s.lanes.strangers.enter(&x.pass)
			defer x.pass.end()
		}
		next.ServeHTTP(x, r)
	})
}

// routeOf is the pattern that the innermost mux matched. The path itself may hold a link or a token.
func routeOf(r *http.Request) string {
	if start := strings.IndexByte(r.Pattern, '/'); start >= 0 && r.Method != http.MethodConnect { // whose redirects name the path
		return r.Pattern[start:]
	}
	return "none"
}

// methodOf keeps a client from making up labels.
func methodOf(r *http.Request) string {
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return r.Method
	}
	return "_OTHER"
}

package server

import (
	"crypto/subtle"
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/workflow/fault"
)

// Operations configures TLS and what an operator may look into.
type Operations struct {
	// TLSCert and TLSKey are PEM files. Both or neither are set.
	TLSCert, TLSKey string
	// MetricsToken, if set, is the bearer token that /metrics asks for.
	MetricsToken string
	// Profiling serves /debug/pprof/ to the admin token.
	Profiling bool
	// TrustedProxies may say which address a request comes from.
	TrustedProxies Proxies
}

func (s *Server) mountOperations(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", s.ready)
	metrics := s.metricsHandler()
	if token := s.config.Operations.MetricsToken; token != "" {
		metrics = onlyFor(token, "the token of --metrics-token", metrics)
	}
	mux.Handle("GET /metrics", metrics)
	if s.config.Operations.Profiling {
		for name, handler := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
			mux.Handle("GET /debug/pprof/"+name, onlyFor(s.info.AdminToken, "the admin token", handler))
		}
	}
}

func onlyFor(token, name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(sent)), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="fermata"`)
			refuse(w, fault.New(fault.Unauthorized, "this route needs %s", name).WithHint("Send it as Authorization: Bearer."))
			return
		}
		if err := admission.Admit(r.Context(), share.Holder{Group: name}); err != nil {
			refuse(w, fault.From(err))
			return
		}
		next.ServeHTTP(w, r)
	})
}

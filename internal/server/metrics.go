package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fermata/fermata/internal/runs"
)

// metrics are counted as things happen. No label names a rule set, a token or
// a person: anyone may read them, and their number stays small.
type metrics struct {
	registry           *prometheus.Registry
	commits            prometheus.Histogram
	commitFailures     prometheus.Counter
	entered, requests  *prometheus.CounterVec
	effects, responses *prometheus.HistogramVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	seconds := []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 15, 60}
	m := &metrics{
		registry: registry,
		commits: add.NewHistogram(prometheus.HistogramOpts{
			Name: "fermata_commit_duration_seconds", Help: "Time for a run's commit to reach the disk.", Buckets: seconds,
		}),
		commitFailures: add.NewCounter(prometheus.CounterOpts{
			Name: "fermata_commit_failures_total", Help: "Commits of runs that the log did not take.",
		}),
		entered: add.NewCounterVec(prometheus.CounterOpts{
			Name: "fermata_run_transitions_total", Help: "Commits that changed a run's status, by the new one.",
		}, []string{"status"}),
		effects: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fermata_effect_duration_seconds", Help: "Time for an attempt at an action.", Buckets: seconds,
		}, []string{"action", "outcome"}),
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "fermata_http_requests_total", Help: "Requests answered.",
		}, []string{"method", "route", "code"}),
		responses: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fermata_http_request_duration_seconds", Help: "Time to answer a request, with any wait for its run.", Buckets: seconds,
		}, []string{"method", "route"}),
	}
	for _, status := range runs.Statuses {
		m.entered.WithLabelValues(string(status)) // so that the first one shows as an increase
	}
	return m
}

func (m *metrics) countRequest(method, route string, status int, took time.Duration) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	m.responses.WithLabelValues(method, route).Observe(took.Seconds())
}

func (s *Server) observeCommit(ctx context.Context, o runs.Observation) {
	s.tracing.record(ctx, "commit", o)
	if o.Failed {
		s.metrics.commitFailures.Inc()
		return
	}
	s.metrics.commits.Observe(time.Since(o.Began).Seconds())
	if o.Entered != "" {
		s.metrics.entered.WithLabelValues(string(o.Entered)).Inc()
	}
}

func (s *Server) observeEffect(ctx context.Context, o runs.Observation) {
	s.tracing.record(ctx, "effect", o)
	outcome := "ok"
	if o.Failed {
		outcome = "failed"
	}
	s.metrics.effects.WithLabelValues(o.Action, outcome).Observe(time.Since(o.Began).Seconds())
}

func (s *Server) metricsHandler() http.Handler {
	s.metrics.registry.MustRegister(&gauges{server: s})
	return promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{
		MaxRequestsInFlight: 8,
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(s.logger.Handler(), slog.LevelError),
	})
}

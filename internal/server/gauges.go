package server

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fermata/fermata/internal/console"
)

// censusRest is how many times its own duration a census is kept, so that
// counting takes at most 1% of a core however often it is asked for.
const censusRest = 100

var (
	runsGauge     = prometheus.NewDesc("fermata_runs", "Runs that have not ended.", []string{"status"}, nil)
	stuckGauge    = prometheus.NewDesc("fermata_stuck_runs", "Runs whose due work this server cannot do.", nil, nil)
	brokenGauge   = prometheus.NewDesc("fermata_rulesets_out_of_service", "Published rule sets that this server cannot load.", nil, nil)
	formsGauge    = prometheus.NewDesc("fermata_open_forms", "Forms that wait for an answer.", nil, nil)
	overdueGauge  = prometheus.NewDesc("fermata_timer_lag_seconds", "How late the most overdue timer is.", nil, nil)
	relayGauge    = prometheus.NewDesc("fermata_relay_lag_commits", "Commits that NATS has yet to acknowledge.", nil, nil)
	inFlightGauge = prometheus.NewDesc("fermata_http_requests_in_flight", "Requests being served.", []string{"lane"}, nil)
)

// gauges are read when Prometheus asks.
type gauges struct {
	server *Server

	mu         sync.Mutex
	census     console.Census
	freshUntil time.Time
}

func (*gauges) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{runsGauge, stuckGauge, brokenGauge, formsGauge, overdueGauge, relayGauge, inFlightGauge} {
		out <- gauge
	}
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	set := func(gauge *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	}
	ctx, lanes := context.Background(), g.server.lanes
	for name, n := range map[string]int64{
		"web": lanes.web.Used(), "mcp": lanes.agents.Used(), "mcp_stream": lanes.streams.Used(), "strangers": lanes.strangers.count(),
	} {
		set(inFlightGauge, float64(n), name)
	}
	if lag, err := g.server.relay.Lag(ctx); err != nil {
		out <- prometheus.NewInvalidMetric(relayGauge, err)
	} else {
		set(relayGauge, float64(lag))
	}
	census, err := g.recentCensus(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(runsGauge, err)
		return
	}
	for status, n := range census.Runs {
		set(runsGauge, float64(n), string(status))
	}
	set(stuckGauge, float64(census.Stuck))
	set(brokenGauge, float64(census.OutOfService))
	set(formsGauge, float64(census.OpenForms))
	set(overdueGauge, census.TimerLag.Seconds())
}

func (g *gauges) recentCensus(ctx context.Context) (console.Census, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if began := time.Now(); !began.Before(g.freshUntil) {
		census, err := g.server.engine.Console.Census(ctx)
		if err != nil {
			return census, err
		}
		g.census, g.freshUntil = census, began.Add(censusRest*time.Since(began))
	}
	return g.census, nil
}

package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/fermata/fermata/internal/runs"
)

// traceGrace is how long shutdown waits for the collector.
const traceGrace = 3 * time.Second

// tracing makes spans. The zero value makes none.
type tracing struct{ tracer trace.Tracer }

// wantsTraces reads the variables that the Go SDK leaves to its user.
func wantsTraces() (bool, error) {
	variable := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_" + name))) }
	exporter := variable("TRACES_EXPORTER")
	endpoint := variable("EXPORTER_OTLP_TRACES_ENDPOINT") + variable("EXPORTER_OTLP_ENDPOINT")
	switch protocol := cmp.Or(variable("EXPORTER_OTLP_TRACES_PROTOCOL"), variable("EXPORTER_OTLP_PROTOCOL")); {
	case variable("SDK_DISABLED") == "true", exporter == "none", exporter+endpoint == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER must be otlp or none, not %q", exporter)
	case protocol != "" && protocol != "http/protobuf":
		return false, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, not %q", protocol)
	}
	return true, nil
}

func (s *Server) startTracing(ctx context.Context) error {
	wanted, err := wantsTraces()
	if err != nil { // a platform may set these for every process, so they never stop the server
		s.logger.Warn("traces are off", "error", err)
	}
	if !wanted {
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { s.logger.Warn("traces are being lost", "error", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return fmt.Errorf("traces: %w", err)
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "fermata"), attribute.String("service.version", s.config.Version)),
		resource.WithFromEnv())
	if err != nil {
		s.logger.Warn("some of OTEL_RESOURCE_ATTRIBUTES is left out", "error", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	s.tracing.tracer = provider.Tracer("fermata")
	s.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), traceGrace)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
		return nil
	})
	return nil
}

func (t tracing) startRequest(r *http.Request) (context.Context, trace.Span) {
	if t.tracer == nil {
		return r.Context(), nil
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	return t.tracer.Start(ctx, methodOf(r), trace.WithSpanKind(trace.SpanKindServer))
}

func endRequest(span trace.Span, method, route string, status int) {
	if span == nil {
		return
	}
	span.SetName(method + " " + route)
	span.SetAttributes(attribute.String("http.request.method", method), attribute.String("http.route", route),
		attribute.Int("http.response.status_code", status))
	if status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

// record makes the span of an attempt that has just ended. It leaves out why one failed: that may quote a value.
func (t tracing) record(ctx context.Context, kind string, o runs.Observation) {
	if t.tracer == nil {
		return
	}
	_, span := t.tracer.Start(ctx, strings.TrimSpace(kind+" "+o.Action), trace.WithTimestamp(o.Began),
		trace.WithAttributes(attribute.String("fermata.run.id", o.RunID), attribute.String("fermata.ruleset", o.Ruleset)))
	if o.Failed {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

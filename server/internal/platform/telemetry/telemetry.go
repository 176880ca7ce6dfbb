// Package telemetry provides request ids, request logs and metrics. They never contain a credential, a
// query string or ledger data.
package telemetry

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// NewRequestID returns an id that correlates a response with its log lines and audit row.
func NewRequestID() string { return strings.ToLower(rand.Text()) }

// Monitor contains the server's Prometheus metrics.
type Monitor struct {
	registry *prometheus.Registry
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	// Shed counts the requests that were rejected because too many were in flight.
	Shed prometheus.Counter
}

// New returns a Monitor with its own registry.
func New() *Monitor {
	m := &Monitor{
		registry: prometheus.NewRegistry(),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "finfence_calls_total", Help: "Calls, by outcome."},
			[]string{"door", "operation", "outcome"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "finfence_call_seconds", Help: "Time in the pipeline, audit included.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"operation"}),
		Shed: prometheus.NewCounter(prometheus.CounterOpts{Name: "finfence_requests_shed_total", Help: "Requests refused under overload."}),
	}
	m.registry.MustRegister(m.calls, m.seconds, m.Shed, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// ObserveCall records the outcome and duration of a finished call.
func (m *Monitor) ObserveCall(transport, operation, outcome string, duration time.Duration) {
	m.calls.WithLabelValues(transport, operation, outcome).Inc()
	m.seconds.WithLabelValues(operation).Observe(duration.Seconds())
}

// Handler returns the Prometheus metrics handler. Serve it only on a private listener.
func (m *Monitor) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// LogRequest logs one line for a request. route must be the route pattern, not the URL.
func LogRequest(ctx context.Context, requestID, method, route string, status int, duration time.Duration) {
	level := slog.LevelDebug
	switch {
	case status >= http.StatusInternalServerError:
		level = slog.LevelWarn
	case status >= http.StatusBadRequest:
		level = slog.LevelInfo
	}
	slog.LogAttrs(ctx, level, "request", slog.String("request_id", requestID), slog.String("method", method),
		slog.String("route", route), slog.Int("status", status), slog.Duration("took", duration))
}

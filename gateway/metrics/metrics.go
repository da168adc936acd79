// Package metrics serves /metrics for Prometheus. It checks no credentials; the
// gateway does that in front of it.
package metrics

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/jobgate/jobgate/tasks"
)

// Handler serves a gateway's metrics: those of all the jobs and workers in the
// store, of this process, and of any more collectors.
func Handler(store *tasks.Store, more ...prometheus.Collector) http.Handler {
	return serve(collector{store}, more)
}

// WorkerHandler serves a worker daemon's metrics. Of the store it says only whether
// it answers, or each machine would repeat the figures of the whole fleet.
func WorkerHandler(pingStore func(context.Context) error, more ...prometheus.Collector) http.Handler {
	return serve(newProbe(pingStore), more)
}

func serve(store prometheus.Collector, more []prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(store, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

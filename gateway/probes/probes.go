// Package probes answers the health checks of load balancers and of Kubernetes, for
// gateways and worker daemons alike.
package probes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

// pingTimeout keeps a frozen store from holding up a probe.
const pingTimeout = 2 * time.Second

// Mount adds /healthz and /readyz. The process is ready while ping succeeds, until
// stopping is closed. Anyone may ask, so no answer gives details of the store.
func Mount(mux *http.ServeMux, ping func(context.Context) error, stopping <-chan struct{}) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-stopping:
			http.Error(w, "jobgate is stopping", http.StatusServiceUnavailable)
			return
		default:
		}
		ctx, cancel := context.WithTimeout(r.Context(), pingTimeout)
		defer cancel()
		switch err := ping(ctx); {
		case errors.Is(err, tasks.ErrFull):
			// A load balancer must keep sending calls, or nobody could finish or delete jobs.
			fmt.Fprintln(w, "full: new jobs are refused")
		case err != nil:
			http.Error(w, tasks.ErrUnavailable.Error(), http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
}

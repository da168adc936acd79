// Package api serves the JSON API under /api/v1, which openapi.yaml describes.
// It checks no credentials; the gateway does that in front of it.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/tasks"
)

// Prefix starts every path of the API.
const Prefix = "/api/v1"

//go:embed openapi.yaml
var openAPI []byte

// API is the API's handler.
type API struct {
	store        *tasks.Store
	control      *audit.Control
	requestLimit int
	stopping     context.Context
	log          *slog.Logger
	sometimes    rate.Sometimes // paces the log while the store refuses calls
	mux          *http.ServeMux
}

// route is one operation. Its handler returns what to send as JSON, or nil if it
// has answered by itself.
type route struct {
	pattern string
	handle  func(http.ResponseWriter, *http.Request) (any, error)
	// parameters are the query parameters that it takes. Any other is refused,
	// since a misspelt filter would widen a bulk delete.
	parameters []string
}

func (a *API) routes() []route {
	bulkParameters := slices.Concat(filterParameters, []string{"as_of", "all", "cursor", "limit"})
	return []route{
		{"POST /jobs", a.addJobs, nil},
		{"GET /jobs", a.searchJobs, slices.Concat(filterParameters, []string{"as_of", "cursor", "limit", "waiting"})},
		{"GET /jobs/{id}", a.getJob, nil},
		{"DELETE /jobs/{id}", a.deleteJob, nil},
		{"POST /jobs/{id}/abort", a.abortJob, nil},
		{"POST /jobs/{id}/reset", a.resetJob, nil},
		{"GET /jobs/{id}/metadata", a.getMetadata, nil},
		{"GET /jobs/{id}/runs", a.getRuns, nil},
		{"GET /jobs/{id}/messages", a.runText(a.store.Messages), []string{"run"}},
		{"GET /jobs/{id}/report", a.runText(a.store.Report), []string{"run"}},
		{"GET /jobs/{id}/parts", a.getParts, []string{"limit"}},
		{"POST /bulk/abort", a.abortMany, bulkParameters},
		{"POST /bulk/reset", a.resetMany, bulkParameters},
		{"POST /bulk/delete", a.deleteMany, bulkParameters},
		{"GET /events", a.streamEvents, []string{"cursor", "id"}},
		{"GET /queues", a.getQueues, nil},
		{"GET /throughput", a.getThroughput, nil},
		{"GET /workers", a.getWorkers, nil},
		{"POST /workers/{name}/pause", a.pauseMachine(true), nil},
		{"POST /workers/{name}/resume", a.pauseMachine(false), nil},
		{"GET /schedules", a.getSchedules, nil},
		{"GET /schedules/{name}", a.getSchedule, nil},
		{"GET /schedules/{name}/history", a.getHistory, []string{"cursor", "limit"}},
		{"POST /schedules/{name}/run", a.runSchedule, nil},
		{"POST /schedules/{name}/pause", a.pauseSchedule(true), nil},
		{"POST /schedules/{name}/resume", a.pauseSchedule(false), nil},
		{"GET /openapi.yaml", getOpenAPI, nil},
	}
}

// New returns the API. Event streams end when stopping does, so that they do
// not hold up the gateway's stop.
func New(stopping context.Context, store *tasks.Store, requestLimit int, log *slog.Logger) *API {
	a := &API{
		store: store, control: audit.NewControl(store, log, "api"),
		requestLimit: requestLimit, stopping: stopping, mux: http.NewServeMux(),
		log: log, sometimes: rate.Sometimes{Interval: 10 * time.Second},
	}
	for _, route := range a.routes() {
		a.mux.Handle(strings.Replace(route.pattern, " ", " "+Prefix, 1), a.serve(route))
	}
	a.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		a.refuse(w, fmt.Errorf("%w: %s %.200s; see %s/openapi.yaml", errNoRoute, r.Method, r.URL.Path, Prefix))
	})
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	a.mux.ServeHTTP(w, r)
}

func (a *API) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := checkQuery(r.URL.RawQuery, route.parameters); err != nil {
			a.refuse(w, err)
			return
		}
		if reply, err := route.handle(w, r); err != nil {
			a.refuse(w, err)
		} else if reply != nil {
			send(w, http.StatusOK, reply)
		}
	}
}

func send(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	// Metadata is mostly XML, which should stay readable. No browser takes this type for a page.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply)
}

func sendBytes(w http.ResponseWriter, contentType string, content []byte) (any, error) {
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(content)
	return nil, nil
}

func getOpenAPI(w http.ResponseWriter, _ *http.Request) (any, error) {
	return sendBytes(w, "application/yaml", openAPI)
}

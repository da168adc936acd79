package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

const requestLimit = 1 << 20

var document = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromFile("openapi.yaml") })

var router = sync.OnceValues(func() (routers.Router, error) {
	described, err := document()
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(described)
})

// fixture is an API on real Redis. Every call through it is checked against the OpenAPI document.
type fixture struct {
	*require.Assertions
	t     *testing.T
	redis *testbed.Redis
	store *tasks.Store
	api   *api.API
	url   string
	stop  func()
	log   *lockedBuffer
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Assertions: require.New(t), t: t, redis: testbed.StartRedis(t), log: &lockedBuffer{}}
	var err error
	f.store, err = tasks.Open(t.Context(), f.redis.URL, tasks.DefaultLimits)
	f.NoError(err)
	stopping, stop := context.WithCancel(t.Context())
	f.stop = stop
	f.api = api.New(stopping, f.store, requestLimit, slog.New(slog.NewTextHandler(f.log, nil)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.api.ServeHTTP(w, r.WithContext(audit.WithCaller(r.Context(), "tester")))
	}))
	f.url = server.URL
	t.Cleanup(func() { server.Close(); f.store.Close() })
	return f
}

func (f *fixture) request(call, body string) *http.Request {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.url+api.Prefix+path, strings.NewReader(body))
	f.NoError(err)
	request.Header.Set("Content-Type", "application/json")
	return request
}

// raw makes a call such as "GET /jobs".
func (f *fixture) raw(call, body string) (status int, reply []byte) {
	f.t.Helper()
	response, err := http.DefaultClient.Do(f.request(call, body))
	f.NoError(err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	f.NoError(err)
	f.conforms(f.request(call, body), response, reply)
	return response.StatusCode, reply
}

func (f *fixture) conforms(request *http.Request, response *http.Response, reply []byte) {
	f.t.Helper()
	routes, err := router()
	f.NoError(err)
	request.URL.Scheme, request.URL.Host = "", ""
	route, parameters, err := routes.FindRoute(request)
	if err != nil {
		f.Equal(http.StatusNotFound, response.StatusCode, "an operation that is not in the document")
		return
	}
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route, Options: options}
	if response.StatusCode < http.StatusBadRequest {
		f.NoError(openapi3filter.ValidateRequest(f.t.Context(), input))
	}
	f.NoError(openapi3filter.ValidateResponse(f.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header,
		Body: io.NopCloser(bytes.NewReader(reply)), Options: options,
	}))
}

func call[Reply any](f *fixture, call, body string) (reply Reply) {
	f.t.Helper()
	status, text := f.raw(call, body)
	f.Less(status, http.StatusMultipleChoices, string(text))
	f.NoError(json.Unmarshal(text, &reply))
	return reply
}

func (f *fixture) refused(call, body string, status int, code, cause string) {
	f.t.Helper()
	got, text := f.raw(call, body)
	var problem api.Problem
	f.NoError(json.Unmarshal(text, &problem))
	f.Equal([]any{status, code}, []any{got, problem.Code}, "%s %.100s: %s", call, body, text)
	f.Contains(problem.Message, cause)
}

func (f *fixture) add(body string) []string { return call[api.Added](f, "POST /jobs", body).IDs }

func (f *fixture) search(query string) (ids []string) {
	for _, job := range call[api.Page](f, "GET /jobs?"+query, "").Jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// run takes the next job of a type to an outcome.
func (f *fixture) run(jobType string, result runs.Result) {
	claim := runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: "Worker1", Lease: time.Hour, MaxAttempts: 1}
	run, _, err := runs.Of(f.store).Claim(f.t.Context(), claim)
	f.NoError(err)
	_, err = runs.Of(f.store).Finish(f.t.Context(), run.Token, run.Job.ID, result)
	f.NoError(err)
}

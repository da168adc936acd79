package metrics_test

import (
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

const (
	metricsToken = "for-prometheus-only"
	tokenSetting = "gateway: {metrics_token: " + metricsToken + "}\n"
	completed    = `jobgate_workerd_runs_total{outcome="completed",queue="script"}`
)

// site is the base URL of a running node.
type site struct {
	t   *testing.T
	url string
}

func (s site) get(path, token string) (status int, body []byte) {
	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer reply.Body.Close()
	body, err = io.ReadAll(reply.Body)
	require.NoError(s.t, err)
	return reply.StatusCode, body
}

func (s site) answers(status int, path, token string) {
	s.t.Helper()
	got, body := s.get(path, token)
	require.Equal(s.t, status, got, "%s: %s", path, body)
}

func (s site) untilOne(series string) {
	s.t.Helper()
	testbed.Until(s.t, series+" is 1", func() bool {
		_, body := s.get("/metrics", metricsToken)
		return parse(s.t, body)[series] == 1
	})
}

// startWorkerd runs each job as a shell script.
func startWorkerd(t *testing.T, config, moreKeys string) (*testbed.Node, site) {
	addr := testbed.FreeAddr(t)
	return testbed.StartNode(t, "workerd", config+tokenSetting+
		"workerd: {listen: '"+addr+"', "+moreKeys+", handlers: [{type: Script, command: ['"+testbed.Program(t, "sh")+"']}]}"), site{t, "http://" + addr}
}

func TestWorkerdAnswersProbesAndScrapes(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	gateway := gatewaytest.Start(t, gatewaytest.On(redis.URL))
	_, worker := startWorkerd(t, "redis: {url: '"+redis.URL+"'}\n", "name: Worker1")
	add(t, gateway.Store, "Script")
	worker.untilOne(completed)
	worker.answers(http.StatusOK, "/readyz", "")
	worker.answers(http.StatusOK, "/metrics", gateway.AdminToken)
	worker.answers(http.StatusUnauthorized, "/metrics", "")
	worker.answers(http.StatusNotFound, "/api/v1/jobs", gateway.AdminToken)

	const newToken = "a-new-admin-token"
	_, err := admin.Of(gateway.Store).ShareAdminToken(t.Context(), newToken, true)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		status, _ := worker.get("/metrics", gateway.AdminToken)
		return status == http.StatusUnauthorized
	}, testbed.Timeout, time.Second)
	worker.answers(http.StatusUnauthorized, "/metrics", gateway.AdminToken)

	redis.Kill()
	worker.answers(http.StatusServiceUnavailable, "/readyz", "")
	worker.answers(http.StatusOK, "/healthz", "")
	_, body := worker.get("/metrics", newToken)
	assert.Subset(t, parse(t, body), map[string]float64{"jobgate_store_up": 0, completed: 1})
	for _, hold := range workers.Holds() {
		assert.Contains(t, parse(t, body), `jobgate_workerd_hold{queue="script",reason="`+string(hold)+`"}`)
	}
}

func TestWorkerdBehindAGatewayIsWatchedUntilItHasDrained(t *testing.T) {
	t.Parallel()
	gateway := gatewaytest.Start(t, func(config *settings.Config) {
		config.Gateway.WorkerService.Users = []settings.User{{Name: "worker", Password: "secret"}}
	})
	node, worker := startWorkerd(t, "", "drain: 1h, gateway_url: '"+strings.Replace(gateway.URL, "//", "//worker:secret@", 1)+"'")
	_, err := gateway.Store.Add(t.Context(), tasks.NewJob{Type: new("Script"), Metadata: new("until [ -e release ]; do sleep 0.05; done")})
	require.NoError(t, err)
	worker.untilOne(`jobgate_workerd_running_jobs{queue="script"}`)
	worker.answers(http.StatusOK, "/readyz", "")

	node.Signal(syscall.SIGTERM)
	node.AwaitLog("jobgate is stopping")
	worker.answers(http.StatusServiceUnavailable, "/readyz", "")
	worker.answers(http.StatusOK, "/healthz", "")
	worker.untilOne("jobgate_store_up")
	node.WriteFile("release", "")
	assert.Zero(t, node.Wait())
}

func TestServeHasExactlyTheDocumentedMetrics(t *testing.T) {
	t.Parallel()
	node := testbed.StartNode(t, "serve", tokenSetting+`
workers: [{name: "*", job_types: [{name: Script, use_cpu_threshold: true}]}]
workerd: {handlers: [{type: Script, command: [sh]}]}
schedules: [{name: often, cron: "@every 1s", type: Unserved}]`)
	gateway := site{t, node.URL}
	gateway.answers(http.StatusOK, "/JobService.svc?wsdl", "")
	gateway.untilOne(`jobgate_queue_depth{queue="unserved"}`)
	gateway.untilOne(`jobgate_gateway_request_duration_seconds_count{code="200",service="job_service"}`)
	gateway.untilOne(`jobgate_queue_workers{queue="script"}`)

	names := func(pattern string, text []byte) []string {
		found := map[string]bool{}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			found[string(match[1])] = true
		}
		return slices.Sorted(maps.Keys(found))
	}
	_, served := gateway.get("/metrics", metricsToken)
	page, err := os.ReadFile("../../docs/monitoring.md")
	require.NoError(t, err)
	assert.Equal(t, names(`# TYPE (jobgate_\w+)`, served), names(`(jobgate_\w+)`, page))
}

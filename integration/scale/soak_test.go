//go:build linux

package scale

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	soakToken = "a-token-for-the-soak"
	// Each job does what its metadata says.
	soakWorker = `
workerd:
  name: Soak
  listen: %s
  cancel_grace: 1s
  handlers:
    - {type: Shell, command: [sh]}
workers: [{name: Soak, job_types: [{name: Shell, attempts: 1, max_number_of_jobs: 4}]}]
`
)

// soak is a gateway and a worker, both the built binary, on one Redis.
type soak struct {
	t               *testing.T
	gateway, worker string // base URLs
	meter           *meter
	store           *tasks.Store
	soap            wsdl.Client
}

// gauge is a figure that must stay flat, give or take its slack.
type gauge struct {
	name  string
	slack float64
	read  func() float64
}

// TestSoak runs for 20 minutes under FULL_SIZE=1. Every job is deleted in the end, so nothing should grow.
func TestSoak(t *testing.T) {
	// At full size it first runs until the event stream is full, and the heaps have settled.
	warmUp, length := testbed.Size(1, 600), testbed.Size(2*time.Second, 20*time.Minute)
	s := startSoak(t)
	for range warmUp {
		s.round()
	}
	gauges := s.gauges()
	readings, rounds := make([][]float64, len(gauges)), 0
	for began := time.Now(); time.Since(began) < length || rounds < 6; rounds++ {
		s.round()
		for i, g := range gauges {
			readings[i] = append(readings[i], g.read())
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Logf("%d rounds of six jobs; the lowest readings of the first and the last third:", rounds)
	for i, g := range gauges {
		// The lowest, since a leak lifts the floor, and garbage and calls in progress do not.
		first, last := slices.Min(readings[i][:rounds/3]), slices.Min(readings[i][rounds-rounds/3:])
		t.Logf("%-42s %12.0f %12.0f", g.name, first, last)
		assert.LessOrEqual(t, last, first+g.slack, g.name)
	}
}

func startSoak(t *testing.T) *soak {
	redis, listen := testbed.StartRedis(t), testbed.FreeAddr(t)
	shared := fmt.Sprintf("redis: {url: '%s'}\ngateway: {admin_token: %s}\nlog: {level: info}\n", redis.URL, soakToken)
	s := &soak{t: t, gateway: testbed.StartNode(t, "gateway", shared).URL, worker: "http://" + listen, meter: newMeter(t, redis.Addr)}
	testbed.StartNode(t, "workerd", shared+fmt.Sprintf(soakWorker, listen))
	s.soap = wsdl.Client{URL: s.gateway + "/JobService.svc", Contract: wsdl.JobService(wsdl.JobProcessor)}
	var err error
	s.store, err = tasks.Open(t.Context(), redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	t.Cleanup(func() { s.store.Close() })
	return s
}

func (s *soak) gauges() []gauge {
	// A young process still grows into its first collections.
	memory := testbed.Size(64.0, 6.0) * (1 << 20)
	gauges := []gauge{
		{"Redis: bytes", 1 << 20, func() float64 { return s.meter.info("memory", "used_memory") }},
		// A counter for each minute is kept for two hours.
		{"Redis: keys", testbed.Size(10.0, 30.0), func() float64 { return float64(s.meter.redis.DBSize(s.t.Context()).Val()) }},
		{"Redis: connections", 8, func() float64 { return s.meter.info("clients", "connected_clients") }},
	}
	for _, node := range []struct{ name, url string }{{"gateway", s.gateway}, {"worker", s.worker}} {
		for _, g := range []gauge{
			{name: "process_resident_memory_bytes", slack: 2 * memory}, {name: "go_memstats_next_gc_bytes", slack: memory},
			{name: "go_goroutines", slack: 5}, {name: "process_open_fds", slack: 5},
		} {
			line := regexp.MustCompile(`(?m)^` + g.name + ` (.*)$`)
			gauges = append(gauges, gauge{node.name + ": " + g.name, g.slack, func() float64 {
				found := line.FindStringSubmatch(s.request(http.MethodGet, node.url+"/metrics", ""))
				require.NotNil(s.t, found, g.name)
				value, err := strconv.ParseFloat(found[1], 64)
				require.NoError(s.t, err)
				return value
			}})
		}
	}
	return gauges
}

// open makes a call on a connection of its own.
func (s *soak) open(ctx context.Context, method, url, body string) *http.Response {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+soakToken)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	require.Less(s.t, response.StatusCode, 300, url)
	return response
}

func (s *soak) request(method, url, body string) string {
	response := s.open(s.t.Context(), method, url, body)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return string(reply)
}

func (s *soak) call(operation string, members ...wsdl.Value) {
	_, err := s.soap.Call(s.t.Context(), operation, wsdl.Record("request", members...))
	require.NoError(s.t, err)
}

func (s *soak) await(id string, status tasks.Status) {
	ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Timeout)
	defer cancel()
	for job, err := range s.store.Watch(ctx, id) {
		require.NoError(s.t, err)
		if job.Status == status {
			return
		}
	}
	require.FailNow(s.t, "a job ended without being "+string(status))
}

// round takes six jobs through every interface and ending, under a user token that is never seen again.
func (s *soak) round() {
	api, token := s.gateway+"/api/v1", fmt.Sprint("client", rand.Uint64())
	events := s.open(s.t.Context(), http.MethodGet, api+"/events", "")
	defer events.Body.Close()
	for _, script := range []string{"echo done", `echo '{"percent":50}' >&3; exit 3`, "sleep 600"} {
		s.call("AddJob", wsdl.String("JobType", "Shell"), wsdl.String("UserToken", token), wsdl.String("JobMetadata", script))
	}
	s.request(http.MethodPost, api+"/jobs", fmt.Sprintf(`[{"type":"Shell","user_token":%q,"metadata":"seq 5000"},{"type":"Unserved","user_token":%[1]q}]`, token))
	plain, err := asynq.NewClientFromRedisClient(s.meter.redis).Enqueue(asynq.NewTask("Shell", []byte("true")), asynq.Queue("shell"))
	require.NoError(s.t, err)
	ids, err := s.store.ClientJobs(s.t.Context(), token)
	require.NoError(s.t, err)

	s.await(ids[2], tasks.Started)
	s.call("AbortJob", wsdl.String("ID", ids[2]))
	s.await(ids[1], tasks.Failed)
	s.call("ResetJob", wsdl.String("ID", ids[1]))
	ids = append(ids, plain.ID)
	for i, status := range []tasks.Status{tasks.Completed, tasks.Failed, tasks.Aborted, tasks.Completed, tasks.New, tasks.Completed} {
		s.await(ids[i], status)
		s.call("GetJobInformation", wsdl.String("ID", ids[i]))
	}
	s.call("GetClientJobs", wsdl.String("UserToken", token))
	for _, path := range []string{"/jobs?waiting=true", "/queues", "/workers", "/throughput", "/jobs/" + ids[3] + "/messages"} {
		s.request(http.MethodGet, api+path, "")
	}
	s.call("DeleteJob", wsdl.String("ID", plain.ID))
	s.request(http.MethodPost, api+"/bulk/delete?user_token="+token, "")
}

package metrics_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/metrics"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

func openStore(t *testing.T, url string, limits tasks.Limits) *tasks.Store {
	store, err := tasks.Open(t.Context(), url, limits)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func scrape(t *testing.T, handler http.Handler) map[string]float64 {
	t.Helper()
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, reply.Code, reply.Body)
	return parse(t, reply.Body.Bytes())
}

// parse returns each series by its name and labels, once Prometheus's lint has passed them.
func parse(t *testing.T, text []byte) map[string]float64 {
	t.Helper()
	problems, err := promlint.New(bytes.NewReader(text)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)
	series := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if at := strings.LastIndexByte(line, ' '); line[0] != '#' {
			series[line[:at]], err = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			require.NoError(t, err)
		}
	}
	return series
}

func add(t *testing.T, store *tasks.Store, jobTypes ...string) {
	for _, jobType := range jobTypes {
		_, err := store.Add(t.Context(), tasks.NewJob{Type: &jobType})
		require.NoError(t, err)
	}
}

func TestJobsAndWorkersAreCounted(t *testing.T) {
	t.Parallel()
	ctx, store := t.Context(), openStore(t, testbed.StartRedis(t).URL, tasks.DefaultLimits)
	began := time.Now()
	add(t, store, "Ocr", "OCR", "Ocr", "Ocr", "Ocr", "", "Say \"\\\n\"")
	for _, result := range []runs.Result{{Outcome: tasks.RunCompleted}, {Outcome: tasks.RunFailed, RetryDelay: time.Hour}, {}} {
		run, _, err := runs.Of(store).Claim(ctx, runs.Claim{Token: runs.NewRunToken(), Type: "Ocr", Lease: time.Hour, MaxAttempts: 2})
		require.NoError(t, err)
		if result.Outcome != "" {
			_, err = runs.Of(store).Finish(ctx, run.Token, run.Job.ID, result)
			require.NoError(t, err)
		}
	}
	for name, hold := range map[string]workers.Hold{"busy": workers.HoldSlots, "broken": workers.HoldBroken, "paused": "", "paused service": workers.HoldPaused, "stopping": ""} {
		worker := workers.Worker{ID: name, Name: name, Stopping: name == "stopping", Types: []workers.WorkerType{{Name: "OCR", Hold: hold}}}
		_, err := workers.Of(store).Heartbeat(ctx, worker, time.Hour, "")
		require.NoError(t, err)
	}
	require.NoError(t, workers.Of(store).SetPaused(ctx, "paused", true))
	require.NoError(t, asynq.NewInspectorFromRedisClient(store.Redis()).PauseQueue(tasks.UntypedQueue))
	const wait = 50 * time.Millisecond
	time.Sleep(wait)

	series := scrape(t, metrics.Handler(store, prometheus.NewGauge(prometheus.GaugeOpts{Name: "more", Help: "More."})))
	assert.Subset(t, series, map[string]float64{
		`jobgate_store_up`: 1, `more`: 0,
		`jobgate_jobs{queue="ocr",status="new"}`: 3, `jobgate_jobs{queue="ocr",status="started"}`: 1,
		`jobgate_jobs{queue="ocr",status="completed"}`: 1, `jobgate_jobs{queue="ocr",status="failed"}`: 0,
		`jobgate_queue_depth{queue="ocr"}`: 2, `jobgate_queue_depth{queue="say \"\\\n\""}`: 1,
		`jobgate_queue_paused{queue="ocr"}`: 0, `jobgate_queue_paused{queue="~Untyped"}`: 1,
		`jobgate_queue_workers{queue="ocr"}`: 1, `jobgate_queue_workers{queue="~Untyped"}`: 0,
		`jobgate_workers{state="active"}`: 2, `jobgate_workers{state="paused"}`: 2, `jobgate_workers{state="stopping"}`: 1,
	})
	assert.GreaterOrEqual(t, series[`jobgate_queue_oldest_wait_seconds{queue="ocr"}`], wait.Seconds())
	assert.Less(t, series[`jobgate_queue_oldest_wait_seconds{queue="ocr"}`], time.Since(began).Seconds())
	assert.Positive(t, series["go_goroutines"])
	assert.Positive(t, series["process_start_time_seconds"])
}

func TestTypesPastTheLimitsShareOneLabel(t *testing.T) {
	t.Parallel()
	limits := tasks.DefaultLimits
	limits.Types = 2
	store := openStore(t, testbed.StartRedis(t).URL, limits)
	for _, jobType := range []string{strings.Repeat("a", 5000), "b", "c", "d", "e"} {
		info, err := asynq.NewClientFromRedisClient(store.Redis()).Enqueue(asynq.NewTask(jobType, nil), asynq.Queue(jobType))
		require.NoError(t, err)
		_, err = store.Get(t.Context(), info.ID)
		require.NoError(t, err)
	}
	depths := map[string]float64{}
	for name, value := range scrape(t, metrics.Handler(store)) {
		if labels, isDepth := strings.CutPrefix(name, "jobgate_queue_depth"); isDepth {
			depths[labels] = value
		}
	}
	assert.Equal(t, map[string]float64{`{queue="b"}`: 1, `{queue="c"}`: 1, `{queue="~Other"}`: 3}, depths)
}

func TestStoreThatIsDownOrFrozenShowsAsSuch(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	// Only the scrape's own limit can end this wait.
	store := openStore(t, redis.URL+"?read_timeout=1h", tasks.DefaultLimits)
	add(t, store, "Ocr")
	gateway, worker := metrics.Handler(store), metrics.WorkerHandler(store.Ping)
	const depth = `jobgate_queue_depth{queue="ocr"}`
	expect := func(up float64) {
		t.Helper()
		series, workerSeries := scrape(t, gateway), scrape(t, worker)
		_, shown := series[depth]
		assert.Equal(t, []any{up, up, up == 1}, []any{series["jobgate_store_up"], workerSeries["jobgate_store_up"], shown})
		assert.Contains(t, series, "go_goroutines")
		assert.NotContains(t, workerSeries, depth)
	}
	expect(1)

	redis.Kill()
	expect(0)

	frozen, err := net.Listen("tcp", redis.Addr)
	require.NoError(t, err)
	defer frozen.Close()
	go func() {
		for conn, err := frozen.Accept(); err == nil; conn, err = frozen.Accept() {
			go func() { _, _ = io.Copy(io.Discard, conn); conn.Close() }()
		}
	}()
	expect(0)
}

package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/gateway/dashboard"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/chromium"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

const (
	// prefix is that of a proxy, under which every test runs.
	prefix      = "/ops/jobgate"
	jobArgument = "play-job"
)

func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) > 1 && os.Args[1] == jobArgument {
		job.Run(play)
	}
	m.Run()
}

// play is the job program. Each line of the metadata is one step.
func play(ctx context.Context, j *job.Job) error {
	for step := range strings.SplitSeq(j.Metadata, "\n") {
		switch verb, text, _ := strings.Cut(step, " "); verb {
		case "percent":
			percent, _ := strconv.ParseFloat(text, 64)
			j.Progress(percent)
		case "note":
			j.Note(text)
		case "print":
			fmt.Println(strings.ReplaceAll(text, "#", strconv.Itoa(j.Attempt)))
		case "fail":
			return errors.New(text)
		case "await":
			for _, err := os.Stat(text); err != nil && ctx.Err() == nil; _, err = os.Stat(text) {
				time.Sleep(20 * time.Millisecond)
			}
		}
	}
	return nil
}

// fixture is a browser in front of the dashboard, the API and real Redis.
type fixture struct {
	*require.Assertions
	*chromium.Tab
	t     *testing.T
	redis *testbed.Redis
	store *tasks.Store
	dir   string
	// link is the browser's way to the server, which a test can cut. url leads through it.
	link *testbed.Proxy
	url  string

	signedOut atomic.Bool
	// bulkGate, once set, lets one bulk call through for each value sent.
	bulkGate atomic.Pointer[chan struct{}]
	mu       sync.Mutex
	calls    []string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Assertions: require.New(t), t: t, redis: testbed.StartRedis(t, "--appendonly", "yes"), dir: t.TempDir()}
	var err error
	f.store, err = tasks.Open(t.Context(), f.redis.URL, tasks.DefaultLimits)
	f.NoError(err)
	t.Cleanup(func() { f.store.Close() })

	server := httptest.NewServer(http.StripPrefix(prefix, f.routes()))
	t.Cleanup(server.Close)
	f.link = testbed.StartProxy(t, server.Listener.Addr().String())
	f.url = "http://" + f.link.Addr + prefix + "/"
	f.Tab = chromium.Start(t)
	return f
}

// routes stands in for the gateway's login, and notes each call to the API.
func (f *fixture) routes() http.Handler {
	jobs := api.New(f.t.Context(), f.store, settings.Default().Limits.Request, slog.New(slog.DiscardHandler))
	mux := http.NewServeMux()
	mux.Handle("/", dashboard.Handler())
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Sign in") })
	mux.HandleFunc("POST /logout", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Signed out") })
	mux.HandleFunc(api.Prefix+"/", func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.calls = append(f.calls, r.Method+" "+strings.TrimPrefix(r.URL.Path, api.Prefix))
		f.mu.Unlock()
		if gate := f.bulkGate.Load(); gate != nil && strings.Contains(r.URL.Path, "/bulk/") {
			select {
			case <-*gate:
			case <-f.t.Context().Done():
			}
		}
		if f.signedOut.Load() {
			api.Refuse(w, http.StatusUnauthorized, "unauthorized", "sign in")
			return
		}
		jobs.ServeHTTP(w, r)
	})
	return mux
}

// called counts the calls such as "GET /jobs" so far.
func (f *fixture) called(call string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(f.calls), func(other string) bool { return other != call }))
}

func (f *fixture) awaitCalls(call string, count int) {
	f.t.Helper()
	testbed.Until(f.t, "the page has called "+call, func() bool { return f.called(call) >= count })
}

// startWorker runs Worker1, which plays two jobs of the type Ocr at once, with two attempts each.
func (f *fixture) startWorker(moreHandlers ...settings.Handler) {
	self, err := os.Executable()
	f.NoError(err)
	config := settings.Default()
	config.Workerd.Name = "Worker1"
	config.Workerd.Handlers = append([]settings.Handler{
		{Type: "Ocr", Command: []string{self, jobArgument}, Dir: f.dir, Env: []string{"GORACE=atexit_sleep_ms=0"}},
	}, moreHandlers...)
	ocr := settings.DefaultJobType("Ocr")
	ocr.MaxNumberOfJobs, ocr.Attempts = 2, 2
	config.Workers = &settings.Workers{Machines: []settings.Machine{
		{Name: "*", JobTypes: []settings.JobType{ocr, settings.DefaultJobType("Barcode")}},
	}}
	daemon := workerd.New(config, workerd.Direct(f.store), slog.New(slog.DiscardHandler))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, daemon.Run(f.t.Context())) })
	f.t.Cleanup(running.Wait)
}

func (f *fixture) open(route string) { f.Open(f.url + route) }

func (f *fixture) openJob(id string) { f.open("#/jobs/" + url.PathEscape(id)) }

func (f *fixture) add(steps ...string) string {
	return f.addMany(1, tasks.NewJob{Type: new("Ocr"), Metadata: new(strings.Join(steps, "\n"))})[0]
}

func (f *fixture) addMany(count int, job tasks.NewJob) []string {
	ids, err := f.store.Add(f.t.Context(), slices.Repeat([]tasks.NewJob{job}, count)...)
	f.NoError(err)
	return ids
}

var failed = runs.Result{Outcome: tasks.RunFailed, NoRetry: true}

// claim takes the next job of the type Ocr, as a worker would.
func (f *fixture) claim() *runs.Run {
	run, _, err := runs.Of(f.store).Claim(f.t.Context(), runs.Claim{Token: runs.NewRunToken(), Type: "Ocr", Worker: "Worker1", Lease: time.Hour, MaxAttempts: 1})
	f.NoError(err)
	return run
}

func (f *fixture) finish(run *runs.Run, result runs.Result) {
	_, err := runs.Of(f.store).Finish(f.t.Context(), run.Token, run.Job.ID, result)
	f.NoError(err)
}

// enqueue adds a plain Asynq task of the type Ocr.
func (f *fixture) enqueue(id string, options ...asynq.Option) {
	client := asynq.NewClient(asynq.RedisClientOpt{Addr: f.redis.Addr})
	defer client.Close()
	_, err := client.Enqueue(asynq.NewTask("Ocr", nil), append(options, asynq.Queue("ocr"), asynq.TaskID(id))...)
	f.NoError(err)
}

// release lets the jobs go on that await a name.
func (f *fixture) release(name string) {
	f.NoError(os.WriteFile(filepath.Join(f.dir, name), nil, 0o600))
}

// job returns nil if there is none.
func (f *fixture) job(id string) *tasks.Job {
	found, err := f.store.Get(f.t.Context(), id)
	if !errors.Is(err, tasks.ErrNotFound) {
		f.NoError(err)
	}
	return found
}

func row(id string) string { return fmt.Sprintf("[data-job=%q]", id) }

func action(name string) string { return fmt.Sprintf("[data-action=%q]", name) }

// confirm sends the open dialog, and waits to be told the outcome.
func (f *fixture) confirm(outcome string) {
	f.t.Helper()
	f.Click(action("confirm"))
	f.See("#toasts", outcome)
}

func (f *fixture) clearFilter() {
	f.t.Helper()
	f.Click(action("clear"))
	f.Count(action("clear"), 0)
}

func (f *fixture) awaitFocus(selector string) {
	f.t.Helper()
	f.Until(`document.activeElement.matches($[0])`, selector)
}

// command sends one command of the DevTools protocol.
func command[Params, Result any](f *fixture, name cdp.Command[Params, Result], params Params) Result {
	f.t.Helper()
	result, err := chromedp.Call(f.Context, name, params)
	f.NoError(err)
	return result
}

package workerd_test

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd"
	"github.com/jobgate/jobgate/workerd/process"
)

func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) > 1 && os.Args[1] == actorArgument {
		new(actor).play(os.Args[2:])
		// Not os.Exit, before which the race detector sleeps for a second.
		syscall.Exit(0)
	}
	goleak.VerifyTestMain(m)
}

// fixture is one test's store, and the folder that its jobs work in.
type fixture struct {
	*require.Assertions
	t     *testing.T
	ctx   context.Context
	dir   string
	url   string
	store *tasks.Store
	// between, if set, stands between the daemons and their store.
	between func(workerd.Store) workerd.Store
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return newSerialFixture(t)
}

func newSerialFixture(t *testing.T) *fixture {
	store, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return newFixtureOn(t, store.URL())
}

func newFixtureOn(t *testing.T, url string) *fixture {
	f := &fixture{Assertions: require.New(t), t: t, ctx: t.Context(), dir: t.TempDir(), url: url}
	f.NoError(os.Mkdir(filepath.Join(f.dir, "marks"), 0o700))
	f.store = f.open(url)
	// This runs after the daemons have stopped.
	t.Cleanup(func() {
		for _, pid := range f.marked("*") {
			assert.False(t, alive(pid), "process %d outlived its daemon", pid)
		}
	})
	return f
}

func (f *fixture) open(url string) *tasks.Store {
	limits := tasks.DefaultLimits
	limits.Metadata = 1 << 20
	store, err := tasks.Open(f.ctx, url, limits)
	f.NoError(err)
	f.t.Cleanup(func() { store.Close() })
	return store
}

func acting(steps ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, actorArgument}, steps...)
}

// plan is a daemon's configuration, with its one handler and job type at hand.
type plan struct {
	*settings.Config
	handler *settings.Handler
	jobType *settings.JobType
}

const theType = "Ocr"

func workersWith(machine string, jobTypes ...settings.JobType) *settings.Workers {
	return &settings.Workers{Machines: []settings.Machine{{Name: machine, JobTypes: jobTypes}}}
}

type daemon struct {
	*workerd.Daemon
	stop func()
}

// start runs a daemon whose handler plays each job's metadata as a script, with one attempt a job.
func (f *fixture) start(changes ...func(plan)) daemon {
	config := settings.Default()
	config.Redis.URL, config.DataDir = f.url, f.t.TempDir()
	config.Workerd.Name, config.Workerd.CancelGrace = "Worker1", 200*time.Millisecond
	config.Workerd.Handlers = []settings.Handler{{Type: theType, Command: acting("mark job", "stdin"), Dir: f.dir}}
	config.Workers = workersWith("*", settings.DefaultJobType(theType))
	p := plan{config, &config.Workerd.Handlers[0], &config.Workers.Machines[0].JobTypes[0]}
	p.jobType.Attempts = 1
	for _, change := range changes {
		change(p)
	}

	store, log := f.open(config.Redis.URL), slog.New(slog.NewTextHandler(f.t.Output(), nil))
	way := f.transport(config, store)
	if f.between != nil {
		way = f.between(way)
	}
	d := workerd.New(config, way, log)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, d.Run(ctx)) })
	if *overSOAP {
		running.Go(func() { workers.Of(store).AbortCancelled(ctx) })
	}
	running.Go(func() {
		assert.NoError(f.t, maintenance.New(store, min(config.Workerd.Lease, 2*time.Second), log).Run(ctx))
	})
	stop := func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return daemon{d, stop}
}

// patient is for jobs that must get to stop by themselves, however slow the machine.
func patient(p plan) { p.Workerd.CancelGrace = testbed.Timeout }

func slots(count int) func(plan)    { return func(p plan) { p.jobType.MaxNumberOfJobs = count } }
func attempts(count int) func(plan) { return func(p plan) { p.jobType.Attempts = count } }
func named(name string) func(plan)  { return func(p plan) { p.Workerd.Name = name } }

func playing(steps ...string) func(plan) {
	return func(p plan) { p.handler.Command = acting(steps...) }
}

func hangAfter(limit time.Duration) func(plan) {
	return func(p plan) { p.jobType.AssumeHangAfter = &limit }
}

func (f *fixture) add(steps ...string) string {
	return f.addJob(tasks.NewJob{Type: new(theType), Metadata: new(strings.Join(steps, "\n"))})
}

func (f *fixture) addMany(count int, steps ...string) (ids []string) {
	for range count {
		ids = append(ids, f.add(steps...))
	}
	return ids
}

func (f *fixture) addJob(job tasks.NewJob) string {
	ids, err := f.store.Add(f.ctx, job)
	f.NoError(err)
	return ids[0]
}

func (f *fixture) get(id string) *tasks.Job {
	f.t.Helper()
	job, err := f.store.Get(f.ctx, id)
	f.NoError(err)
	return job
}

// ends waits for a job's final status, which must be the given one.
func (f *fixture) ends(id string, status tasks.Status) *tasks.Job {
	f.t.Helper()
	f.until("the job has ended", func() bool { return f.get(id).Status.Final() })
	job := f.get(id)
	f.Equal(status, job.Status, "error: %v", *cmp.Or(job.Error, new("none")))
	return job
}

func (f *fixture) complete(ids []string) {
	f.t.Helper()
	for _, id := range ids {
		f.ends(id, tasks.Completed)
	}
}

func (f *fixture) abort(id string) {
	_, err := f.store.Abort(f.ctx, id, nil)
	f.NoError(err)
}

func (f *fixture) messages(id string) string {
	messages, err := f.store.Messages(f.ctx, id, 0)
	f.NoError(err)
	return messages
}

func (f *fixture) runs(id string) []tasks.RunRecord {
	runs, err := f.store.Runs(f.ctx, id)
	f.NoError(err)
	return runs
}

func (f *fixture) until(what string, condition func() bool) {
	f.t.Helper()
	f.True(testbed.Within(2*testbed.Timeout, condition), "waited in vain until %s", what)
}

// always checks a condition for long enough that a daemon would have broken it.
func (f *fixture) always(what string, length time.Duration, condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(length); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		f.True(condition(), "no longer true: %s", what)
	}
}

// marked returns the processes that have played "mark" with a name.
func (f *fixture) marked(name string) (pids []int) {
	files, _ := filepath.Glob(filepath.Join(f.dir, "marks", name+".*"))
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Ext(file)[1:])
		pids = append(pids, pid)
	}
	return pids
}

func (f *fixture) untilMarked(name string, count int) []int {
	f.t.Helper()
	f.until(strconv.Itoa(count)+" processes are at "+name, func() bool { return len(f.marked(name)) >= count })
	return f.marked(name)
}

// touch lets the jobs go on that await a file.
func (f *fixture) touch(name string) { f.NoError(os.WriteFile(filepath.Join(f.dir, name), nil, 0o600)) }

func (f *fixture) untilHeld(d daemon, hold workers.Hold) workers.WorkerType {
	f.t.Helper()
	var state workers.WorkerType
	f.until("the type's hold is "+string(hold), func() bool {
		types := d.State().Types
		if len(types) > 0 {
			state = types[0]
		}
		return len(types) > 0 && state.Hold == hold
	})
	return state
}

func needsSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals")
	}
}

// countsCPU cannot hold under Wine, which keeps no accounts for a Job Object.
func (f *fixture) countsCPU(seconds float64) {
	f.t.Helper()
	if runtime.GOOS != "windows" || os.Getenv("WINELOADER") == "" {
		f.Positive(seconds)
	}
}

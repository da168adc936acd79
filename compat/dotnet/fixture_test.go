package dotnet_test

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/workerd"
)

const theType = "Ocr"

// fixture is a store, a copy of the worker's folder, and the settings of a daemon
// that runs Acme.Actor from there. A test changes what it needs before start.
type fixture struct {
	*require.Assertions
	t     testing.TB
	store *tasks.Store

	runtime, host, assembly, class string
	launcher                       []string

	config  *settings.Config
	handler *settings.Handler
	jobType *settings.JobType
}

func onEachPlatform(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	for _, p := range platforms() {
		t.Run(p.runtime, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, p))
		})
	}
}

func newFixture(t testing.TB, p *platform) *fixture {
	built, folder := p.built(t), filepath.Join(t.TempDir(), "Größe #1")
	f := &fixture{
		Assertions: require.New(t), t: t, config: settings.Default(),
		runtime: testbed.Program(t, p.runtime), host: filepath.Join(built, "host-bin", p.hostFile),
		assembly: filepath.Join(folder, "Worker.dll"), class: "Acme.Actor",
	}
	f.NoError(os.CopyFS(folder, os.DirFS(filepath.Join(built, "worker-bin"))))

	server, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	f.NoError(err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	f.store, err = tasks.Open(t.Context(), server.URL(), tasks.DefaultLimits)
	f.NoError(err)
	t.Cleanup(func() { f.store.Close() })

	f.config.Workerd.CancelGrace = testbed.Timeout
	f.config.Workerd.Handlers = []settings.Handler{{Type: "*", Dir: t.TempDir()}}
	f.config.Workers = &settings.Workers{Machines: []settings.Machine{{Name: "*", JobTypes: []settings.JobType{settings.DefaultJobType(theType)}}}}
	f.handler, f.jobType = &f.config.Workerd.Handlers[0], &f.config.Workers.Machines[0].JobTypes[0]
	f.jobType.Attempts = 1
	return f
}

func (f *fixture) command() []string {
	return slices.Concat(f.launcher, []string{f.runtime, f.host, f.assembly, f.class})
}

func (f *fixture) start() (daemon *workerd.Daemon, stop func()) {
	f.handler.Command, f.handler.OnTerminated = f.command(), f.command()
	// The runtime would leave a debugger's pipes behind whenever it is killed.
	f.handler.Env = append(f.handler.Env, "DOTNET_EnableDiagnostics=0")
	daemon = workerd.New(f.config, workerd.Direct(f.store), slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		assert.NoError(f.t, daemon.Run(ctx))
	}()
	stop = func() { cancel(); <-stopped }
	f.t.Cleanup(stop)
	return daemon, stop
}

// beside returns the path of a file in the worker's folder.
func (f *fixture) beside(name string) string { return filepath.Join(filepath.Dir(f.assembly), name) }

func (f *fixture) write(path, content string) { f.NoError(os.WriteFile(path, []byte(content), 0o600)) }

func script(steps ...string) string { return strings.Join(steps, "\n") }

func (f *fixture) add(steps ...string) string {
	return f.addJob(tasks.NewJob{Type: new(theType), Metadata: new(script(steps...))})
}

func (f *fixture) addJob(job tasks.NewJob) string {
	ids, err := f.store.Add(f.t.Context(), job)
	f.NoError(err)
	return ids[0]
}

func (f *fixture) get(id string) *tasks.Job {
	job, err := f.store.Get(f.t.Context(), id)
	f.NoError(err)
	return job
}

// ends waits for a job's final status, which must be the given one.
func (f *fixture) ends(id string, status tasks.Status) *tasks.Job {
	f.t.Helper()
	f.until("the job has ended", func() bool { return f.get(id).Status.Final() })
	job := f.get(id)
	f.Equal(status, job.Status, "error: %s", *cmp.Or(job.Error, new("none")))
	return job
}

func (f *fixture) messages(id string, run int) string {
	messages, err := f.store.Messages(f.t.Context(), id, run)
	f.NoError(err)
	return strings.ReplaceAll(messages, "\r\n", "\n")
}

func (f *fixture) until(what string, condition func() bool) {
	f.t.Helper()
	f.True(testbed.Within(2*testbed.Timeout, condition), "waited in vain until %s", what)
}

func (f *fixture) untilPercent(id string, percent int) {
	f.t.Helper()
	f.until("the job has reported", func() bool { return f.get(id).Percent == percent })
}

// marked returns the ids of the processes that have got to a point in Workers.cs.
func (f *fixture) marked(point string) (processes []string) {
	files, err := os.ReadDir(f.handler.Dir)
	f.NoError(err)
	for _, file := range files {
		if parts := strings.Split(file.Name(), "."); parts[0] == point {
			processes = append(processes, parts[1])
		}
	}
	return processes
}

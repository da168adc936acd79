package folders_test

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/folders"
)

// fixture is a Set on a store of its own. The test does each step of a run, so it
// decides what happens in between. The tests with whole daemons are in workerd.
type fixture struct {
	*require.Assertions
	t      *testing.T
	ctx    context.Context
	dir    string
	store  *tasks.Store
	set    *folders.Set
	folder settings.Folder
}

// tree is the contents of files, by relative path.
type tree = map[string]string

func newFixture(t *testing.T) *fixture {
	f := &fixture{Assertions: require.New(t), t: t, ctx: t.Context(), dir: t.TempDir()}
	server, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	f.NoError(err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	f.store, err = tasks.Open(f.ctx, server.URL(), tasks.DefaultLimits)
	f.NoError(err)
	t.Cleanup(func() { f.store.Close() })
	f.folder = f.newFolder("in")
	return f
}

func (f *fixture) newFolder(name string) settings.Folder {
	path := filepath.Join(f.dir, name)
	f.NoError(os.Mkdir(path, 0o700))
	return settings.Folder{
		Path: path, Type: "Ocr", Subfolders: true, Limit: 100, Poll: 20 * time.Millisecond,
		Errors: filepath.Join(path, "errors"), Stdin: "{{path}}",
	}
}

func (f *fixture) start() {
	config := settings.Default()
	config.DataDir, config.Folders, config.Workerd.Lease = filepath.Join(f.dir, "data"), []settings.Folder{f.folder}, 2*time.Second
	logFile, err := os.Create(filepath.Join(f.dir, "log"))
	f.NoError(err)
	log := slog.New(slog.NewTextHandler(io.MultiWriter(logFile, f.t.Output()), &slog.HandlerOptions{Level: slog.LevelDebug}))
	f.set = folders.New(config, f.store, log, func(string) int { return 100 })
	var running sync.WaitGroup
	running.Go(func() { f.set.Run(f.ctx, func() {}) })
	f.t.Cleanup(func() {
		running.Wait()
		logFile.Close()
	})
}

func (f *fixture) until(what string, condition func() bool) {
	f.t.Helper()
	testbed.Until(f.t, what, condition)
}

func (f *fixture) timesLogged(text string) int {
	log, err := os.ReadFile(filepath.Join(f.dir, "log"))
	f.NoError(err)
	return strings.Count(string(log), text)
}

func (f *fixture) untilLogged(text string) {
	f.t.Helper()
	f.until("the log has "+text, func() bool { return f.timesLogged(text) > 0 })
}

// awaitScans waits until some more scans have ended.
func (f *fixture) awaitScans() {
	before := f.timesLogged("msg=scanned")
	f.until("more scans have ended", func() bool { return f.timesLogged("msg=scanned") > before+3 })
}

func (f *fixture) write(dir string, contents tree) {
	for name, content := range contents {
		f.NoError(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		f.NoError(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

// drop makes a file appear whole.
func (f *fixture) drop(dir, name, content string) {
	f.write(f.dir, tree{"draft": content})
	f.NoError(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	f.NoError(os.Rename(filepath.Join(f.dir, "draft"), filepath.Join(dir, name)))
}

func treeOf(dir string) tree {
	found := tree{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(dir, path); err == nil && !entry.IsDir() && name != filepath.Join(".jobgate", "id") {
			content, _ := os.ReadFile(path)
			found[filepath.ToSlash(name)] = string(content)
		}
		return nil
	})
	return found
}

// holds waits until a folder has just these files, hidden ones included.
func (f *fixture) holds(dir string, want tree) {
	f.t.Helper()
	if !testbed.Within(testbed.Timeout, func() bool { return reflect.DeepEqual(want, treeOf(dir)) }) {
		f.Equal(want, treeOf(dir))
	}
}

// run is a job that has been claimed.
type run struct {
	*runs.Run
	f    *fixture
	copy *folders.Copy
}

func (f *fixture) claim(jobType string) *run {
	f.t.Helper()
	r := &run{f: f}
	f.until("a job waits", func() bool {
		var err error
		r.Run, _, err = runs.Of(f.store).Claim(f.ctx, runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: "Worker1", Lease: time.Hour})
		f.NoError(err)
		return r.Run != nil
	})
	return r
}

func (r *run) tryFetch() (err error) {
	var file filejobs.RunFile
	r.f.until("the file is not busy", func() bool {
		file, err = filejobs.Of(r.f.store).OpenFile(r.f.ctx, r.Token)
		return err == nil && file.State != filejobs.Busy
	})
	r.copy, err = r.f.set.Fetch(r.f.ctx, file.Folder, filejobs.File{JobID: r.Job.ID, Path: file.Path})
	return err
}

// next claims a job of the folder's type, and fetches its file.
func (f *fixture) next() *run {
	f.t.Helper()
	r := f.claim(f.folder.Type)
	f.NoError(r.tryFetch())
	return r
}

func (r *run) input() string {
	content, err := os.ReadFile(r.copy.Stdin)
	r.f.NoError(err)
	return string(content)
}

func (r *run) leaves(results tree) *run {
	r.f.write(r.copy.Dir, results)
	return r
}

func (r *run) keepResults(isRetry bool) error {
	return r.copy.KeepResults(r.f.ctx, isRetry, func() error { return nil })
}

func (r *run) finish(result runs.Result) {
	if result.Outcome != tasks.RunFailed {
		r.f.NoError(r.keepResults(false))
		r.f.NoError(filejobs.Of(r.f.store).CloseFile(r.f.ctx, r.Token, result.Outcome, r.copy.Stamp))
	}
	_, err := runs.Of(r.f.store).Finish(r.f.ctx, r.Token, r.Job.ID, result)
	r.f.NoError(err)
	r.copy.Remove()
}

func (r *run) complete() { r.finish(runs.Result{Outcome: tasks.RunCompleted}) }
func (r *run) fail()     { r.finish(runs.Result{Outcome: tasks.RunFailed, NoRetry: true}) }

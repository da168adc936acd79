package tasks_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

var writeFormat = flag.Bool("write-format", false, "write testdata/formatN for the present format; never for one that has been released")

// storedForm is a kind of store whose data is one file.
type storedForm struct {
	file string // under the store's folder
	// open serves a folder. After save, the file holds everything.
	open func(t *testing.T, dir string) (url string, save func())
}

var storedForms = map[string]storedForm{
	"redis": {"dump.rdb", func(t *testing.T, dir string) (string, func()) {
		server := testbed.StartRedis(t, "--dir", dir, "--appendonly", "no")
		// With an append-only file from its start, Redis would ignore the snapshot.
		server.Do("CONFIG", "SET", "appendonly", "yes")
		return server.URL, func() { server.Do("SAVE") }
	}},
	"embedded": {"store/data.db", func(t *testing.T, dir string) (string, func()) {
		store, err := embedded.Open(dir, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		stop := func() { require.NoError(t, store.Close()) }
		t.Cleanup(stop)
		return store.URL(), stop
	}},
}

func TestDataOfEveryFormatOpensAndWorks(t *testing.T) {
	t.Parallel()
	for kind, form := range storedForms {
		if *writeFormat {
			form.write(t, kind)
		}
		folders, err := filepath.Glob("testdata/format*/" + kind)
		require.NoError(t, err)
		require.NotEmpty(t, folders)
		for _, folder := range folders {
			t.Run(folder, func(t *testing.T) {
				dir := t.TempDir()
				require.NoError(t, os.CopyFS(dir, os.DirFS(folder)))
				url, _ := form.open(t, dir)
				f := newFixture(t, url)
				f.dropExpiring()
				text, err := os.ReadFile(filepath.Join(dir, "shown.json"))
				f.NoError(err)
				// Through today's types, so that a field that is new reads as unset.
				var then shownStore
				f.NoError(json.Unmarshal(text, &then))
				f.JSONEq(string(f.asJSON(then)), string(f.asJSON(f.showStore())))
				f.checkIntegrity()
				f.carryOn()
				f.checkIntegrity()
			})
		}
	}
}

func (form storedForm) write(t *testing.T, kind string) {
	dir := t.TempDir()
	url, save := form.open(t, dir)
	f := newFixture(t, url)
	f.storeEveryState()
	shown := f.asJSON(f.showStore())
	folder := filepath.Join("testdata", "format"+f.store.Redis().HGet(f.ctx, "jobgate:state", "format").Val(), kind)
	save()
	data, err := os.ReadFile(filepath.Join(dir, form.file))
	f.NoError(err)
	f.NoError(os.MkdirAll(filepath.Dir(filepath.Join(folder, form.file)), 0o755))
	f.NoError(os.WriteFile(filepath.Join(folder, form.file), data, 0o644))
	f.NoError(os.WriteFile(filepath.Join(folder, "shown.json"), shown, 0o644))
}

// dropExpiring makes fresh data look as it will once it is old.
func (f *fixture) dropExpiring() {
	db := f.store.Redis()
	for _, key := range db.Keys(f.ctx, "*").Val() {
		if db.PTTL(f.ctx, key).Val() > 0 {
			f.NoError(db.Del(f.ctx, key).Err())
		}
	}
}

func (f *fixture) asJSON(value any) []byte {
	text, err := json.MarshalIndent(value, "", " ")
	f.NoError(err)
	return append(text, '\n')
}

// shownStore is what a store showed when it was written.
type shownStore struct {
	Jobs     []shownJob
	Listed   []string
	Settings string
	Paused   bool
}

type shownJob struct {
	Job      *tasks.Job
	Runs     []tasks.RunRecord
	Messages []string
	Reports  []string
}

func (f *fixture) showStore() shownStore {
	page, err := f.store.Search(f.ctx, tasks.Filter{}, "", tasks.MaxPageSize)
	f.NoError(err)
	controls, err := workers.Of(f.store).MachineControls(f.ctx, "Resting")
	f.NoError(err)
	all := shownStore{Listed: f.listed("user"), Settings: string(controls.Settings), Paused: controls.Paused}
	for _, found := range page.Jobs {
		job := shownJob{Job: f.get(found.ID)}
		job.Runs, err = f.store.Runs(f.ctx, found.ID)
		f.NoError(err)
		for _, run := range job.Runs {
			messages, err := f.store.Messages(f.ctx, found.ID, run.Number)
			f.NoError(err)
			report, err := f.store.Report(f.ctx, found.ID, run.Number)
			f.NoError(err)
			job.Messages, job.Reports = append(job.Messages, messages), append(job.Reports, report)
		}
		all.Jobs = append(all.Jobs, job)
	}
	return all
}

// The stored jobs. Each name is also its job's type, and the token of its run. Add new names at the end.
var storedStates = []string{
	"new", "queried", "started", "lost", "aborting", "resetting", "deleted", "retrying", "completed", "failed", "aborted", "split",
}

func storedID(state string) string {
	return fmt.Sprintf("00000000-0000-0000-0000-%012d", 1+slices.Index(storedStates, state))
}

func storedRun(state string) *runs.Run {
	return &runs.Run{Token: state, Job: tasks.Job{ID: storedID(state)}}
}

var storedFolder = filejobs.Folder{Share: "share", Type: "file"}

func (f *fixture) storeEveryState() {
	const decades = 50 * 365 * 24 * time.Hour
	for _, state := range storedStates {
		f.addJob(tasks.NewJob{ID: storedID(state), Type: &state, UserToken: new("user"), Metadata: new("<é>\r\n\x0f" + state)})
		if state != "new" && state != "aborted" {
			f.take(runs.Claim{Token: state, Type: state, Worker: "Worker1", Lease: time.Millisecond, MaxAttempts: 2, Queried: state == "queried"})
		}
	}
	progress := runs.Progress{Percent: new(40), Note: new("page 2"), Messages: new("some output\n")}
	f.renew(storedRun("started"), progress)
	f.abort(storedID("aborting"))
	f.abort(storedID("aborted"))
	f.reset(storedID("resetting"), tasks.Changes{Type: "other"})
	f.NoError(f.store.Delete(f.ctx, storedID("deleted")))
	f.finish(storedRun("retrying"), runs.Result{Outcome: tasks.RunFailed, ErrorID: 3, Error: "busy", RetryDelay: decades})
	f.finish(storedRun("failed"), failedNow)
	f.finish(storedRun("completed"), runs.Result{
		Outcome: tasks.RunCompleted, Progress: progress, Metadata: new("result"), Report: "all is well", CPUTime: time.Second, PeakMemory: 1 << 20,
	})
	f.addParts(storedRun("split"), 3)
	f.finish(storedRun("split"), runs.Result{Outcome: tasks.RunCompleted, Parts: 3})
	f.finish(f.claim("split"), completed)

	f.addJob(tasks.NewJob{})
	f.get(f.enqueue("scheduled", asynq.Queue("scheduled"), asynq.TaskID("scheduled"), asynq.ProcessIn(decades)))
	f.enqueue("plain", asynq.Queue("plain"), asynq.TaskID("plain"))
	lock := filejobs.Of(f.store).NewLock(storedFolder, time.Hour)
	files, err := lock.Reserve(f.ctx, 1, []string{"scans/a.tif"})
	f.NoError(err)
	f.NoError(lock.Add(f.ctx, files, nil))
	f.fireDue(f.publish(f.store, nightly, dueOnce()))
	f.NoError(f.store.SetSchedulePaused(f.ctx, "nightly", true))
	f.NoError(workers.Of(f.store).PublishSettings(f.ctx, []byte("settings"), true))
	f.NoError(workers.Of(f.store).SetPaused(f.ctx, "Resting", true))
}

// carryOn takes each stored job to its end.
func (f *fixture) carryOn() {
	for state, reason := range map[string]runs.StopReason{
		"queried": runs.Continue, "started": runs.Continue,
		"aborting": runs.StopForAbort, "resetting": runs.StopForReset, "deleted": runs.StopForDelete,
	} {
		f.Equal(reason, f.renew(storedRun(state), runs.Progress{}), state)
		f.Equal(reason == runs.Continue || reason == runs.StopForAbort, f.finish(storedRun(state), completed), state)
	}
	f.True(f.finish(storedRun("completed"), completed), "an outcome that is sent again")
	f.until("the lost run is reaped", func() bool { f.tickOnTime(); return f.get(storedID("lost")).Status == tasks.New })
	f.NoError(admin.Of(f.store).RunNow(f.ctx, storedID("retrying")))
	f.NoError(admin.Of(f.store).RunNow(f.ctx, "scheduled"))
	f.reset(storedID("failed"), tasks.Changes{})
	f.reset(storedID("aborted"), tasks.Changes{})

	files, err := filejobs.Of(f.store).OpenFiles(f.ctx, storedFolder)
	f.NoError(err)
	f.Len(files, 1)
	f.Equal(files, f.drain("file"))
	f.Len(f.drain("split"), 2)
	f.publish(f.store, nightly, inAnHour)
	schedules, err := f.store.Schedules(f.ctx)
	f.NoError(err)
	f.True(schedules[0].Paused)
	f.Equal([]string{schedules[0].Latest.Job.ID}, f.drain("Cleanup"))
	for _, jobType := range []string{"new", "lost", "other", "retrying", "failed", "aborted", "scheduled", "plain", ""} {
		f.Len(f.drain(jobType), 1, jobType)
	}
	for _, job := range f.showStore().Jobs {
		f.Equal(tasks.Completed, job.Job.Status, job.Job.TypeName())
		f.NoError(f.store.Delete(f.ctx, job.Job.ID))
	}
}

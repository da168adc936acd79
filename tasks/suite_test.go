package tasks_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(wholeRun{m})
}

// conform runs a test against each kind of store, and then checks that store's indexes.
func conform(t *testing.T, test func(*fixture)) {
	t.Helper()
	t.Parallel()
	for name, start := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t).fixture(t)
			test(f)
			f.checkIntegrity()
		})
	}
}

// fixture is one test's store, with the stock Asynq tools on it.
type fixture struct {
	*require.Assertions
	t   *testing.T
	ctx context.Context
	server
	store     *tasks.Store
	client    *asynq.Client
	inspector *asynq.Inspector
}

func newFixture(t *testing.T, url string) *fixture { return server{url: url}.fixture(t) }

func (s server) fixture(t *testing.T) *fixture {
	f := &fixture{Assertions: require.New(t), t: t, ctx: t.Context(), server: s}
	f.store = f.open(tasks.DefaultLimits)
	f.client = asynq.NewClientFromRedisClient(f.store.Redis())
	f.inspector = asynq.NewInspectorFromRedisClient(f.store.Redis())
	return f
}

func (f *fixture) open(limits tasks.Limits) *tasks.Store {
	store, err := tasks.Open(f.ctx, f.url, limits, f.options...)
	f.NoError(err)
	f.t.Cleanup(func() { store.Close() })
	if f.admin != nil {
		store.Redis().AddHook(keysAsAdmin{f.admin})
	}
	return store
}

// background runs work until the returned function is called or the test ends.
func (f *fixture) background(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(f.ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

// shortLease is for runs that a test lets expire.
const shortLease = 200 * time.Millisecond

func (f *fixture) startMaintenance() (stop func()) {
	return f.background(func(ctx context.Context) {
		assert.NoError(f.t, maintenance.New(f.store, shortLease, slog.New(slog.DiscardHandler)).Run(ctx))
	})
}

func (f *fixture) add(jobType string) string {
	return f.addJob(tasks.NewJob{Type: &jobType, UserToken: new("user"), Metadata: new("input")})
}

func (f *fixture) addJob(job tasks.NewJob) string {
	ids, err := f.store.Add(f.ctx, job)
	f.NoError(err)
	return ids[0]
}

func (f *fixture) addMany(count int, job tasks.NewJob) []string {
	jobs := make([]tasks.NewJob, count)
	for i := range jobs {
		jobs[i] = job
	}
	ids, err := f.store.Add(f.ctx, jobs...)
	f.NoError(err)
	return ids
}

func (f *fixture) enqueue(jobType string, options ...asynq.Option) string {
	task := asynq.NewTaskWithHeaders(jobType, []byte("plain"), map[string]string{tasks.UserTokenHeader: "User"})
	info, err := f.client.Enqueue(task, options...)
	f.NoError(err)
	return info.ID
}

func (f *fixture) get(id string) *tasks.Job {
	f.t.Helper()
	job, err := f.store.Get(f.ctx, id)
	f.NoError(err)
	return job
}

func (f *fixture) gone(id string) {
	f.t.Helper()
	_, err := f.store.Get(f.ctx, id)
	f.ErrorIs(err, tasks.ErrNotFound)
}

func (f *fixture) listed(userToken string) []string {
	ids, err := f.store.ClientJobs(f.ctx, userToken)
	f.NoError(err)
	return ids
}

func (f *fixture) abort(id string) bool {
	aborted, err := f.store.Abort(f.ctx, id, new("enough"))
	f.NoError(err)
	return aborted
}

func (f *fixture) reset(id string, changes tasks.Changes) *string {
	jobType, err := f.store.Reset(f.ctx, id, changes)
	f.NoError(err)
	return jobType
}

func claimOf(jobType string) runs.Claim {
	return runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: "Worker1", Lease: time.Hour, MaxAttempts: 3}
}

func (f *fixture) take(claim runs.Claim) *runs.Run {
	f.t.Helper()
	run, noJob, err := runs.Of(f.store).Claim(f.ctx, claim)
	f.NoError(err)
	f.NotNil(run, "the claim got no job: %s", noJob)
	return run
}

func (f *fixture) claim(jobType string) *runs.Run {
	f.t.Helper()
	return f.take(claimOf(jobType))
}

func (f *fixture) claimBriefly(jobType string) *runs.Run {
	claim := claimOf(jobType)
	claim.Lease = shortLease
	return f.take(claim)
}

func (f *fixture) noJob(claim runs.Claim) runs.NoJobReason {
	f.t.Helper()
	run, noJob, err := runs.Of(f.store).Claim(f.ctx, claim)
	f.NoError(err)
	f.Nil(run)
	return noJob
}

func (f *fixture) renew(run *runs.Run, progress runs.Progress) runs.StopReason {
	reason, err := runs.Of(f.store).Renew(f.ctx, run.Token, progress)
	f.NoError(err)
	return reason
}

func (f *fixture) finish(run *runs.Run, result runs.Result) (stored bool) {
	stored, err := runs.Of(f.store).Finish(f.ctx, run.Token, run.Job.ID, result)
	f.NoError(err)
	return stored
}

// drain completes the waiting jobs of a type, and returns their ids in the order handed out.
func (f *fixture) drain(jobType string) (ids []string) {
	for {
		run, _, err := runs.Of(f.store).Claim(f.ctx, claimOf(jobType))
		f.NoError(err)
		if run == nil {
			return ids
		}
		f.True(f.finish(run, completed))
		ids = append(ids, run.Job.ID)
	}
}

var (
	completed = runs.Result{Outcome: tasks.RunCompleted}
	failed    = runs.Result{Outcome: tasks.RunFailed, ErrorID: 7, Error: "no paper"}
	failedNow = runs.Result{Outcome: tasks.RunFailed, ErrorID: 7, Error: "no paper", NoRetry: true}
)

func (f *fixture) until(what string, condition func() bool) {
	f.t.Helper()
	testbed.Until(f.t, what, condition)
}

func (f *fixture) untilStatus(id string, status tasks.Status) *tasks.Job {
	f.t.Helper()
	f.until("the job is "+string(status), func() bool { return f.get(id).Status == status })
	return f.get(id)
}

func (f *fixture) task(queue, id string) *asynq.TaskInfo {
	f.t.Helper()
	info, err := f.inspector.GetTaskInfo(queue, id)
	f.NoError(err)
	return info
}

package tasks_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/lua"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestInspectorSeesOurJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := f.inEveryState()
		for queue, state := range map[string]asynq.TaskState{
			"waiting": asynq.TaskStatePending, "running": asynq.TaskStateActive, "backing off": asynq.TaskStateRetry,
			"completed": asynq.TaskStateCompleted, "failed": asynq.TaskStateArchived, "aborted": asynq.TaskStateArchived,
		} {
			info := f.task(queue, jobs[queue])
			f.Equal([]any{state, queue, "input", "user"}, []any{info.State, info.Type, string(info.Payload), info.Headers["user-token"]})
		}
		retry := f.task("backing off", jobs["backing off"])
		f.Equal([]int{1, 2}, []int{retry.Retried, retry.MaxRetry})
		f.WithinDuration(time.Now().Add(time.Hour), retry.NextProcessAt, time.Minute)
		f.WithinDuration(time.Now(), f.task("completed", jobs["completed"]).CompletedAt, time.Minute)

		active, err := f.inspector.ListActiveTasks("running")
		f.NoError(err)
		f.Len(active, 1)
		f.False(active[0].IsOrphaned)
		archived, err := f.inspector.ListArchivedTasks("failed")
		f.NoError(err)
		f.Equal("no paper", archived[0].LastErr)
		info, err := f.inspector.GetQueueInfo("failed")
		f.NoError(err)
		f.Equal([]int{1, 1, 1, 1}, []int{info.Processed, info.Failed, info.ProcessedTotal, info.FailedTotal})
	})
}

func TestDailyCountersUseAsynqsDates(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, year := range []int{2027, 2028, 2100} {
			for _, first := range []time.Month{time.January, time.March, time.August} {
				start := time.Date(year, first, 1, 0, 0, 0, 0, time.UTC)
				for _, at := range []time.Time{start, start.Add(-time.Second)} {
					date, err := f.dateInLua(at)
					f.NoError(err)
					f.Equal(at.Format(time.DateOnly), date)
				}
			}
		}
	})
}

func TestStatusFollowsTheInspector(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.finish(f.claim("Ocr"), failed)
		f.NoError(f.inspector.ArchiveTask("ocr", id))
		f.Equal(tasks.Aborted, f.get(id).Status)

		f.NoError(f.inspector.RunTask("ocr", id))
		job := f.claim("Ocr").Job
		f.Equal([]any{1, false}, []any{job.Attempts, job.MustAbort}, "running an archived task resets it")
	})
}

func TestPausedQueueGivesNoJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Ocr")
		f.NoError(f.inspector.PauseQueue("ocr"))
		f.Equal(runs.QueuePaused, f.noJob(claimOf("Ocr")))
		f.NoError(f.inspector.UnpauseQueue("ocr"))
		f.claim("Ocr")
	})
}

func TestTasksDeletedByTheInspectorLeaveTheIndex(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(4, tasks.NewJob{Type: new("Ocr"), UserToken: new("user")})
		for _, id := range ids[:3] {
			f.NoError(f.inspector.DeleteTask("ocr", id))
		}
		f.gone(ids[0])
		f.addJob(tasks.NewJob{ID: ids[1], UserToken: new("other")})
		f.Equal(ids[3:], f.listed("user"))
	})
}

func TestMaintenanceSweepsWhatNobodyReads(t *testing.T) {
	conform(t, func(f *fixture) {
		defer f.startMaintenance()()
		for range 2 {
			f.addMany(300, tasks.NewJob{Type: new("Ocr"), UserToken: new("user")})
			f.finish(f.claim("Ocr"), completed)
			f.finish(f.claim("Ocr"), failedNow)
			_, err := f.inspector.DeleteAllCompletedTasks("ocr")
			f.NoError(err)
			f.NoError(f.inspector.DeleteQueue("ocr", true))
			f.until("the index is empty", func() bool { return f.store.Redis().Exists(f.ctx, "jobgate:ids").Val() == 0 })
		}
	})
}

func TestDeletedQueueIsVisibleAgainWithItsNextJob(t *testing.T) {
	conform(t, func(f *fixture) {
		old := f.add("Ocr")
		f.NoError(f.inspector.DeleteQueue("ocr", true))
		f.gone(old)
		id := f.add("Ocr")
		queues, err := f.inspector.Queues()
		f.NoError(err)
		f.Equal([]string{"ocr"}, queues)
		f.Equal(asynq.TaskStatePending, f.task("ocr", id).State)
	})
}

// startStockServer consumes the queue "ocr" with Asynq's own Server.
func (f *fixture) startStockServer(handle asynq.HandlerFunc) (stop func()) {
	server := asynq.NewServerFromRedisClient(f.open(tasks.DefaultLimits).Redis(), asynq.Config{
		Queues: map[string]int{"ocr": 1}, LogLevel: asynq.FatalLevel, TaskCheckInterval: 10 * time.Millisecond,
	})
	f.NoError(server.Start(handle))
	return server.Shutdown
}

func TestStockServerCanConsumeOurJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		proceed := make(chan error)
		defer f.startStockServer(func(ctx context.Context, task *asynq.Task) error {
			if task.Type() != "Ocr" || string(task.Payload()) != "input" || task.Headers()["user-token"] != "user" {
				return errors.New("wrong task")
			}
			select {
			case err := <-proceed:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})()
		started := func() string {
			id := f.add("Ocr")
			f.untilStatus(id, tasks.Started)
			return id
		}

		id := started()
		proceed <- nil
		f.NotZero(f.untilStatus(id, tasks.Completed).CompletedAt)

		id = started()
		proceed <- errors.Join(errors.New("jammed"), asynq.SkipRetry)
		job := f.untilStatus(id, tasks.Failed)
		f.Contains(*job.Error, "jammed")
		f.Equal(tasks.FailureOtherTool, job.ErrorID)

		id = started()
		f.until("it is aborted", func() bool { return f.abort(id) && f.get(id).Status == tasks.Aborted })
	})
}

func TestFailedJobsOutliveAsynqsArchiveLimit(t *testing.T) {
	testbed.Slow(t)
	t.Parallel()
	f := newFixture(t, startRedis(t))
	job := tasks.NewJob{Type: new("Ocr"), UserToken: new("user")}
	ids := append(f.addMany(10_000, job), f.addMany(500, job)...)
	for range ids {
		f.finish(f.claim("Ocr"), failedNow)
	}
	byInspector := f.add("Ocr")
	f.NoError(f.inspector.ArchiveTask("ocr", byInspector))
	stop := f.startStockServer(func(context.Context, *asynq.Task) error { return asynq.SkipRetry })
	byServer := f.add("Ocr")
	f.untilStatus(byServer, tasks.Failed)
	stop()

	ids = append(ids, byInspector, byServer)
	f.Equal(ids, f.listed("user"))
	for _, id := range ids {
		f.True(f.get(id).Status.Final())
		f.NoError(f.store.Delete(f.ctx, id))
	}
	f.checkIntegrity()
}

// dateInLua returns the day that the scripts' counters use at a given time.
func (f *fixture) dateInLua(at time.Time) (string, error) {
	source := strings.Replace(lua.Link("--include counters\nreturn today()").Text, "redis.call('TIME')", "{ ARGV[1], 0 }", 1)
	return f.store.Redis().Eval(f.ctx, source, nil, at.Unix()).Text()
}

package tasks_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

// inEveryState returns a job for each way in which one can be stored, each of a type of its own.
func (f *fixture) inEveryState() map[string]string {
	jobs := map[string]string{"delayed": f.enqueue("delayed", asynq.Queue("delayed"), asynq.ProcessIn(time.Hour))}
	jobs["grouped"] = f.enqueue("grouped", asynq.Queue("grouped"), asynq.Group("g"))
	for _, state := range []string{"waiting", "running", "backing off", "completed", "failed", "aborted"} {
		jobs[state] = f.add(state)
	}
	f.claim("running")
	f.finish(f.claim("backing off"), runs.Result{Outcome: tasks.RunFailed, RetryDelay: time.Hour})
	f.finish(f.claim("completed"), completed)
	f.finish(f.claim("failed"), failedNow)
	f.abort(jobs["aborted"])
	return jobs
}

func TestUnknownIDIsNotFound(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Ocr")
		for _, id := range []string{guid, "nope", "", strings.Repeat("x", 1<<20)} {
			f.gone(id)
			_, err := f.store.Abort(f.ctx, id, nil)
			f.ErrorIs(err, tasks.ErrNotFound)
			_, err = f.store.Reset(f.ctx, id, tasks.Changes{})
			f.ErrorIs(err, tasks.ErrNotFound)
			f.ErrorIs(f.store.Delete(f.ctx, id), tasks.ErrNotFound)
		}
	})
}

func TestAbortInEveryState(t *testing.T) {
	conform(t, func(f *fixture) {
		for state, id := range f.inEveryState() {
			before := f.get(id)
			aborted, after := f.abort(id), f.get(id)
			if state == "completed" || state == "failed" {
				f.False(aborted)
				f.Equal(before, after)
				continue
			}
			f.True(aborted && after.MustAbort, state)
			f.Equal("enough", *after.AbortReason)
			f.Equal(map[bool]tasks.Status{true: tasks.Started, false: tasks.Aborted}[state == "running"], after.Status, state)
			f.Equal(runs.QueueEmpty, f.noJob(claimOf(state)))
		}
	})
}

func TestAbortedJobIsNeverRetried(t *testing.T) {
	conform(t, func(f *fixture) {
		for outcome, status := range map[tasks.Outcome]tasks.Status{
			tasks.RunAborted: tasks.Aborted, tasks.RunFailed: tasks.Aborted, tasks.RunReturned: tasks.Aborted,
			tasks.RunPassedOn: tasks.Aborted, tasks.RunCompleted: tasks.Completed,
		} {
			id := f.add("Ocr")
			run := f.claim("Ocr")
			f.abort(id)
			f.Equal(runs.StopForAbort, f.renew(run, runs.Progress{}))
			f.True(f.finish(run, runs.Result{Outcome: outcome}))
			f.Equal(status, f.get(id).Status, outcome)
			f.Equal(runs.QueueEmpty, f.noJob(claimOf("Ocr")))
		}
	})
}

func TestDeleteInEveryState(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, id := range f.inEveryState() {
			f.NoError(f.store.Delete(f.ctx, id))
			f.gone(id)
		}
		f.Empty(f.listed("user"))
		f.Empty(f.store.Redis().Keys(f.ctx, "asynq:*:t:*").Val())
	})
}

func TestDeletedRunIsToldAndCannotTouchASuccessor(t *testing.T) {
	conform(t, func(f *fixture) {
		job := tasks.NewJob{ID: guid, Type: new("Ocr")}
		f.addJob(job)
		run := f.claim("Ocr")
		f.NoError(f.store.Delete(f.ctx, guid))
		f.Equal(runs.StopForDelete, f.renew(run, runs.Progress{Percent: new(5)}))
		f.gone(guid)

		f.addJob(job)
		successor := f.claim("Ocr")
		f.Equal(runs.StopAtOnce, f.renew(run, runs.Progress{Percent: new(5)}))
		f.False(f.finish(run, completed))
		f.Equal(&successor.Job, f.get(guid))
	})
}

func TestResetInEveryState(t *testing.T) {
	conform(t, func(f *fixture) {
		for state, id := range f.inEveryState() {
			before := f.get(id)
			f.Equal(state, *f.reset(id, tasks.Changes{}))
			after := f.get(id)
			f.Equal(&tasks.Job{
				ID: id, Type: before.Type, UserToken: before.UserToken, Metadata: before.Metadata,
				Status: tasks.New, AddedAt: before.AddedAt, UpdatedAt: after.UpdatedAt,
			}, after, state)
			if state != "running" {
				f.Equal([]string{id}, f.drain(state))
			}
		}
	})
}

func TestResetChangesTypeAndMetadata(t *testing.T) {
	conform(t, func(f *fixture) {
		older := f.add("Video")
		id := f.addJob(tasks.NewJob{UserToken: new("user")})
		newer := f.add("Video")
		f.Nil(f.reset(id, tasks.Changes{}))
		f.Equal("VIDEO", *f.reset(id, tasks.Changes{Type: "VIDEO", Metadata: "other"}))
		f.Equal("other", *f.get(id).Metadata)
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("")))
		f.Equal([]string{older, id, newer}, f.drain("Video"), "oldest first")
	})
}

func TestResetJobWaitsForItsOldRun(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("Ocr")
		f.reset(id, tasks.Changes{Type: "Video", Metadata: "other"})
		f.reset(id, tasks.Changes{})
		f.Equal(runs.StopForReset, f.renew(run, runs.Progress{Percent: new(9)}))
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Video")))
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Ocr")))

		f.False(f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Metadata: new("stale")}))
		job := f.claim("Video").Job
		f.Equal([]any{"other", 1, 0}, []any{*job.Metadata, job.Attempts, job.Percent})
		runs, err := f.store.Runs(f.ctx, id)
		f.NoError(err)
		f.Len(runs, 2)
		f.Equal(tasks.RunReset, runs[0].Outcome)
	})
}

func TestResetJobCanBeAbortedWhileItsOldRunEnds(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("Ocr")
		f.reset(id, tasks.Changes{})
		f.True(f.abort(id))
		f.Equal(tasks.Aborted, f.get(id).Status)
		f.finish(run, completed)
		f.Equal(tasks.Aborted, f.get(id).Status)
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Ocr")))
	})
}

func TestListenerHearsOfChanges(t *testing.T) {
	conform(t, func(f *fixture) {
		heard := make(chan string, 10)
		f.background(func(ctx context.Context) {
			workers.Of(f.store).Listen(ctx, workers.Listener{
				Run:       func(token string) { heard <- "run " + token },
				Controls:  func() { heard <- "controls" },
				Connected: func() { heard <- "connected" },
			})
		})
		expect := func(want string) {
			select {
			case got := <-heard:
				f.Equal(want, got)
			case <-time.After(testbed.Timeout):
				f.Fail("never heard " + want)
			}
		}
		expect("connected")
		id := f.add("Ocr")
		run := f.claim("Ocr")
		f.abort(id)
		expect("run " + run.Token)
		f.reset(id, tasks.Changes{})
		expect("run " + run.Token)
		f.NoError(f.store.Delete(f.ctx, id))
		expect("run " + run.Token)
		cancelled, waiting := f.add("Ocr"), f.add("Ocr")
		run = f.claim("Ocr")
		f.NoError(f.inspector.CancelProcessing(waiting))
		f.NoError(f.inspector.CancelProcessing(cancelled))
		expect("run " + run.Token)
		f.Equal([]bool{true, false}, []bool{f.get(cancelled).MustAbort, f.get(waiting).MustAbort})
		f.NoError(workers.Of(f.store).SetPaused(f.ctx, "Worker1", true))
		expect("controls")
	})
}

package tasks_test

import (
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestPlainTaskIsAJob(t *testing.T) {
	conform(t, func(f *fixture) {
		seenByID := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.TaskID("{3F2C8A10-0B7E-4D19-9C04-0E6A1B2D7F85}"))
		seenByClaim := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.TaskID("report 7/a"))
		job := f.get(seenByID)
		f.Equal([]any{seenByID, "Ocr", "User", "plain", tasks.New}, []any{job.ID, *job.Type, *job.UserToken, *job.Metadata, job.Status})
		f.WithinDuration(time.Now(), job.AddedAt, time.Minute)
		f.Equal([]string{seenByID, seenByClaim}, f.drain("Ocr"))
		f.Equal([]string{seenByID, seenByClaim}, f.listed("user"))
	})
}

func TestMaintenanceListsPlainTasksBeforeAnyClaim(t *testing.T) {
	conform(t, func(f *fixture) {
		f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"Ocr"}))
		for range 450 {
			f.enqueue("Ocr", asynq.Queue("ocr"))
		}
		defer f.startMaintenance()()
		f.until("all are listed", func() bool { return len(f.listed("user")) == 450 })
	})
}

func TestAsynqDefaultsMeanUnset(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.enqueue("Ocr", asynq.Queue("ocr"))
		for range 3 {
			run := f.claim("Ocr")
			f.Zero(run.Timeout)
			f.finish(run, failed)
		}
		f.Equal(tasks.Failed, f.get(id).Status, "the worker's three attempts count, not Asynq's 26")
		f.reset(id, tasks.Changes{})
		f.drain("Ocr")
		f.Greater(f.task("ocr", id).Retention, 50*365*24*time.Hour)
	})
}

func TestOwnRetriesAndTimeoutAreHonoured(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, retries := range []int{0, 4} {
			id := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.MaxRetry(retries), asynq.Timeout(time.Minute))
			for range retries + 1 {
				run := f.claim("Ocr")
				f.Equal(time.Minute, run.Timeout)
				f.finish(run, failed)
			}
			f.Equal(tasks.Failed, f.get(id).Status)
		}
	})
}

func TestDeadlineIsHonoured(t *testing.T) {
	conform(t, func(f *fixture) {
		late := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.Deadline(time.Now().Add(-time.Minute)))
		inTime := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.Deadline(time.Now().Add(2*time.Hour)))
		run := f.claim("Ocr")
		f.Equal(inTime, run.Job.ID)
		f.InDelta(2*time.Hour, run.Timeout, float64(time.Minute))
		job := f.get(late)
		f.Equal([]any{tasks.Failed, tasks.FailureTimeout}, []any{job.Status, job.ErrorID})
	})
}

func TestDelayAndRetentionAreHonoured(t *testing.T) {
	conform(t, func(f *fixture) {
		f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"Ocr"}))
		defer f.startMaintenance()()
		kept := f.add("Ocr")
		f.drain("Ocr")
		later := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.ProcessIn(time.Hour))
		soon := f.enqueue("Ocr", asynq.Queue("ocr"), asynq.ProcessIn(time.Second), asynq.Retention(time.Second))
		f.until("it has run", func() bool { return len(f.drain("Ocr")) == 1 })
		f.until("its retention is over", func() bool { _, err := f.store.Get(f.ctx, soon); return err != nil })
		f.gone(soon)
		f.Equal(tasks.New, f.get(later).Status)
		f.Equal(tasks.Completed, f.get(kept).Status)
	})
}

func TestUniqueLockEndsWithTheJob(t *testing.T) {
	conform(t, func(f *fixture) {
		unique := []asynq.Option{asynq.Queue("ocr"), asynq.Unique(time.Hour)}
		f.enqueue("Ocr", unique...)
		run := f.claim("Ocr")
		_, err := f.client.Enqueue(asynq.NewTask("Ocr", []byte("plain")), unique...)
		f.ErrorIs(err, asynq.ErrDuplicateTask)
		f.finish(run, completed)
		f.NoError(f.store.Delete(f.ctx, f.enqueue("Ocr", unique...)))
		f.enqueue("Ocr", unique...)
	})
}

func TestStrayTasksMoveOnlyIfTheirTypeIsNamed(t *testing.T) {
	conform(t, func(f *fixture) {
		foreign := f.enqueue("email:send")
		f.enqueue("email", asynq.Queue("email"))
		strays := []string{f.enqueue("Ocr"), f.enqueue("Ocr", asynq.Queue("OCR")), f.enqueue("Ocr")}
		delayed := f.enqueue("Ocr", asynq.ProcessIn(time.Hour))
		elsewhere := f.enqueue("Ocr", asynq.Queue("critical"))
		f.gone(strays[0])

		f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"ocr"}))
		f.Equal(tasks.New, f.get(strays[2]).Status, "shown by id at once")
		defer f.startMaintenance()()
		f.until("all have moved", func() bool { return len(f.listed("user")) == 4 })
		f.Equal(strays, f.drain("Ocr"))
		f.Empty(f.searchAll(tasks.Filter{Type: new("email")}, 10))
		f.Equal(asynq.TaskStateScheduled, f.task("ocr", delayed).State)
		for queue, id := range map[string]string{"default": foreign, "critical": elsewhere} {
			f.gone(id)
			f.ErrorIs(f.store.Delete(f.ctx, id), tasks.ErrNotFound)
			f.Equal(asynq.TaskStatePending, f.task(queue, id).State)
		}
	})
}

func TestTasksOfOtherTypesInOurQueueAreNotRun(t *testing.T) {
	conform(t, func(f *fixture) {
		var ours, foreign []string
		for i := range 250 {
			foreign = append(foreign, f.enqueue("email:send", asynq.Queue("ocr")))
			if i == 2 || i == 240 {
				ours = append(ours, f.add("Ocr"), f.enqueue("Ocr", asynq.Queue("ocr")))
			}
		}
		f.Equal(ours, f.drain("Ocr"))
		f.Equal(runs.OnlyForeign, f.noJob(claimOf("Ocr")))
		f.Equal(asynq.TaskStatePending, f.task("ocr", foreign[0]).State)
	})
}

func TestTwoQueuesMayHoldOnePlainID(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, queue := range []string{"a", "b"} {
			f.enqueue(queue, asynq.Queue(queue), asynq.TaskID("nightly"))
			f.Equal([]string{"nightly"}, f.drain(queue))
		}
		_, err := f.store.Reset(f.ctx, "nightly", tasks.Changes{Type: "b"})
		f.ErrorIs(err, tasks.ErrDuplicateID)
		for _, queue := range []string{"a", "b"} {
			f.Equal(queue, *f.get("nightly").Type)
			f.NoError(f.store.Delete(f.ctx, "nightly"))
		}
	})
}

func TestUnknownMessageFieldsSurvive(t *testing.T) {
	conform(t, func(f *fixture) {
		id, db := f.add("Ocr"), f.store.Redis()
		// Fields 100 to 102 as text, fixed64 and fixed32.
		const unknown = "\xa2\x06\x03new" + "\xa9\x0612345678" + "\xb5\x061234"
		key := "asynq:{ocr}:t:" + id
		f.NoError(db.HSet(f.ctx, key, "msg", unknown+db.HGet(f.ctx, key, "msg").Val()).Err())
		f.finish(f.claim("Ocr"), failed)
		f.reset(id, tasks.Changes{Metadata: "other"})
		f.drain("Ocr")
		f.Contains(db.HGet(f.ctx, key, "msg").Val(), unknown)
		f.Equal("other", string(f.task("ocr", id).Payload))
	})
}

package tasks_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestRunReportsProgressAndCompletes(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("ocr")
		f.Equal(f.get(id), &run.Job)
		f.Equal(tasks.Started, run.Job.Status)
		f.Equal(1, run.Job.Attempts)
		f.Equal("Worker1", *run.Job.Worker)
		f.NotZero(run.Job.StartedAt)
		f.Zero(run.Timeout)

		f.Equal(runs.Continue, f.renew(run, runs.Progress{Percent: new(40), Note: new("page 2"), Messages: new("hello")}))
		f.Equal(runs.Continue, f.renew(run, runs.Progress{}))
		job := f.get(id)
		f.Equal(40, job.Percent)
		f.Equal("page 2", *job.Note)

		f.True(f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Metadata: new("output"), CPUTime: time.Second, PeakMemory: 5 << 30}))
		job = f.get(id)
		f.Equal(tasks.Completed, job.Status)
		f.Equal(100, job.Percent)
		f.Equal("output", *job.Metadata)
		f.NotZero(job.CompletedAt)

		runs, err := f.store.Runs(f.ctx, id)
		f.NoError(err)
		f.Equal([]tasks.RunRecord{{
			Number: 1, Attempt: 1, Worker: "Worker1", StartedAt: job.StartedAt, EndedAt: job.CompletedAt,
			Outcome: tasks.RunCompleted, CPUTime: time.Second, Note: "page 2", PeakMemory: 5 << 30,
		}}, runs)
		messages, err := f.store.Messages(f.ctx, id, 0)
		f.NoError(err)
		f.Equal("hello", messages)
	})
}

func TestQueriedUntilTheFirstRenewal(t *testing.T) {
	conform(t, func(f *fixture) {
		id, claim := f.add("Ocr"), claimOf("Ocr")
		claim.Queried = true
		run := f.take(claim)
		f.Equal(tasks.Queried, f.get(id).Status)
		f.Zero(f.get(id).StartedAt)
		f.renew(run, runs.Progress{})
		f.Equal(tasks.Started, f.get(id).Status)
		f.NotZero(f.get(id).StartedAt)
	})
}

func TestFailedRunsAreRetriedUpToTheirAttempts(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.add("Ocr")
		for attempt, status := range []tasks.Status{tasks.New, tasks.New, tasks.Failed} {
			run := f.claim("Ocr")
			f.Equal(id, run.Job.ID, "a retry keeps its place")
			f.renew(run, runs.Progress{Percent: new(50)})
			f.True(f.finish(run, failed))
			job := f.get(id)
			f.Equal(status, job.Status)
			f.Equal(attempt+1, job.Attempts)
			f.Zero(job.Percent)
			f.EqualValues(7, job.ErrorID)
			f.Equal("no paper", *job.Error)
			f.NotZero(job.FailedAt)
		}
		f.NotEqual(id, f.claim("Ocr").Job.ID)
	})
}

func TestFailureCanBeFinalAtOnce(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunFailed, Error: "bad \xff byte", NoRetry: true})
		f.Equal(tasks.Failed, f.get(id).Status)
		f.Equal("bad \uFFFD byte", f.task("ocr", id).LastErr)
	})
}

func TestRetryWaitsOutItsDelay(t *testing.T) {
	conform(t, func(f *fixture) {
		long, short := f.add("Ocr"), f.add("Ocr")
		for _, delay := range []time.Duration{time.Hour, time.Millisecond} {
			f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunFailed, RetryDelay: delay})
		}
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Ocr")))
		defer f.startMaintenance()()
		f.until("the short delay is over", func() bool { return f.task("ocr", short).State == asynq.TaskStatePending })
		f.Equal([]string{short}, f.drain("Ocr"))
		f.Equal(tasks.New, f.get(long).Status)
	})
}

func TestReturnedJobsHeadTheQueueWithTheirAttempts(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(6, tasks.NewJob{Type: new("Ocr"), Metadata: new("input")})
		started := []*runs.Run{f.claim("Ocr"), f.claim("Ocr"), f.claim("Ocr")}
		for _, i := range []int{0, 2, 1} {
			f.True(f.finish(started[i], runs.Result{Outcome: tasks.RunReturned, Metadata: new("half done")}))
			job := f.get(ids[i])
			f.Equal(tasks.New, job.Status)
			f.Zero(job.Attempts)
			f.Nil(job.Worker)
			f.Equal("input", *job.Metadata)
		}
		f.Equal(ids, f.drain("Ocr"))
	})
}

func TestJobPassesItselfOn(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Scan")
		run := f.claim("Scan")
		next := runs.Result{Outcome: tasks.RunPassedOn, NextType: "Ocr", Metadata: new("scanned")}
		f.True(f.finish(run, next))
		f.True(f.finish(run, next), "sent twice")
		job := f.claim("Ocr").Job
		f.Equal([]any{id, "Ocr", "scanned", 1}, []any{job.ID, *job.Type, *job.Metadata, job.Attempts})
		f.Equal("ocr", f.task("ocr", id).Queue)
	})
}

func TestJobThatStartsOverGoesLast(t *testing.T) {
	conform(t, func(f *fixture) {
		first, second := f.add("Ocr"), f.add("Ocr")
		f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunPassedOn})
		f.Equal([]string{second, first}, f.drain("Ocr"))
	})
}

func TestPassingOnPastTheTypeLimitFailsTheJob(t *testing.T) {
	conform(t, func(f *fixture) {
		id, limits := f.add("Scan"), tasks.DefaultLimits
		limits.Types = 1
		_, err := runs.Of(f.open(limits)).Finish(f.ctx, f.claim("Scan").Token, id, runs.Result{Outcome: tasks.RunPassedOn, NextType: "Ocr"})
		f.NoError(err)
		job := f.get(id)
		f.Equal(tasks.Failed, job.Status)
		f.Equal(tasks.FailureNotPassedOn, job.ErrorID)
		f.Contains(*job.Error, "limits.types")
	})
}

func TestClaimAndFinishAreSafeToSendTwice(t *testing.T) {
	conform(t, func(f *fixture) {
		id, claim := f.add("Ocr"), claimOf("Ocr")
		f.add("Ocr")
		run := f.take(claim)
		f.Equal(run, f.take(claim))
		f.True(f.finish(run, failed))
		second := f.claim("Ocr")
		f.True(f.finish(run, failed))
		f.Equal(&second.Job, f.get(id))
	})
}

func TestRivalsNeverShareAJob(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(200, tasks.NewJob{Type: new("Ocr")})
		taken := make([][]string, 8)
		var rivals sync.WaitGroup
		for i := range taken {
			rivals.Go(func() { taken[i] = f.drain("Ocr") })
		}
		rivals.Wait()
		var all []string
		for _, some := range taken {
			all = append(all, some...)
		}
		f.ElementsMatch(ids, all)
	})
}

func TestSlotLimitsBoundRunsAcrossDaemons(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(5, tasks.NewJob{Type: new("Ocr")})
		f.add("Video")
		with := func(jobType, worker string, slots runs.SlotLimits) runs.Claim {
			claim := claimOf(jobType)
			claim.Worker, claim.Slots = worker, slots
			return claim
		}
		run := f.take(with("Ocr", "A", runs.SlotLimits{Fleet: 1, Type: 1, Machine: 1}))
		f.Equal(runs.FleetFull, f.noJob(with("Ocr", "B", runs.SlotLimits{Fleet: 1})))
		f.Equal(runs.TypeFull, f.noJob(with("Ocr", "a", runs.SlotLimits{Type: 1})))
		f.Equal(runs.MachineFull, f.noJob(with("Video", "A", runs.SlotLimits{Machine: 1})))

		f.NoError(f.store.Delete(f.ctx, run.Job.ID))
		f.Equal(runs.FleetFull, f.noJob(with("Ocr", "B", runs.SlotLimits{Fleet: 1})), "a deleted job's process still holds its slot")
		f.finish(run, completed)
		f.take(with("Ocr", "B", runs.SlotLimits{Fleet: 1, Type: 1, Machine: 1}))
	})
}

func TestWaitEndsWhenWorkComesAndTakesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, add := range []func() string{
			func() string { return f.add("Ocr") },
			func() string { return f.enqueue("Ocr", asynq.Queue("ocr")) },
		} {
			woken := make(chan struct{})
			f.background(func(ctx context.Context) {
				runs.Of(f.store).AwaitWork(ctx, "Ocr")
				close(woken)
			})
			select {
			case <-woken:
				f.Fail("the wait ended on an empty queue")
			case <-time.After(100 * time.Millisecond):
			}
			id := add()
			select {
			case <-woken:
			case <-time.After(10 * time.Second):
				f.Fail("a new job did not end the wait")
			}
			f.Equal([]string{id}, f.drain("Ocr"))
		}
	})
}

func TestHistoryKeepsTheLatestRuns(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		for range 102 {
			f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunReturned, Progress: runs.Progress{Messages: new("said")}})
		}
		f.claim("Ocr")
		runs, err := f.store.Runs(f.ctx, id)
		f.NoError(err)
		f.Len(runs, 100)
		f.Equal(tasks.RunReturned, runs[98].Outcome)
		f.Equal([]any{103, tasks.Outcome("")}, []any{runs[99].Number, runs[99].Outcome})
		for run, want := range map[int]string{2: "", 102: "said"} {
			messages, err := f.store.Messages(f.ctx, id, run)
			f.NoError(err)
			f.Equal(want, messages)
		}
	})
}

func TestRepeatedFinishCannotEndALaterRunOfTheSameToken(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(2, tasks.NewJob{Type: new("Ocr")})
		claim := claimOf("Ocr")
		first := f.take(claim)
		f.finish(first, completed)
		second := f.take(claim)
		f.True(f.finish(first, completed))
		f.Equal(tasks.Started, f.get(second.Job.ID).Status)
	})
}

func TestDamagedTaskDoesNotBlockItsQueue(t *testing.T) {
	conform(t, func(f *fixture) {
		f.NoError(f.store.Redis().HDel(f.ctx, "asynq:{ocr}:t:"+f.enqueue("Ocr", asynq.Queue("ocr")), "msg").Err())
		f.Equal([]string{f.add("Ocr")}, f.drain("Ocr"))
	})
}

func TestAFinishAndClaimEndsOneRunAndStartsTheNextInItsSlotOnce(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(2, tasks.NewJob{Type: new("Ocr")})
		run, claim := f.claim("Ocr"), claimOf("Ocr")
		claim.Slots.Type = 1
		for range 2 {
			finished, err := runs.Of(f.store).FinishAndClaim(f.ctx, run.Token, ids[0], completed, claim)
			f.NoError(err)
			f.True(finished.Stored)
			f.Equal([]any{ids[1], 1}, []any{finished.Next.Job.ID, finished.Next.Job.Attempts})
		}
		finished, err := runs.Of(f.store).FinishAndClaim(f.ctx, claim.Token, ids[1], completed, claimOf("Ocr"))
		f.NoError(err)
		f.Equal(runs.FinishAndClaimReply{Stored: true}, finished)
	})
}

func TestAClaimSaysWhetherItLeftTheQueueEmpty(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(3, tasks.NewJob{Type: new("Ocr")})
		f.Equal([]bool{false, false, true}, []bool{f.claim("Ocr").WasLast, f.claim("Ocr").WasLast, f.claim("Ocr").WasLast})
	})
}

func TestJobsThatReturnToALongQueueTakeTheirOldPlaces(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(2100, tasks.NewJob{Type: new("Ocr")})
		for _, place := range []int{2, 0, 1, 1000, 2099} {
			f.abort(ids[place])
		}
		for _, place := range []int{0, 2, 1, 2099, 1000} {
			f.reset(ids[place], tasks.Changes{})
		}
		slices.Reverse(ids)
		f.Equal(ids, f.store.Redis().LRange(f.ctx, "asynq:{ocr}:pending", 0, -1).Val())
	})
}

func TestALargeBatchCannotTakeTheIDOfAPlainTaskInAnotherQueue(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := make([]tasks.NewJob, 60)
		for i := range jobs {
			jobs[i] = tasks.NewJob{ID: uuid.NewString(), Type: new("Ocr")}
		}
		f.enqueue("Other", asynq.Queue("other"), asynq.TaskID(jobs[59].ID))
		_, err := f.store.Add(f.ctx, jobs...)
		f.ErrorIs(err, tasks.ErrDuplicateID)
		_, err = f.store.Add(f.ctx, jobs[:59]...)
		f.NoError(err)
	})
}

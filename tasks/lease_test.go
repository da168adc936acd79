package tasks_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestFiveReapersChargeOneAttempt(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.claimBriefly("Ocr")
		for range 5 {
			defer f.startMaintenance()()
		}
		job := f.untilStatus(id, tasks.New)
		f.Equal(1, job.Attempts)
		f.Equal(tasks.FailureWorkerLost, job.ErrorID)
		f.Contains(*job.Error, "Worker1")
		f.Equal([]string{id}, f.drain("Ocr"))
		f.Equal(2, f.get(id).Attempts)
	})
}

func TestLostWorkersUseUpTheAttempts(t *testing.T) {
	conform(t, func(f *fixture) {
		defer f.startMaintenance()()
		id := f.add("Ocr")
		for _, status := range []tasks.Status{tasks.New, tasks.New, tasks.Failed} {
			f.claimBriefly("Ocr")
			f.untilStatus(id, status)
		}
		runs, err := f.store.Runs(f.ctx, id)
		f.NoError(err)
		f.Len(runs, 3)
		f.Equal(tasks.RunLost, runs[2].Outcome)
	})
}

func TestThawedWorkerIsRefused(t *testing.T) {
	conform(t, func(f *fixture) {
		defer f.startMaintenance()()
		id := f.add("Ocr")
		frozen := f.claimBriefly("Ocr")
		f.untilStatus(id, tasks.New)
		successor := f.claim("Ocr")
		f.Equal(runs.StopAtOnce, f.renew(frozen, runs.Progress{Percent: new(99)}))
		f.False(f.finish(frozen, completed))
		f.Equal(&successor.Job, f.get(id))
	})
}

func TestJobOfADeadWorkerCanBeAbortedResetOrDeleted(t *testing.T) {
	conform(t, func(f *fixture) {
		aborted, reset, deleted := f.add("Ocr"), f.add("Ocr"), f.add("Ocr")
		for range 3 {
			f.claimBriefly("Ocr")
		}
		f.abort(aborted)
		f.reset(reset, tasks.Changes{})
		f.NoError(f.store.Delete(f.ctx, deleted))
		defer f.startMaintenance()()
		f.until("every run is reaped", func() bool { return f.store.Redis().Exists(f.ctx, "jobgate:runs").Val() == 0 })
		f.Equal(tasks.Aborted, f.get(aborted).Status)
		f.Zero(f.get(reset).Attempts)
		f.Equal([]string{reset}, f.drain("Ocr"))
	})
}

func TestActiveTaskWithoutALeaseIsRecovered(t *testing.T) {
	conform(t, func(f *fixture) {
		db := f.store.Redis()
		for _, id := range []string{f.add("Ocr"), f.enqueue("Ocr", asynq.Queue("ocr"))} {
			f.Equal(id, db.LMove(f.ctx, "asynq:{ocr}:pending", "asynq:{ocr}:active", "RIGHT", "LEFT").Val())
			f.NoError(db.HSet(f.ctx, "asynq:{ocr}:t:"+id, "state", "active").Err())
		}
		defer f.startMaintenance()()
		f.until("both are waiting", func() bool { return db.LLen(f.ctx, "asynq:{ocr}:pending").Val() == 2 })
		f.Len(f.drain("Ocr"), 2)
	})
}

func TestNothingIsReapedForOneLeaseAfterAnOutage(t *testing.T) {
	conform(t, func(f *fixture) {
		const lease = 5 * time.Second
		f.tick()
		id, claim := f.add("Ocr"), claimOf("Ocr")
		claim.Lease = lease
		run := f.take(claim)
		// As if the store had been away for an hour.
		db, longAgo := f.store.Redis(), time.Now().Add(-time.Hour).UnixMilli()
		f.NoError(db.HSet(f.ctx, "jobgate:state", "tick_next", longAgo, "tick_late", longAgo, "back_at", 0).Err())
		f.NoError(db.Do(f.ctx, "ZADD", "jobgate:leases", longAgo, run.Token).Err())
		f.tick()
		f.Equal(tasks.Started, f.get(id).Status)
		f.Equal(runs.Continue, f.renew(run, runs.Progress{}))

		// The same expiry without an outage.
		f.NoError(db.HSet(f.ctx, "jobgate:state", "tick_next", 0, "back_at", 0).Err())
		f.NoError(db.Do(f.ctx, "ZADD", "jobgate:leases", longAgo, run.Token).Err())
		f.tick()
		f.Equal(tasks.New, f.get(id).Status)
	})
}

// tick does one step of maintenance, from a caller that will not be back for long.
func (f *fixture) tick() {
	loop := maintenance.New(f.store, 0, slog.Default())
	loop.Interval = time.Minute
	_, _, err := loop.Tick(f.ctx)
	f.NoError(err)
}

func TestLongLeaseIsCutShortByAResetAndNotRenewedByOutages(t *testing.T) {
	conform(t, func(f *fixture) {
		id, db := f.add("Ocr"), f.store.Redis()
		run := f.claim("Ocr")
		expiresSoon := func() {
			f.WithinDuration(time.Now().Add(10*time.Minute), time.UnixMilli(int64(db.ZScore(f.ctx, "jobgate:leases", run.Token).Val())), time.Minute)
		}
		f.reset(id, tasks.Changes{})
		expiresSoon()
		f.NoError(db.Do(f.ctx, "ZADD", "jobgate:leases", 1, run.Token).Err())
		f.tick() // the first tick looks like the end of an outage
		expiresSoon()
	})
}

func TestJobResetToAnUnservedTypeStaysListed(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("Ocr")
		f.reset(id, tasks.Changes{Type: "Unserved"})
		f.tick()
		f.finish(run, completed)
		f.Equal([]string{id}, f.searchAll(tasks.Filter{}, 10))
	})
}

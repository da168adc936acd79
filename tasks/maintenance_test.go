package tasks_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	protocol "github.com/alicebob/miniredis/v2/server"
	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

// startLoggedMaintenance returns a function that counts a text in the log so far.
func (f *fixture) startLoggedMaintenance() (count func(text string) int, stop func()) {
	file, err := os.Create(filepath.Join(f.t.TempDir(), "log"))
	f.NoError(err)
	stop = f.background(func(ctx context.Context) {
		defer file.Close()
		assert.NoError(f.t, maintenance.New(f.store, shortLease, slog.New(slog.NewTextHandler(file, nil))).Run(ctx))
	})
	return func(text string) int {
		log, err := os.ReadFile(file.Name())
		f.NoError(err)
		return strings.Count(string(log), text)
	}, stop
}

func TestFailingMaintenanceIsLoggedOnceAndBlocksNoOtherStep(t *testing.T) {
	conform(t, func(f *fixture) {
		db := f.store.Redis()
		f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"Bad", "Ocr", "Worse"}))
		// The first breaks a step of the tick, and the second the adoption of a task.
		overwritten := []string{"asynq:{bad}:retry", "asynq:{worse}:t:" + f.enqueue("Worse", asynq.Queue("worse"))}
		for _, key := range overwritten {
			f.NoError(db.Set(f.ctx, key, "another program's", 0).Err())
		}
		count, stop := f.startLoggedMaintenance()
		f.until("both failures are logged", func() bool { return count("level=ERROR") >= 2 })

		f.add("Ocr")
		f.untilStatus(f.claimBriefly("Ocr").Job.ID, tasks.New)
		f.enqueue("Ocr", asynq.ProcessAt(time.Now().Add(time.Second)))
		f.until("the task is moved, and due", func() bool { return db.LLen(f.ctx, "asynq:{ocr}:pending").Val() == 2 })
		stop()
		f.Equal(1, count(`step="queue bad"`))
		f.Equal(1, count(`step="adopt tasks in queue worse"`))
		f.Equal(2, count("WRONGTYPE"))
		f.NoError(db.Del(f.ctx, append(overwritten, "asynq:{worse}:pending")...).Err())
	})
}

func TestOnlyAStoreThatComesBackEmptyIsLoggedAsALoss(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--appendfsync", "always")
	f := newFixture(t, server.URL)
	count, _ := f.startLoggedMaintenance()
	server.Kill()
	f.until("the outage is logged", func() bool { return count("will keep trying") > 0 })
	server.Start()
	f.until("its end is logged", func() bool { return count("answers again") > 0 })
	f.Zero(count("lost its data"))

	server.Do("FLUSHALL")
	f.until("the loss is logged", func() bool { return count("lost its data") > 0 })
	f.add("Ocr")
	f.untilStatus(f.claimBriefly("Ocr").Job.ID, tasks.New)
	f.Equal(1, count(`level=ERROR msg="the store has lost its data`))
	f.Equal("1", server.Do("HGET", "jobgate:state", "format"))
}

// clockedFixture's tickAt sets the store's clock so far past the start, and ticks.
func clockedFixture(t *testing.T) (f *fixture, tickAt func(time.Duration)) {
	redis := miniredis.RunT(t)
	redis.Server().SetPreHook(func(peer *protocol.Peer, command string, _ ...string) (answered bool) {
		if answered = command == "INFO"; answered { // of which miniredis knows few sections
			peer.WriteBulk("")
		}
		return answered
	})
	f, now := newFixture(t, "redis://"+redis.Addr()), time.Now()
	return f, func(ahead time.Duration) {
		redis.SetTime(now.Add(ahead))
		f.tick()
	}
}

func TestLostRunIsRecoveredAfterTheClockWasAhead(t *testing.T) {
	t.Parallel()
	f, tickAt := clockedFixture(t)
	id := f.add("Ocr")
	f.claimBriefly("Ocr")
	for _, ahead := range []time.Duration{0, 2 * time.Hour, time.Minute, 2 * time.Minute} {
		tickAt(ahead)
	}
	f.Equal(tasks.New, f.get(id).Status)
}

func TestRetriesAndAddedTimesAreRightAfterTheClockWasAhead(t *testing.T) {
	t.Parallel()
	f, tickAt := clockedFixture(t)
	tickAt(0)
	tickAt(2 * time.Hour)
	early := f.add("Ocr")
	f.True(f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunFailed, RetryDelay: 5 * time.Minute}))
	tickAt(time.Minute)
	f.True(f.get(f.add("Video")).AddedAt.Before(f.get(early).AddedAt.Add(-time.Hour)))
	tickAt(5 * time.Minute)
	f.Equal(runs.QueueEmpty, f.noJob(claimOf("Ocr")))
	tickAt(7 * time.Minute)
	f.Equal(early, f.claim("Ocr").Job.ID)
}

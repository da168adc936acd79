//go:build unix

package tasks_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

// A frozen primary closes no connection, so nothing but the Sentinels says that it is gone.
func TestWaitsAndSubscriptionsLeaveAFrozenPrimary(t *testing.T) {
	t.Parallel()
	group := testbed.StartSentinel(t)
	f := server{url: group.URL, options: []tasks.Option{tasks.WithReplicas(1)}}.fixture(t)
	f.Contains(f.assessment("failover").Text, "waits for 1 of the 2 replicas")
	f.True(newFixture(t, group.URL).assessment("failover").Risky)
	id := f.add("Ocr")
	run := f.claim("Ocr")

	var notified, taken atomic.Bool
	f.background(func(ctx context.Context) {
		workers.Of(f.store).Listen(ctx, workers.Listener{Run: func(token string) { notified.Store(token == run.Token) }, Controls: func() {}, Connected: func() {}})
	})
	f.background(func(ctx context.Context) {
		for claim := claimOf("Video"); ctx.Err() == nil && !taken.Load(); {
			runs.Of(f.store).AwaitWork(ctx, "Video")
			run, _, _ := runs.Of(f.store).Claim(ctx, claim)
			taken.Store(run != nil)
		}
	})
	waitingOn := func(primary *testbed.Redis) func() bool {
		return func() bool {
			return figure(primary, "clients", "blocked_clients:") == 1 && primary.Do("PUBSUB", "NUMSUB", "jobgate:notices").([]any)[1] == int64(1)
		}
	}
	f.until("both wait on the primary", waitingOn(group.Primary()))

	group.Replace((*testbed.Redis).Freeze, func(old *testbed.Redis) {
		defer old.Thaw()
		f.until("both wait on the new primary", waitingOn(group.Primary()))
		f.until("the abort is confirmed", func() bool { _, err := f.store.Abort(f.ctx, id, nil); return err == nil })
		f.until("the run is told", notified.Load)
		f.add("Video")
		f.until("the new job is taken", taken.Load)
	})
	f.checkIntegrity()
}

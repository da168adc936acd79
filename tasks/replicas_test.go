//go:build unix

package tasks_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestNoChangeIsAcknowledgedWithoutTheReplica(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t, "--repl-diskless-sync-delay", "0")
	replica := testbed.StartRedis(t, append([]string{"--replicaof"}, strings.Split(primary.Addr, ":")...)...)
	proxy := testbed.StartProxy(t, primary.Addr)
	connect := func(url string) *fixture {
		return server{url: url, options: []tasks.Option{tasks.WithReplicas(1)}}.fixture(t)
	}
	f, resending := connect(primary.URL), connect("redis://"+proxy.Addr)
	f.until("the replica follows", func() bool { return strings.Contains(primary.Do("INFO", "replication").(string), "state=online") })
	ids := f.addMany(8, tasks.NewJob{Type: new("Ocr"), UserToken: new("user")})
	f.EqualValues(8, replica.Do("HLEN", "jobgate:ids"))
	first, second := f.claim("Ocr"), f.claim("Ocr")
	// This loads the script and opens the connection, so that the reply lost below is that of the work.
	resending.abort(ids[7])

	replica.Freeze()
	claim := claimOf("Ocr")
	unconfirmed := func(changes ...func() error) {
		var calls sync.WaitGroup
		for i, change := range changes {
			calls.Go(func() {
				if err := change(); assert.ErrorIs(t, err, tasks.ErrUnavailable, i) {
					assert.ErrorContains(t, err, "0 of 1 replicas", i)
				}
			})
		}
		calls.Wait()
	}
	claiming := func(f *fixture, c runs.Claim) func() error {
		return func() error { _, _, err := runs.Of(f.store).Claim(f.ctx, c); return err }
	}
	finishing := func(f *fixture, run *runs.Run) func() error {
		return func() error { _, err := runs.Of(f.store).Finish(f.ctx, run.Token, run.Job.ID, completed); return err }
	}
	// Each has a store of its own, which does not know yet that the replica is behind.
	adding, deleting, ending := connect(primary.URL), connect(primary.URL), connect(primary.URL)
	proxy.DropNextReply()
	unconfirmed(claiming(f, claim), finishing(ending, first),
		func() error { return adding.tryAdd("") },
		func() error { return deleting.store.Delete(f.ctx, ids[6]) },
		func() error { _, err := resending.store.Abort(f.ctx, ids[5], nil); return err })

	f.Equal(runs.Continue, f.renew(second, runs.Progress{}))
	leaseOf := func() float64 { return f.store.Redis().ZScore(f.ctx, "jobgate:leases", claim.Token).Val() }
	listed, lease := f.listed("user"), leaseOf()
	unconfirmed(claiming(f, claim), claiming(f, claimOf("Ocr")), finishing(f, first), finishing(f, second), func() error { return f.tryAdd("") })
	f.Equal(listed, f.listed("user"), "an add that is known to be in vain is not made")
	f.Zero(f.get(ids[3]).Attempts, "nor is a new claim")
	f.Greater(leaseOf(), lease, "a repeated claim keeps its job")
	f.Equal(tasks.Completed, f.get(ids[1]).Status, "an outcome is not held back")

	replica.Thaw()
	f.until("the replica has caught up", func() bool { return finishing(f, first)() == nil })
	f.True(f.finish(second, completed))
	run := f.take(claim)
	f.Equal(ids[2], run.Job.ID)
	f.Equal(1, run.Job.Attempts)
	f.checkIntegrity()
}

//go:build unix

package workerd_test

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func lease(length time.Duration) func(plan) { return func(p plan) { p.Workerd.Lease = length } }

func through(proxy *testbed.Proxy) func(plan) {
	return func(p plan) { p.Redis.URL = "redis://" + proxy.Addr }
}

func onRedis(t *testing.T, args ...string) (*fixture, *testbed.Redis) {
	t.Parallel()
	server := testbed.StartRedis(t, args...)
	return newFixtureOn(t, server.URL), server
}

func TestJobThatLastsTwentyLeasesRunsOnce(t *testing.T) {
	f, _ := onRedis(t)
	for _, name := range []string{"A", "B", "C"} {
		f.start(named(name), attempts(3), lease(time.Second))
	}
	f.Equal(1, f.ends(f.add("sleep 20s"), tasks.Completed).Attempts)
	f.Len(f.marked("job"), 1)
}

func TestCutOffWorkerIsRefusedAndKillsItsChild(t *testing.T) {
	f, server := onRedis(t)
	proxy := testbed.StartProxy(t, server.Addr)
	f.start(named("A"), attempts(2), lease(time.Second), through(proxy), func(p plan) { p.Workerd.CancelGrace = time.Hour })
	id := f.add("ignore-term", "mark ready", "first-attempt hang", `report {"metadata":"from B"}`)
	stale := f.untilMarked("ready", 1)[0]
	proxy.Cut()
	f.start(named("B"), attempts(2))
	done := f.ends(id, tasks.Completed)
	f.True(alive(stale), "a child runs on while its store is away")

	proxy.Mend()
	f.until("the stale child is killed", func() bool { return !alive(stale) })
	f.Equal(done, f.get(id))
	f.Equal("B", *done.Worker)
}

func TestOutcomesAreStoredAfterRedisRestarts(t *testing.T) {
	f, server := onRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	const length = 3 * time.Second
	f.start(slots(2), lease(length))
	during, after := f.add("mark ready", "await first", `report {"metadata":"kept"}`), f.add("mark ready", "await second")
	f.untilMarked("ready", 2)
	server.Kill()
	f.touch("first")
	time.Sleep(length + time.Second)
	server.Start()
	f.until("it answers", func() bool { return f.store.Ping(f.ctx) == nil })
	f.Equal("kept", *f.ends(during, tasks.Completed).Metadata)
	f.touch("second")
	f.ends(after, tasks.Completed)
	f.ends(f.add(), tasks.Completed)
}

func TestFrozenRedisCostsNoAttempt(t *testing.T) {
	f, server := onRedis(t)
	const length = 3 * time.Second
	f.start(lease(length))
	f.start(lease(length), named("Rival"))
	id := f.add("mark ready", "await release")
	f.untilMarked("ready", 1)
	f.NoError(syscall.Kill(server.PID(), syscall.SIGSTOP))
	time.Sleep(length + time.Second)
	f.NoError(syscall.Kill(server.PID(), syscall.SIGCONT))
	f.always("it keeps its run", length+time.Second, func() bool { return f.get(id).Status == tasks.Started })
	f.touch("release")
	f.ends(id, tasks.Completed)
}

func TestStalledConnectionsCostNoAttempt(t *testing.T) {
	f, server := onRedis(t)
	proxy := testbed.StartProxy(t, server.Addr)
	// Shorter than the clients' own timeouts.
	f.start(through(proxy), attempts(2), lease(4*time.Second))
	f.start(named("Reaper"), slots(0))
	id := f.add("mark ready", "await release", `report {"metadata":"the-result"}`)
	f.untilMarked("ready", 1)
	proxy.StallAt("the-result")
	f.touch("release")
	f.Equal(1, f.ends(id, tasks.Completed).Attempts)
}

func TestIdleDaemonDoesNotPoll(t *testing.T) {
	f, _ := onRedis(t)
	f.start()
	f.ends(f.add(), tasks.Completed)
	// Only a claim looks at the head of an empty queue.
	claims := func() string {
		return f.store.Redis().InfoMap(f.ctx, "commandstats").Item("Commandstats", "cmdstat_lrange")
	}
	f.until("it waits", func() bool {
		return f.store.Redis().InfoMap(f.ctx, "clients").Item("Clients", "blocked_clients") == "1"
	})
	time.Sleep(500 * time.Millisecond)
	before := claims()
	f.NotEmpty(before)
	f.always("it sends no claim", 2*time.Second, func() bool { return claims() == before })
}

func TestHangKillsLeaveNothingBehind(t *testing.T) {
	f := newSerialFixture(t)
	f.start(slots(8), hangAfter(20*time.Millisecond), func(p plan) {
		p.handler.Command = []string{testbed.Program(t, "sh"), "-c", `trap "" TERM; touch marks/job.$$; sleep 100 & wait`}
		p.Workerd.CancelGrace = 10 * time.Millisecond
	})
	kill := func(count int) {
		for _, id := range f.addMany(count) {
			f.Equal(tasks.FailureHang, f.ends(id, tasks.Failed).ErrorID)
		}
	}
	descriptors := func() int {
		open, err := os.ReadDir("/dev/fd")
		f.NoError(err)
		return len(open)
	}
	kill(20)
	goroutinesBefore, descriptorsBefore := runtime.NumGoroutine(), descriptors()
	kill(200)
	// The margin is for the store's connection pool, which may still grow.
	f.until("all is given back", func() bool {
		return runtime.NumGoroutine() < goroutinesBefore+60 && descriptors() < descriptorsBefore+40
	})
	for _, pid := range f.marked("job") {
		f.False(alive(pid))
	}
}

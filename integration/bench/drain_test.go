//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
)

const drained = 2000

// draining runs jobs as fast as they go. They are added first, while their queue is paused.
func draining(b *testing.B, store *tasks.Store, fill filler, jobs int) func() float64 {
	inspector := asynq.NewInspectorFromRedisClient(store.Redis())
	left := func() int { return int(store.Redis().LLen(b.Context(), "asynq:{ocr}:pending").Val()) }
	return func() float64 {
		require.NoError(b, inspector.PauseQueue("ocr"))
		fill(b, store, jobs)
		require.NoError(b, inspector.UnpauseQueue("ocr"))
		// The clock starts once the worker has noticed.
		until(b, func() bool { return left() < jobs })
		return perSecond(left(), func() { require.Eventually(b, func() bool { return left() == 0 }, time.Minute, 10*time.Millisecond) })
	}
}

func spawning(b *testing.B, program string) func() float64 {
	return func() float64 {
		return perSecond(drained, func() {
			together(b, atOnce, func() error {
				for range drained / atOnce {
					pid, err := syscall.ForkExec(program, []string{program}, nil)
					if err != nil {
						return err
					}
					_, _ = syscall.Wait4(pid, nil, 0, nil)
				}
				return nil
			})
		})
	}
}

// BenchmarkDrain runs `true` in each way that a daemon can get its jobs.
func BenchmarkDrain(b *testing.B) {
	program := testbed.Program(b, "true")
	run := func(name string, fill filler, start func(*testing.B) *tasks.Store) {
		b.Run(name, func(b *testing.B) {
			stock, _ := startStockWorker(b, testbed.StartRedis(b), program)
			compare(b, "jobs/s", contender{"jobgate", draining(b, start(b), fill, drained)},
				contender{"asynq", draining(b, stock, enqueue, drained)}, contender{"spawn", spawning(b, program)})
		})
	}
	daemon := func(overSOAP bool) func(*testing.B) *tasks.Store {
		return func(b *testing.B) *tasks.Store {
			store, _ := startDaemon(b, overSOAP, false, program)
			return store
		}
	}
	run("on Redis", add, daemon(false))
	run("plain tasks", enqueue, daemon(false))
	run("over SOAP", add, daemon(true))
	run("max_jobs", add, func(b *testing.B) *tasks.Store {
		redis := testbed.StartRedis(b)
		node := testbed.NewNode(b, "workerd", onRedis(redis)+daemonConfig("", false, program))
		node.Env = append(node.Env, fmt.Sprint("JOBGATE_WORKERD_MAX_JOBS=", atOnce))
		node.Start()
		return openStore(b, redis.URL)
	})
}

// BenchmarkDrainOfTheEmbeddedStore has a baseline that also puts each change on disk before it answers.
func BenchmarkDrainOfTheEmbeddedStore(b *testing.B) {
	const jobs = 500
	program := testbed.Program(b, "true")
	url, err := embedded.FindURL(filepath.Join(testbed.StartNode(b, "serve", daemonConfig("", false, program)).Dir, "data"))
	require.NoError(b, err)
	stock, _ := startStockWorker(b, testbed.StartRedis(b, "--appendonly", "yes", "--appendfsync", "always"), program)
	compare(b, "jobs/s", contender{"jobgate", draining(b, openStore(b, url), add, jobs)}, contender{"asynq", draining(b, stock, enqueue, jobs)})
}

// BenchmarkDrainOfChattyJobs runs a program that writes 16 MiB.
func BenchmarkDrainOfChattyJobs(b *testing.B) {
	const jobs = 200
	command := []string{"head", "-c", "16M", "/dev/zero"}
	ours, _ := startDaemon(b, false, false, command...)
	stock, _ := startStockWorker(b, testbed.StartRedis(b), command...)
	compare(b, "jobs/s", contender{"jobgate", draining(b, ours, add, jobs)}, contender{"asynq", draining(b, stock, enqueue, jobs)})
}

// BenchmarkDrainOfLargeJobs runs a program that reads 1 MiB of metadata.
func BenchmarkDrainOfLargeJobs(b *testing.B) {
	const jobs = 200
	ours, _ := startDaemon(b, false, false, "wc", "-c")
	stock, _ := startStockWorker(b, testbed.StartRedis(b), "wc", "-c")
	compare(b, "jobs/s", contender{"jobgate", draining(b, ours, adding(largeMetadata), jobs)},
		contender{"asynq", draining(b, stock, enqueuing(largeMetadata), jobs)})
}

// BenchmarkFleetParts runs the parts of one job, against as many jobs of the same script.
func BenchmarkFleetParts(b *testing.B) {
	const parts = 2000
	script := fmt.Sprintf(`[ "$JOB_PART" ] || [ -z "$JOB_CORES" ] || seq %d | jobgate report --parts-file -`, parts)
	redis := testbed.StartRedis(b)
	testbed.StartNode(b, "workerd", onRedis(redis)+
		fmt.Sprintf("workerd: {cores: %d, handlers: [{type: Ocr, cores: fleet, command: [sh, -c, '%s']}]}", atOnce, script))
	plain, _ := startDaemon(b, false, false, "sh", "-c", script)
	running := func(store *tasks.Store, jobs int) func() float64 {
		return func() float64 {
			return perSecond(parts, func() {
				add(b, store, jobs)
				require.Eventually(b, func() bool {
					return store.Redis().Exists(b.Context(), "asynq:{ocr}:pending", "asynq:{ocr}:active").Val() == 0
				}, time.Minute, 10*time.Millisecond)
			})
		}
	}
	compare(b, "jobs/s", contender{"parts", running(openStore(b, redis.URL), 1)}, contender{"jobs", running(plain, parts)})
}

//go:build unix

package integration

import (
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

func TestSIGTERMReturnsRunningJobsWithTheirAttempt(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, store string) {
		server := startHolder(t, "serve", store+"workerd: {"+holdHandler+"}")
		jobs := newClient(t, server.URL)
		first, second := jobs.add("Hold", "first"), jobs.add("Hold", "second")
		pid := server.awaitJob("first")

		server.Stop()

		assert.False(t, isAlive(pid))
		server.Start()
		server.awaitJob("first")
		assert.Equal(t, tasks.New, jobs.get(second).Status, "the returned job keeps its place")
		server.release("first")
		job := jobs.awaitStatus(first, tasks.Completed)
		assert.Equal(t, 1, job.Attempts)
		assert.Empty(t, job.Error)
	})
}

func TestADrainLetsJobsFinishWhileClientsWatch(t *testing.T) {
	t.Parallel()
	server := startHolder(t, "serve", "workerd: {drain: 1h, "+holdHandler+"}")
	jobs := newClient(t, server.URL)
	id := jobs.add("Hold", "job")
	server.awaitJob("job")

	server.Signal(syscall.SIGTERM)
	server.AwaitLog("jobgate is stopping")

	assert.Equal(t, tasks.Started, jobs.get(id).Status)
	server.release("job")
	require.Zero(t, server.Wait())
	assert.Contains(t, server.Log(), "outcome=completed")
}

func TestSIGKILLOfServeLosesNoAcknowledgedJob(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, store string) {
		server := startHolder(t, "serve", store+"workerd: {lease: 4s, "+holdHandler+"}")
		jobs := newClient(t, server.URL)
		interrupted := jobs.add("Hold", "job")
		pid := server.awaitJob("job")

		acknowledged := addUntilKilled(t, jobs, server.Node)

		awaitDeath(t, pid)
		server.release("job")
		server.Start()
		for id := range acknowledged.Range {
			assert.Equal(t, "kept", jobs.awaitStatus(id.(string), tasks.Completed).Metadata)
		}
		job := jobs.awaitStatus(interrupted, tasks.Completed)
		assert.Equal(t, 2, job.Attempts)
		assert.EqualValues(t, tasks.FailureWorkerLost, job.ErrorID)
	})
}

// addUntilKilled kills a server while several clients add jobs, and returns the ids that they were given.
func addUntilKilled(t *testing.T, jobs client, server *testbed.Node) (ids *sync.Map) {
	const clients, mostEach, beforeTheKill = 4, 500, 40
	ids = &sync.Map{}
	var count atomic.Int32
	var adding sync.WaitGroup
	defer adding.Wait()
	for range clients {
		adding.Go(func() {
			for range mostEach {
				results, err := jobs.soap.Call(t.Context(), "AddJob",
					wsdl.Record("request", wsdl.String("JobType", "Echo"), wsdl.String("JobMetadata", "kept")))
				if err != nil {
					return
				}
				ids.Store(results.Get("AddJobResult", "Id").Text(), nil)
				count.Add(1)
			}
		})
	}
	testbed.Until(t, "jobs have been added", func() bool { return count.Load() >= beforeTheKill })
	server.Kill()
	return ids
}

func TestSIGKILLOfWorkerdLeavesNoJobProcess(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "setsid")
	store := startRedis(t)
	jobs := newClient(t, testbed.StartNode(t, "gateway", store).URL)
	worker := startHolder(t, "workerd", store+"workerd: {handlers: [{type: Fork, command: [sh, fork.sh]}]}")
	worker.WriteFile("fork.sh", `trap '' TERM HUP
		stay='echo $$ >"$0.pid"; exec sleep 300'
		sh -c "$stay" child &
		setsid sh -c "$stay" session &
		(setsid env -i PATH="$PATH" sh -c "$stay" daemon &)
		exec sh -c "$stay" main`)
	jobs.add("Fork", "")
	var pids []int
	for _, name := range []string{"main", "child", "session", "daemon"} {
		pid := worker.awaitJob(name)
		require.True(t, isAlive(pid), name)
		pids = append(pids, pid)
	}

	worker.Kill()

	awaitDeath(t, pids...)
}

func TestAThawedWorkerLosesToTheOneThatTookOver(t *testing.T) {
	t.Parallel()
	store := startRedis(t)
	jobs := newClient(t, testbed.StartNode(t, "gateway", store+"workers: [{name: '*', job_types: [{name: Hold, max_number_of_jobs: 2}]}]").URL)
	a := startHolder(t, "workerd", store+"workerd: {name: A, lease: 4s, "+holdHandler+"}")
	ids := map[string]string{"done": jobs.add("Hold", "done"), "busy": jobs.add("Hold", "busy")}
	done, busy := a.awaitJob("done"), a.awaitJob("busy")

	// While A is frozen, one of its children finishes and the other works on.
	a.Signal(syscall.SIGSTOP)
	b := startHolder(t, "workerd", store+"workerd: {name: B, "+holdHandler+"}")
	b.awaitJob("done")
	b.awaitJob("busy")
	a.release("done")
	awaitDeath(t, done)
	require.True(t, isAlive(busy))
	a.Signal(syscall.SIGCONT)

	awaitDeath(t, busy)
	testbed.Until(t, "A has given up both runs", func() bool { return strings.Count(a.Log(), "taken over") == 2 })
	for name, id := range ids {
		job := jobs.get(id)
		assert.Equal(t, []any{tasks.Started, "B", name}, []any{job.Status, job.Worker, job.Metadata})
		b.release(name)
		job = jobs.awaitStatus(id, tasks.Completed)
		assert.Equal(t, []any{"B", 2, realPath(t, b.Dir)}, []any{job.Worker, job.Attempts, job.Metadata})
	}
}

func realPath(t *testing.T, path string) string {
	t.Helper()
	resolved, err := filepath.EvalSymlinks(path)
	require.NoError(t, err)
	return resolved
}

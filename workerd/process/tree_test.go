package process_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

// escapes are ways to start a helper, which prints its id and stays.
var escapes = map[string]string{
	"child":                           "fork pid,hang",
	"grandchild":                      "fork fork pid;hang,hang",
	"orphan":                          "run fork pid;hang",
	"own session":                     "detach pid,hang",
	"daemon":                          "run detach pid;hang",
	"daemon's child":                  "run detach fork pid|hang;hang",
	"own session with no environment": "vanish pid,hang",
	"daemon with no environment":      "run vanish pid;hang",
}

func eachEscape(t *testing.T, test func(t *testing.T, escape string)) {
	for name, escape := range escapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if runtime.GOOS == "darwin" && name != "child" && name != "grandchild" && name != "orphan" {
				t.Skip("macOS may hide the environment, which is the only mark there")
			}
			test(t, escape)
		})
	}
}

func TestKillEndsJobsThatWillNotStop(t *testing.T) {
	t.Parallel()
	for _, habit := range []string{"hang", "spin", "flood"} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			job := start(t, "deaf", "pid", habit)
			assert.Equal(t, job.PID(), job.pid())
			job.Terminate()
			job.Kill()
			assert.Equal(t, 137, job.exit().Code)
			assert.False(t, exists(job.PID()))
		})
	}
}

func TestKillEndsTheWholeTreeAndNoOther(t *testing.T) {
	t.Parallel()
	eachEscape(t, func(t *testing.T, escape string) {
		supervisor := supervise(t)
		var jobs [2]running
		var helpers [2]int
		for i := range jobs {
			jobs[i] = startIn(t, supervisor, acting("await", escape, "hang"))
			jobs[i].proceed()
			helpers[i] = jobs[i].pid()
		}
		for i, job := range jobs {
			assert.True(t, exists(helpers[i]))
			job.Kill()
			job.exit()
			assert.False(t, exists(helpers[i]))
			assert.Empty(t, job.rest())
		}
	})
}

func TestLeftoversAreKilledAfterANormalExit(t *testing.T) {
	t.Parallel()
	eachEscape(t, func(t *testing.T, escape string) {
		job := start(t, "await", escape, "await")
		job.proceed()
		helper := job.pid()
		job.proceed()
		assert.Zero(t, job.exit().Code)
		assert.False(t, exists(helper))
		assert.Empty(t, job.rest())
	})
}

func TestKillingTheDaemonEndsItsJobs(t *testing.T) {
	t.Parallel()
	daemon, said := startDaemon(t, "await,pid,fork pid;hang,detach pid;hang,run detach pid|hang,hang")
	pids := []int{said.pid(), said.pid(), said.pid(), said.pid()}
	require.NoError(t, daemon.Process.Kill())
	awaitGone(t, pids...)
}

// startDaemon starts a process that supervises one job, and passes on its stdout.
func startDaemon(t *testing.T, script string) (*exec.Cmd, *transcript) {
	t.Helper()
	return startActor(t, "supervise "+script, "hang")
}

func startActor(t *testing.T, script ...string) (*exec.Cmd, *transcript) {
	t.Helper()
	supervise(t) // on Linux, so that what the daemon leaves is reaped
	daemon := detached(exec.Command(self, acting(script...).Command[1:]...))
	daemon.Stderr = os.Stderr
	stdout, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	return daemon, follow(t, stdout)
}

func awaitGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		testbed.Until(t, "a process is left", func() bool { return !exists(pid) })
	}
}

func TestACrashIsAFailure(t *testing.T) {
	t.Parallel()
	exit := start(t, "crash").exit()
	assert.Equal(t, crashed.Code, exit.Code)
	assert.Equal(t, crashed.Signal, exit.Signal)
}

func TestEverythingIsSafeAfterTheExit(t *testing.T) {
	t.Parallel()
	job := start(t, "exit 7")
	job.exit()
	for range 2 {
		job.Terminate()
		job.Kill()
		memory, err := job.Memory()
		require.NoError(t, err)
		assert.Zero(t, memory)
		job.Close()
	}
	assert.Equal(t, 7, job.exit().Code)
}

func TestClosingTheSupervisorEndsItsJobsOnly(t *testing.T) {
	t.Parallel()
	supervisor := supervise(t)
	job, other := startIn(t, supervisor, acting(escapes["daemon"], "hang")), start(t, escapes["daemon"], "hang")
	helper, othersHelper := job.pid(), other.pid()
	require.NoError(t, supervisor.Close())
	assert.False(t, exists(job.PID()))
	assert.False(t, exists(helper))
	assert.True(t, exists(othersHelper))
	_, err := supervisor.Start(acting("hang"))
	assert.ErrorIs(t, err, process.ErrClosed)
}

func TestMemoryIsThatOfTheWholeTree(t *testing.T) {
	t.Parallel()
	job := start(t, "hold 40", "fork hold 40,pid,hang", "run detach hold 40;pid;hang", "hang")
	job.pid()
	job.pid()
	memory, err := job.Memory()
	require.NoError(t, err)
	assert.Greater(t, memory, int64(120<<20))
	assert.Less(t, memory, int64(1<<30))
}

func TestUsageCountsKilledHelpers(t *testing.T) {
	t.Parallel()
	if underWine() {
		t.Skip("Wine keeps no accounts for a Job Object")
	}
	milliseconds, mebibytes := measure(t, "measure run burn 100,run detach burn 200|hold 100|pid|hang,hang")
	assert.GreaterOrEqual(t, milliseconds, 300)
	assert.GreaterOrEqual(t, mebibytes, 100)
}

func TestCPUTimeCountsRunningAndEndedProcesses(t *testing.T) {
	t.Parallel()
	if underWine() {
		t.Skip("Wine keeps no accounts for a Job Object")
	}
	job := start(t, "run burn 150", "run detach burn 150;pid;hang", "hang")
	job.pid()
	used := must(job.CPUTime())
	assert.GreaterOrEqual(t, used.Milliseconds(), int64(250)) // each count is rounded down to 10 ms
	job.Kill()
	assert.LessOrEqual(t, used, job.exit().CPUTime)
	assert.GreaterOrEqual(t, must(job.CPUTime()), used)
}

// measure runs a job from a daemon that is smaller than this process.
func measure(t *testing.T, script ...string) (milliseconds, mebibytes int) {
	t.Helper()
	_, err := fmt.Sscan(start(t, script...).line(), &milliseconds, &mebibytes)
	require.NoError(t, err)
	return milliseconds, mebibytes
}

// warmUp leaves the supervisor with the idle folders and sockets of so many jobs.
func warmUp(t *testing.T, supervisor *process.Supervisor, jobs int) {
	t.Helper()
	for range jobs {
		defer startIn(t, supervisor, acting("hang")).Close()
	}
}

// It is not parallel, since it counts what the whole process holds.
func TestNothingIsLeftAfter200Kills(t *testing.T) {
	supervisor := supervise(t)
	kill := func() {
		p, err := supervisor.Start(acting("hang"))
		if !assert.NoError(t, err) {
			return
		}
		assert.NoError(t, p.Send(make([]byte, 1<<20)))
		p.Kill()
		assert.Equal(t, 137, p.Exit().Code)
		p.Close()
	}
	warmUp(t, supervisor, 4)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // finalizers would hide a leak
	goroutines, descriptors := goleak.IgnoreCurrent(), countDescriptors(t)

	var killers sync.WaitGroup
	for range 4 {
		killers.Go(func() {
			for range 50 {
				kill()
			}
		})
	}
	killers.Wait()
	_, err := supervisor.Start(process.Spec{Command: []string{notAProgram(t)}})
	require.Error(t, err)

	goleak.VerifyNone(t, goroutines)
	testbed.Until(t, "descriptors are left", func() bool { return countDescriptors(t) <= descriptors })
	assertNoJobProcesses(t)
}

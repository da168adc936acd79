//go:build linux

package process_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

func TestUnderWine(t *testing.T) {
	t.Parallel()
	testbed.StartWine(t).RunTests(t, ".")
}

func TestOnAKernelThatListsNoChildren(t *testing.T) {
	t.Parallel()
	tests := exec.Command(self, "-test.v", "-test.run=WholeTree|Leftovers|AreReaped|Unrelated")
	tests.Env = append(os.Environ(), process.EnvNoChildrenFile+"=1")
	output, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS")
}

// holdStreams takes copies of a job's ends, as a process that no kill reaches might.
func holdStreams(t *testing.T, job running) (stdin, stdout, reports *os.File) {
	var in, out int
	must(fmt.Sscan(job.line(), &in, &out))
	pidfd := must(unix.PidfdOpen(job.PID(), 0))
	defer unix.Close(pidfd)
	take := func(descriptor int) *os.File {
		fd, err := unix.PidfdGetfd(pidfd, descriptor, 0)
		if err != nil {
			t.Skipf("cannot take a child's descriptor here: %v", err)
		}
		file := os.NewFile(uintptr(fd), "held")
		t.Cleanup(func() { file.Close() })
		return file
	}
	return take(in), take(out), take(3)
}

// The daemon is forked before the job can have been stamped, and is in the middle
// of its own start when the job ends. It runs alone, since such a daemon is left to
// the last of the jobs whose starts overlap.
func TestADaemonFromTheFirstInstantIsKilled(t *testing.T) {
	needTools(t, "setsid", "env", "sleep")
	supervisor := supervise(t)
	for i := range 200 {
		job := startIn(t, supervisor, shell(t, fmt.Sprintf(
			`setsid env %s sleep 120 & echo $!; i=0; while [ $i -lt %d ]; do i=$((i+1)); done`, []string{"env", "-i"}[i%2], i*5)))
		helper := number(job.line())
		job.exit()
		require.False(t, exists(helper))
		job.Close()
	}
}

// Starts that overlap share the mark that such daemons inherit.
func TestJobsStartedAtOnceKeepTheirNamelessDaemons(t *testing.T) {
	needTools(t, "setsid", "env", "sleep")
	t.Parallel()
	supervisor := supervise(t)
	spec := shell(t, `(setsid env -i sh -c 'echo $$; exec sleep 120' &); read end`)
	for range 10 {
		var started [8]*process.Process
		var starts sync.WaitGroup
		for i := range started {
			starts.Go(func() { started[i] = must(supervisor.Start(spec)) })
		}
		starts.Wait()
		var daemons []int
		for _, p := range started {
			daemons = append(daemons, follow(t, p.Stdout).pid())
		}
		for i, p := range started {
			assert.True(t, exists(daemons[i]))
			p.Close()
		}
		require.False(t, slices.ContainsFunc(daemons, exists))
	}
}

func TestKillOutrunsAJobThatKeepsForking(t *testing.T) {
	needTools(t, "setsid", "seq", "sleep")
	t.Parallel()
	job := startIn(t, supervise(t), shell(t, `for i in $(seq 400); do setsid sh -c 'echo $$; exec sleep 120' & done; wait`))
	var helpers []int
	for range 50 {
		helpers = append(helpers, job.pid())
	}
	job.Kill()
	job.exit()
	for _, pid := range strings.Fields(job.rest()) {
		helpers = append(helpers, number(pid))
	}
	for _, pid := range helpers {
		assert.False(t, exists(pid))
	}
}

// Redis overwrites its environment with its process title.
func TestARealDaemonIsKilledWithItsJob(t *testing.T) {
	needTools(t, "sleep", "cat")
	t.Parallel()
	spec := shell(t, `read go; "$0" --daemonize yes --port 0 --unixsocket socket --pidfile pid --save '' >/dev/null
		until [ -s pid ]; do sleep 0.01; done; cat pid; read go`)
	spec.Command, spec.Dir = append(spec.Command, testbed.Program(t, "redis-server")), t.TempDir()
	job := startIn(t, supervise(t), spec)
	must(job.Stdin().Write([]byte("\n")))
	server := job.pid()
	job.Stdin().Close()
	job.exit()
	assert.False(t, exists(server))
}

func TestTheGuardianFindsADaemonWithNoEnvironment(t *testing.T) {
	t.Parallel()
	daemon, said := startDaemon(t, "await,run vanish pid|hang,say orphaned,hang")
	first, second := said.line(), said.line()
	helper := number(strings.Replace(first+second, "orphaned", "", 1))
	require.NoError(t, daemon.Process.Kill())
	awaitGone(t, helper)
}

func TestOrphansOfARunningJobAreReapedAndCharged(t *testing.T) {
	t.Parallel()
	job := start(t, "await", "run detach burn 200;pid;await", "hang")
	job.proceed()
	orphan := job.pid()
	job.proceed()
	awaitGone(t, orphan)
	job.Kill()
	assert.GreaterOrEqual(t, job.exit().CPUTime.Milliseconds(), int64(200))
}

func init() {
	steps["trace"] = func(pid string) {
		_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(number(pid)), 0, unix.PTRACE_O_TRACEEXIT, 0, 0)
		fmt.Println(int(errno))
	}
	// On the main thread, a child looks like an adopted orphan.
	steps["wait-late"] = func(string) {
		child := actor("exit 5")
		check(child.Start())
		check(unix.Waitid(unix.P_PID, child.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil))
		steps["leave-orphan"]("")
		_ = child.Wait()
		fmt.Println(child.ProcessState.ExitCode())
	}
	steps["leave-orphan"] = func(string) {
		orphan := number(strings.TrimSpace(string(must(exec.Command("sh", "-c", "true & echo $!").Output()))))
		for start := time.Now(); exists(orphan) && time.Since(start) < testbed.Timeout; {
			time.Sleep(5 * time.Millisecond)
		}
		fmt.Println("orphan left:", exists(orphan))
	}
}

func TestTheReaperSparesAChildThatSomebodyWaitsFor(t *testing.T) {
	needTools(t, "sh")
	t.Parallel()
	output, err := exec.Command(self, "act", "supervise exit 0", "wait-late").CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "orphan left: false\n5\n", string(output))
}

func TestAsProcessOneItReapsStrangersToo(t *testing.T) {
	needTools(t, "sh")
	t.Parallel()
	inNamespace := func(command ...string) *exec.Cmd {
		options := []string{"--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"}
		return exec.Command(testbed.Program(t, "unshare"), append(options, command...)...)
	}
	if output, err := inNamespace("true").CombinedOutput(); err != nil {
		t.Skipf("cannot make a PID namespace here: %s", output)
	}
	output, err := inNamespace(self, "act", "pid", "supervise hang", "leave-orphan").CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "1\norphan left: false\n", string(output))
}

// A tracer that never resumes a process holds it even against SIGKILL.
func TestAProcessThatCannotDieIsGivenUp(t *testing.T) {
	needTools(t, "sleep")
	t.Parallel()
	job := startIn(t, supervise(t), process.Spec{Command: []string{"sleep", "120"}})
	if refusal := start(t, fmt.Sprint("trace ", job.PID()), "hang").line(); refusal != "0" {
		t.Skipf("cannot trace a process here: error %s", refusal)
	}
	job.Kill()
	assert.Equal(t, 137, job.exit().Code)
	assert.True(t, exists(job.PID()))
	assert.Empty(t, job.rest())
}

// It is not parallel, so that it can count threads.
func TestWaitingJobsCostNoThreads(t *testing.T) {
	needTools(t, "sleep")
	supervisor := supervise(t)
	threads := func() int { return len(must(os.ReadDir("/proc/self/task"))) }
	before, jobs := threads(), 50+2*runtime.GOMAXPROCS(0)
	for range jobs {
		startIn(t, supervisor, process.Spec{Command: []string{"sleep", "120"}})
	}
	assert.Less(t, threads()-before, jobs/2)
}

func TestPeakMemoryIsNeverTheDaemons(t *testing.T) {
	t.Parallel()
	_, mebibytes := measure(t, "hold 100", "measure pid,hang")
	assert.Zero(t, mebibytes)
}

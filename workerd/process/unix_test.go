//go:build unix

package process_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

var descriptor3 = sync.OnceValue(func() *os.File { return os.NewFile(3, "channel") })

func channel(int) *os.File { return descriptor3() }

func detached(command *exec.Cmd) *exec.Cmd {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command
}

var crashed = process.Exit{Code: 139, Signal: "SIGSEGV"}

// crash goes through a shell, because Go would catch the signal.
func crash() { check(syscall.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -SEGV $$"}, nil)) }

func ownCPUTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// exists is also true of a zombie.
func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

func underWine() bool { return false }

func countDescriptors(*testing.T) int {
	folder := must(os.Open("/dev/fd"))
	defer folder.Close()
	return len(must(folder.Readdirnames(0)))
}

// childrenOf maps ids to arguments.
func childrenOf(parent int) map[int]string {
	children := map[int]string{}
	ps := exec.Command("ps", "-A", "-o", "ppid=", "-o", "pid=", "-o", "args=")
	for line := range strings.Lines(string(must(ps.Output()))) {
		if fields := strings.Fields(line); fields[0] == strconv.Itoa(parent) && number(fields[1]) != ps.Process.Pid {
			children[number(fields[1])] = strings.Join(fields[2:], " ")
		}
	}
	return children
}

func assertNoJobProcesses(t *testing.T) {
	t.Helper()
	needTools(t, "ps")
	for _, arguments := range childrenOf(os.Getpid()) {
		assert.Contains(t, arguments, "job-guardian")
	}
}

func needTools(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		testbed.Program(t, name)
	}
}

func shell(t *testing.T, script string) process.Spec {
	t.Helper()
	return process.Spec{Command: []string{testbed.Program(t, "sh"), "-c", script}, Env: inherited()}
}

func TestAShellCanUseEveryStream(t *testing.T) {
	needTools(t, "cat")
	t.Parallel()
	job := startIn(t, supervise(t), shell(t, `echo waiting >/dev/stdout; read line <&3; echo "$line" >&3; cat /dev/stdin`))
	assert.Equal(t, "waiting", job.line())
	require.NoError(t, job.Send([]byte(`{"percent":5}`)))
	job.proceed()
	job.Stdin().Close()
	assert.Equal(t, "{\"percent\":5}\n", follow(t, job.Reports).rest())
	assert.Equal(t, ".", job.rest())
}

func TestTerminateReachesTheGroupEvenWhenStopped(t *testing.T) {
	needTools(t, "ps")
	t.Parallel()
	job := start(t, "fork pid,hang", "deaf", "pid", "await")
	helper := job.pid() + job.pid() - job.PID()
	require.NoError(t, syscall.Kill(helper, syscall.SIGSTOP))
	job.Terminate()
	testbed.Until(t, "the helper lives", func() bool { return strings.Contains(childrenOf(job.PID())[helper], "defunct") })
	job.proceed()
	assert.Zero(t, job.exit().Code)

	job = start(t, "pid", "hang")
	job.pid()
	job.Terminate()
	assert.Equal(t, "SIGTERM", job.exit().Signal)
}

func TestScriptsThatCannotRunSayWhy(t *testing.T) {
	t.Parallel()
	supervisor := supervise(t)
	locked := writeProgram(t, "locked", "#!/bin/sh\n")
	require.NoError(t, os.Chmod(locked, 0o600))
	for _, c := range []struct{ program, cause string }{
		{writeProgram(t, "crlf", "#!/bin/sh\r\ntrue\r\n"), "Windows line ends"},
		{writeProgram(t, "bom", "\uFEFF#!/bin/sh\n"), "first bytes are #!"},
		{writeProgram(t, "rare", "#!/no/such/python\n"), "interpreter /no/such/python is missing"},
		{locked, locked + " is not an executable file"},
		{"locked", locked + " is not an executable file"},
		{t.TempDir(), "is not an executable file"},
	} {
		_, err := supervisor.Start(process.Spec{Command: []string{c.program}, Env: []string{"PATH=" + filepath.Dir(locked)}})
		require.ErrorContains(t, err, c.cause)
	}
	_, err := supervisor.Start(shell(t, strings.Repeat(" ", 4<<20)))
	assert.ErrorContains(t, err, "too large")
}

func TestUnrelatedChildrenAreLeftAlone(t *testing.T) {
	t.Parallel()
	job := start(t, escapes["daemon"], "hang")
	job.pid()
	bystander := detached(exec.Command(self, "act", "run detach pid;await", "await", "exit 5"))
	stdin, said := must(bystander.StdinPipe()), follow(t, must(bystander.StdoutPipe()))
	require.NoError(t, bystander.Start())
	itsChild := said.pid()

	job.Kill()
	job.exit()
	assert.True(t, exists(itsChild))
	stdin.Close()
	require.Error(t, bystander.Wait())
	assert.Equal(t, 5, bystander.ProcessState.ExitCode())
}

func guardianOf(t *testing.T, daemon *exec.Cmd, other int) (guardian int) {
	t.Helper()
	needTools(t, "ps")
	testbed.Until(t, "no guardian", func() bool {
		for pid, arguments := range childrenOf(daemon.Process.Pid) {
			if strings.HasPrefix(arguments, "job-guardian") && pid != other {
				guardian = pid
			}
		}
		return guardian != 0
	})
	return guardian
}

func killWithGuardian(t *testing.T, daemon *exec.Cmd) {
	guardian := guardianOf(t, daemon, 0)
	check(daemon.Process.Signal(syscall.SIGSTOP))
	must(syscall.Wait4(daemon.Process.Pid, nil, syscall.WUNTRACED, nil))
	check(syscall.Kill(guardian, syscall.SIGKILL))
	check(daemon.Process.Kill())
	_ = daemon.Wait()
}

func TestTheGuardianRemovesTrackedFolders(t *testing.T) {
	t.Parallel()
	dataDir, folder := t.TempDir(), stage(t.TempDir(), "run")
	daemon, said := startActor(t, "data "+dataDir, "track "+folder, "say tracked", "hang")
	said.line()
	guardian := guardianOf(t, daemon, 0)
	require.NoError(t, daemon.Process.Kill())
	awaitGone(t, guardian)
	assert.NoDirExists(t, filepath.Dir(folder))
	assert.Empty(t, must(os.ReadDir(dataDir)))
}

func TestAGuardianThatDiesIsReplaced(t *testing.T) {
	t.Parallel()
	daemon, said := startDaemon(t, "await,pid,run detach pid|hang,hang")
	job, helper, guardian := said.pid(), said.pid(), guardianOf(t, daemon, 0)
	for range 2 {
		require.NoError(t, syscall.Kill(guardian, syscall.SIGKILL))
		guardian = guardianOf(t, daemon, guardian)
	}
	assert.True(t, exists(job))
	require.NoError(t, daemon.Process.Kill())
	awaitGone(t, job, helper, guardian)
}

// A terminal signals the foreground group of its own session.
func TestATerminalReachesNeitherGuardianNorJobs(t *testing.T) {
	t.Parallel()
	daemon, said := startDaemon(t, "pid,hang")
	for _, pid := range []int{said.pid(), guardianOf(t, daemon, 0)} {
		assert.Equal(t, pid, must(unix.Getsid(pid)))
	}
}

func TestInitKeepsTheMarkOfAJobThatCallsIt(t *testing.T) {
	t.Parallel()
	job := start(t, "env JOB_MARK")
	assert.NotContains(t, []string{"", os.Getenv("JOB_MARK")}, job.line())
}

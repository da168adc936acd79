package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a run of the jobgate program. It is killed when the test ends, and
// its output is shown if the test failed. After it has ended, it can be launched again.
type Process struct {
	// Dir is its working folder, and Env holds its own variables. Set them before Launch.
	Dir string
	Env []string
	// Program, if set, runs in place of the built jobgate.
	Program string

	t       testing.TB
	args    []string
	logFile string
	command *exec.Cmd
	exited  chan struct{}
}

// NewProcess prepares jobgate with arguments, in an empty folder. It inherits no
// JOBGATE_ variable, and finds itself in PATH, as its jobs do.
func NewProcess(t testing.TB, args ...string) *Process {
	t.Helper()
	NeedShellTools(t)
	return &Process{Dir: t.TempDir(), t: t, args: args}
}

// Launch starts the process and waits for nothing.
func (p *Process) Launch() *Process {
	p.t.Helper()
	binary := p.Program
	if binary == "" {
		binary = Binary(p.t)
	}
	// A file, because a pipe would tie the wait to all that inherit it.
	log, err := os.Create(filepath.Join(p.t.TempDir(), "log"))
	require.NoError(p.t, err)
	defer log.Close()

	command, exited := exec.Command(binary, p.args...), make(chan struct{})
	command.Dir, command.Stdout, command.Stderr = p.Dir, log, log
	command.Env = slices.Concat(
		slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "JOBGATE_") }),
		[]string{"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"},
		p.Env)
	require.NoError(p.t, command.Start())
	go func() {
		defer close(exited)
		_ = command.Wait()
	}()
	p.command, p.exited, p.logFile = command, exited, log.Name()

	p.t.Cleanup(func() {
		_ = command.Process.Kill()
		<-exited
		output, _ := os.ReadFile(log.Name())
		if strings.Contains(string(output), "WARNING: DATA RACE") {
			p.t.Error("jobgate has a data race")
		}
		if p.t.Failed() {
			p.t.Logf("jobgate %s (process %d) wrote:\n%s", strings.Join(p.args, " "), command.Process.Pid, output)
		}
	})
	return p
}

// WriteFile puts a file in Dir, and returns its path.
func (p *Process) WriteFile(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns what the latest launch has written to stdout and stderr so far.
func (p *Process) Log() string {
	output, err := os.ReadFile(p.logFile)
	require.NoError(p.t, err)
	return string(output)
}

// AwaitLog waits until the process has written a text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	p.await("wrote "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// await gives up as soon as the process has ended.
func (p *Process) await(what string, happened func() bool) {
	p.t.Helper()
	var met bool
	Until(p.t, "jobgate "+what, func() bool {
		ended := !p.Running()
		met = happened()
		return met || ended
	})
	require.True(p.t, met, "jobgate ended before it %s", what)
}

// Signal sends a signal and waits for nothing.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// TrySignal is Signal for a process that may have ended.
func (p *Process) TrySignal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Running reports whether the process has been launched and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.command != nil
	}
}

// Wait returns the exit code, which is -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * Timeout):
		require.FailNow(p.t, "jobgate did not end")
	}
	return p.command.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and expects a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	require.Zero(p.t, p.Wait(), "the exit code")
}

// Kill ends the process at once, as a crash would.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(os.Kill)
	p.Wait()
}

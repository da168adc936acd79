//go:build unix

package job_test

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/job"
)

func TestUnderWine(t *testing.T) {
	t.Parallel()
	testbed.StartWine(t).RunTests(t, ".")
}

func TestSIGTERMAloneCountsAsAShutdown(t *testing.T) {
	t.Parallel()
	r := start(t, be(t, "wait"), "")
	r.awaitReport()
	r.Terminate()
	assert.Equal(t, result{Stderr: "the job was asked to stop: shutdown", Code: 1}, r.result())
}

func TestSendLeavesTheChannelAndStdinToTheScript(t *testing.T) {
	t.Parallel()
	script := `"$@"; "$@"; read facts <&3; echo "$facts"; cat; echo '{}' >&3; read stop <&3; echo "$stop"`
	r := start(t, append([]string{testbed.Program(t, "sh"), "-c", script, "sh"}, be(t, "send")...), "input\n")
	for range 3 {
		r.awaitReport()
	}
	r.tell("later")
	assert.Equal(t, result{Stdout: facts + "\ninput\nlater"}, r.result())
}

func TestChildrenDoNotInheritDescriptor3(t *testing.T) {
	t.Parallel()
	withoutName := []string{testbed.Program(t, "env"), "-u", job.EnvChannel}
	outcome := start(t, append(withoutName, be(t, "parent")...), "").result()
	assert.Empty(t, outcome.Reports)
	assert.Contains(t, outcome.Stdout, "must pass on JOB_CHANNEL or descriptor 3")
}

func TestProgramsWorkUnderLaunchersThatCloseDescriptor3(t *testing.T) {
	t.Parallel()
	testbed.EachLauncher(t, func(t *testing.T, launch func(command ...string) []string) {
		r := start(t, launch(testbed.Binary(t), "report", "--note", "it's here"), "")
		assert.Equal(t, result{Reports: `{"note":"it's here"}`}, r.result())

		assert.Equal(t, result{Reports: `{"metadata":"INPUT"}`}, start(t, launch(be(t, "upper")...), "input").result())

		r = start(t, launch(be(t, "wait")...), "")
		r.awaitReport()
		r.tell(`{"stop":"abort"}`)
		assert.Contains(t, r.result().Stderr, "the job was asked to stop: abort")
	})
}

func TestAJobCanReportAsAnotherUser(t *testing.T) {
	t.Parallel()
	testbed.NeedRoot(t)
	const program = `import os, socket
channel = socket.socket(socket.AF_UNIX)
channel.connect(os.environ["JOB_CHANNEL"])
channel.makefile().readline()
channel.sendall(b"%d\n" % os.getuid())`
	r := start(t, []string{
		testbed.Program(t, "sudo"), "-n", "-u", "#65534", "--preserve-env=JOB_CHANNEL", testbed.Program(t, "/usr/bin/python3"), "-Ic", program,
	}, "")
	assert.Equal(t, "65534", r.result().Reports)
}

func socketPair(t *testing.T) (ours, theirs *os.File) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	require.NoError(t, err)
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	ours, theirs = os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "theirs")
	t.Cleanup(func() {
		ours.Close()
		theirs.Close()
	})
	return ours, theirs
}

// withDescriptor3 runs a program that is told that channel is its job's.
func withDescriptor3(t *testing.T, program string, channel, descriptor3 *os.File) string {
	variable, err := job.SocketVariable(int(channel.Fd()))
	require.NoError(t, err)
	command := exec.Command(be(t, program)[0], "be", program)
	command.Env, command.ExtraFiles = []string{variable}, []*os.File{descriptor3}
	output, err := command.CombinedOutput()
	require.Error(t, err)
	return string(output)
}

func TestAnotherDescriptor3IsNotWrittenTo(t *testing.T) {
	t.Parallel()
	_, channel := socketPair(t)
	peer, unrelated := socketPair(t)
	assert.Contains(t, withDescriptor3(t, "send", channel, unrelated), "must pass on JOB_CHANNEL or descriptor 3")
	unrelated.Close()
	written, err := io.ReadAll(peer)
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestAPrestartedProgramRunsNoJobWhenItsWorkerDies(t *testing.T) {
	t.Parallel()
	worker, channel := socketPair(t)
	worker.Close()
	assert.Regexp(t, "^cannot get the job: the worker has closed", withDescriptor3(t, "facts", channel, channel))
}

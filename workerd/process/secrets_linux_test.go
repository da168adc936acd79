package process_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func init() {
	// inspect-siblings prints what a job can read of its parent and the guardian.
	steps["inspect-siblings"] = func(string) {
		for _, pid := range append([]int{os.Getppid()}, guardiansOf(os.Getppid())...) {
			for _, name := range []string{"environ", "cmdline"} {
				text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
				fmt.Printf("%q\n", text)
			}
		}
		_, err := os.Open(fmt.Sprintf("/proc/%d/mem", os.Getppid()))
		fmt.Println("memory is closed:", os.IsPermission(err))
	}
	steps["relay"] = func(script string) {
		spec := acting(split(script)...)
		spec.Env = []string{"PATH=" + os.Getenv("PATH")}
		must(io.Copy(os.Stdout, must(ownSupervisor().Start(spec)).Stdout))
		check(ownSupervisor().Close())
	}
	steps["temp-job"] = func(string) {
		job := must(ownSupervisor().Start(acting("litter")))
		temp := strings.TrimSpace(string(must(io.ReadAll(job.Stdout))))
		job.Close()
		fmt.Println(filepath.Base(temp), leftIn(temp))
		check(ownSupervisor().Close())
	}
}

func guardiansOf(daemon int) (pids []int) {
	for pid, arguments := range childrenOf(daemon) {
		if strings.HasPrefix(arguments, "job-guardian") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// unprivileged runs an actor under an account that is not root.
func unprivileged(t *testing.T, script ...string) *exec.Cmd {
	command := exec.Command(self, acting(script...).Command[1:]...)
	if os.Geteuid() == 0 {
		folder := must(os.MkdirTemp("/tmp", "actor")) //nolint:usetesting // t.TempDir is closed to others
		t.Cleanup(func() { os.RemoveAll(folder) })
		command.Path, command.Dir = filepath.Join(folder, "actor"), folder
		require.NoError(t, os.Chmod(folder, 0o755))
		syscall.ForkLock.RLock() // a child that holds the copy open would make it busy
		defer syscall.ForkLock.RUnlock()
		require.NoError(t, os.WriteFile(command.Path, must(os.ReadFile(self)), 0o755))
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	return command
}

func TestAJobCannotReadTheDaemonsSecrets(t *testing.T) {
	t.Parallel()
	needTools(t, "ps")
	script := []string{"env PASSWORD", "relay inspect-siblings"}
	for name, daemon := range map[string]*exec.Cmd{
		"as the test's account": exec.Command(self, acting(script...).Command[1:]...),
		"unprivileged":          unprivileged(t, script...),
	} {
		daemon.Env = []string{"FIRST=s3cret", "PATH=" + os.Getenv("PATH"), "PASSWORD=s3cret"}
		output, err := daemon.CombinedOutput()
		require.NoError(t, err, "%s", output)
		own, seen, _ := strings.Cut(string(output), "\n")
		assert.Equal(t, "s3cret", own, name)
		assert.Contains(t, seen, "job-guardian", name)
		assert.NotContains(t, seen, "s3cret", name)
		if name == "unprivileged" {
			assert.Contains(t, seen, "memory is closed: true")
		}
	}
}

func TestReadOnlyTempFilesGoWithoutRootsHelp(t *testing.T) {
	t.Parallel()
	output, err := unprivileged(t, "temp-job").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "tmp []\n", string(output))
}

package mounttest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const insideVariable = "JOBGATE_TEST_HAS_OWN_MOUNTS"

// Isolate runs a top-level test again, in a process with a mount namespace of its
// own. It returns true in that process, and the test is to return at once otherwise.
func Isolate(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	again.Env = append(os.Environ(), insideVariable+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output, err := again.CombinedOutput()
	if again.Process == nil {
		t.Skipf("this account cannot have a mount namespace: %v", err)
	}
	require.NoError(t, err, "%s", output)
	if strings.Contains(string(output), "--- SKIP: "+t.Name()) {
		t.Skipf("%s", output)
	}
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

// Mount puts a new tmpfs of some size, such as 1m, on a folder.
func Mount(t *testing.T, dir, size string) {
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

// Unmount takes a mount away, even if it is in use.
func Unmount(t *testing.T, dir string) { require.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) }

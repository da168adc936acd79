// Package testbed gives tests the real parts that they run against: outside
// programs, Redis servers and the built binary.
package testbed

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// slowPrograms take seconds of CPU time to start or to do anything.
var slowPrograms = strings.Fields(`wine x86_64-w64-mingw32-gcc chromium tsc npm pwsh dotnet mono mcs java javac
	tesseract ocrmypdf ffmpeg buildah docker-compose etcd kube-apiserver promtool dpkg-deb`)

// Slow skips a test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// NeedRoot skips a test unless it runs as root.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("this test must run as root")
	}
}

// NeedShellTools is Program for the everyday tools that the tests' jobs call.
func NeedShellTools(t testing.TB) {
	t.Helper()
	if runtime.GOOS == "windows" {
		return
	}
	for name := range strings.FieldsSeq("sh awk base64 cat cp df dirname false find grep gzip head mkdir mv sed sleep touch true wc") {
		Program(t, name)
	}
}

// Program returns the path of an outside program. Without it the test is
// skipped, or fails under CI=true. Under -short, a slow program skips the test too.
func Program(t testing.TB, name string) string {
	t.Helper()
	if slices.Contains(slowPrograms, name) {
		Slow(t)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing ends a test that needs something this machine lacks.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and CI must run every test", what)
	}
	t.Skipf("%s is not installed", what)
}

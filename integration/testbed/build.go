package testbed

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var builds sync.Map // of func() (string, error), by package

var root = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	dir := filepath.Dir(strings.TrimSpace(string(module)))
	// The go command caches a test's result until a folder that the test has listed
	// changes. It knows nothing of the sources that the test builds.
	return dir, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name != dir && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
})

// Source returns the absolute path of a file of the repository, such as "examples/config.yaml".
func Source(t testing.TB, name string) string {
	t.Helper()
	dir, err := root()
	require.NoError(t, err)
	return filepath.Join(dir, name)
}

// Binary returns the path of the jobgate program.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, "cmd/jobgate")
}

// Build compiles a main package of the repository, such as "examples/ocr", once
// per test run. It has the race detector if the tests do.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	source := Source(t, pkg)
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return compile(source) }))
	program, err := build.(func() (string, error))()
	require.NoError(t, err)
	return program
}

func compile(source string) (string, error) {
	tests, err := os.Executable()
	if err != nil {
		return "", err
	}
	// Beside the test binary, in a folder that the go command removes.
	program := filepath.Join(tests+".programs", filepath.Base(source))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	return program, GoBuild(program, source, nil, "build", fmt.Sprint("-race=", hasRaceDetector()), "-ldflags=-s -w")
}

// GoBuild runs "go build" or "go test -c", with flags, on the package in the folder source.
func GoBuild(program, source string, env []string, arguments ...string) error {
	cache, err := cacheDir()
	if err != nil {
		return err
	}
	// The go command caches no program, but links none that it finds up to date in its place.
	previous := filepath.Join(cache, fmt.Sprintf("go-%.10x", sha256.Sum256(fmt.Append(nil, source, env, arguments))))
	_ = os.MkdirAll(filepath.Dir(program), 0o755)
	_ = os.Link(previous, program)

	command := exec.Command("go", append(arguments, "-o", program)...)
	command.Dir, command.Env = source, append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s in %s: %w\n%s", command, source, err, output)
	}
	_ = os.Remove(previous)
	_ = os.Link(program, previous)
	return nil
}

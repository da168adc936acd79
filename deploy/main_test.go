//go:build linux

// Package deploy tests the images, packages and manifests with the tools that their users have.
package deploy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// version is that of the static build.
const version = "v1.2.3-rc.1"

// staticBuilds leave out -trimpath, so that they share their compiled packages with `make vet`.
var staticBuilds = sync.OnceValue(func() (err error) {
	for _, source := range []string{"../cmd/jobgate", "../examples/ocr-job"} {
		err = errors.Join(err, testbed.GoBuild(staticPath(filepath.Base(source)), source, []string{"CGO_ENABLED=0"},
			"build", "-race=false", "-ldflags", "-s -w -X main.version="+version))
	}
	return err
})

func staticPath(name string) string {
	path, _ := filepath.Abs(os.Args[0] + ".static/" + name)
	return path
}

// static returns the path of "jobgate" or "ocr-job", built without cgo as in a release.
func static(t *testing.T, name string) string {
	t.Helper()
	testbed.NeedShellTools(t)
	testbed.Source(t, "") // so that a change of the sources ends the caching of results
	require.NoError(t, staticBuilds())
	return staticPath(name)
}

// shell runs programs in a folder, with variables of its own and none of the user's JOBGATE_ ones.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) shell { return shell{t, t.TempDir(), env} }

func (s shell) with(env ...string) shell { return shell{s.t, s.dir, slices.Concat(s.env, env)} }

func (s shell) command(words ...string) *exec.Cmd {
	s.t.Helper()
	command := exec.Command(testbed.Program(s.t, words[0]), words[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "JOBGATE_") })
	command.Dir, command.Env = s.dir, slices.Concat(inherited, s.env)
	return command
}

// run expects success, and returns stdout.
func (s shell) run(words ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	command := s.command(words...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(s.t, err, "%s\n%s%s", command, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// fail expects a failure, and returns all output.
func (s shell) fail(words ...string) string {
	s.t.Helper()
	output, err := s.command(words...).CombinedOutput()
	require.Error(s.t, err, "%s", output)
	return string(output)
}

// start runs a server until the test ends, and shows its output if the test failed.
func (s shell) start(words ...string) *exec.Cmd {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	require.NoError(s.t, err)
	defer log.Close()
	command := s.command(words...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(s.t, command.Start())
	s.t.Cleanup(func() {
		if command.ProcessState == nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			_ = command.Wait()
		}
		if s.t.Failed() {
			s.t.Logf("%s wrote:\n%s", command, read(s.t, log.Name()))
		}
	})
	return command
}

// write returns the file's full path.
func (s shell) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func get(t *testing.T, url, token string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", url, body)
	return string(body)
}

func awaitReady(t *testing.T, addr string) {
	t.Helper()
	testbed.Until(t, addr+" is ready", func() bool { return testbed.Ready("http://" + addr) })
}

func onlyAtFullSize(t *testing.T) {
	t.Helper()
	if testbed.Size(true, false) {
		t.Skip("it compiles everything anew; set FULL_SIZE=1")
	}
}

// addJob is the arguments that run a job to its end, and print its metadata.
func addJob(jobType, metadata string) []string {
	return []string{"jobs", "add", jobType, metadata, "--wait", "--timeout", (4 * testbed.Timeout).String()}
}

// assertWorksAlone runs an installed jobgate in an empty folder, with no config file.
func assertWorksAlone(t *testing.T, jobgate string) {
	t.Helper()
	addr := testbed.FreeAddr(t)
	user := newShell(t, "JOBGATE_GATEWAY_LISTEN="+addr)
	assert.Regexp(t, `100% +Completed +wrote \w+-small.png`, user.run(jobgate, "demo"))

	server := user.start(jobgate, "serve")
	awaitReady(t, addr)
	id := user.run(jobgate, "jobs", "add", "Echo", "hello")
	assert.Equal(t, "hello", user.run(jobgate, "jobs", "show", id, "--metadata"))
	assert.Contains(t, get(t, "http://"+addr+"/JobService.svc?singleWsdl", ""), "AddJob")
	assert.Contains(t, get(t, "http://"+addr+"/static/main.js", user.run("cat", "data/admin-token")), "import")
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	require.NoError(t, server.Wait())
}

package integration

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/files/mounttest"
	"github.com/jobgate/jobgate/wsdl"
)

// Each job prints 200 KB that hardly compresses.
const loudJobs = `workerd: {handlers: [{type: Loud, command: [sh, -c, "head -c 150000 /dev/urandom | base64"]}]}`

func TestEmbeddedStoreShortOfMemoryRefusesJobsAndLetsThemBeDeleted(t *testing.T) {
	t.Parallel()
	node := testbed.NewNode(t, "serve", loudJobs)
	node.Env = append(node.Env, "GOMEMLIMIT=100MiB")
	fillAndDelete(t, node, "what its memory allows")
}

func TestEmbeddedStoreShortOfDiskRefusesJobsAndLetsThemBeDeleted(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	node := testbed.NewNode(t, "serve", loudJobs)
	mounttest.Mount(t, filepath.Join(node.Dir, "data"), "24m")
	fillAndDelete(t, node, "what its disk allows")
}

func fillAndDelete(t *testing.T, node *testbed.Node, cause string) {
	c := newClient(t, node.Start().URL)
	run := func(args ...string) (exitCode int, output string) {
		command := testbed.NewProcess(t, args...)
		command.Dir, command.Env = node.Dir, node.Env
		return command.Launch().Wait(), command.Log()
	}
	readiness := func() string {
		response, err := http.Get(node.URL + "/readyz")
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}
	var err error
	for err == nil {
		_, err = c.soap.Call(t.Context(), "AddJob", wsdl.Record("request", wsdl.String("JobType", "Loud"), wsdl.String("JobMetadata", strings.Repeat("x", 50_000))))
	}
	require.ErrorContains(t, err, cause)
	node.AwaitLog("waiting jobs do not start")

	node.Kill()
	node.Start()
	require.Contains(t, readiness(), "full")
	exitCode, output := run("check")
	require.Equal(t, 1, exitCode, output)
	require.Contains(t, output, "It is full")

	exitCode, output = run("jobs", "delete", "--all", "--yes")
	require.Zero(t, exitCode, output)
	require.Equal(t, "ok\n", readiness())
	testbed.Until(t, "jobs are accepted again", func() bool {
		_, err := c.soap.Call(t.Context(), "AddJob", wsdl.Record("request"))
		return err == nil
	})
	c.awaitStatus(c.add("Loud", ""), tasks.Completed)
}

//go:build unix

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

const workerServiceConfig = `
gateway: {worker_service: {users: [{name: worker, password: s3cret}]}}
workers: [{name: "*", job_types: [{name: Count, max_number_of_jobs: 2}]}]
`

// countingDaemon logs each job in a folder, and holds it until the file "go" is there.
func countingDaemon(name, gatewayURL, folder string) string {
	return fmt.Sprintf(`
workerd:
  name: %s
  gateway_url: '%s'
  handlers:
    - {type: Count, dir: '%s', command: [sh, -c, 'echo $JOB_ID >> ran; until [ -e go ]; do sleep 0.02; done']}
`, name, gatewayURL, folder)
}

func TestThreeKindsOfWorkerDrainOneQueue(t *testing.T) {
	t.Parallel()
	host := wcf.Start(t, testbed.Program(t, "pwsh"), readFile(t, "testdata/Worker.cs"))
	store, folder := startRedis(t), t.TempDir()
	gateway := testbed.StartNode(t, "gateway", store+workerServiceConfig)
	jobs := newClient(t, gateway.URL)
	var ids []string
	for range 150 {
		ids = append(ids, jobs.add("Count", "counted"))
	}
	testbed.StartNode(t, "workerd", store+countingDaemon("Redis", "", folder))
	testbed.StartNode(t, "workerd", countingDaemon("Soap", "http://worker:s3cret@"+gateway.Addr, folder))
	ranByDaemons := func() []string {
		ran, _ := os.ReadFile(filepath.Join(folder, "ran"))
		return strings.Fields(string(ran))
	}
	testbed.Until(t, "both daemons hold jobs", func() bool { return len(ranByDaemons()) == 4 })
	ranByWCF := strings.Fields(host.Run(t, "Worker.Drain", gateway.URL+"/WorkerService.svc", filepath.Join(folder, "go")))

	workers := map[string]bool{}
	for _, id := range ids {
		job := jobs.awaitStatus(id, tasks.Completed)
		workers[job.Worker] = true
		assert.Equal(t, 1, job.Attempts)
		assert.Equal(t, job.Worker == "Wcf", job.Metadata == "counted by WCF")
	}
	assert.Equal(t, map[string]bool{"Redis": true, "Soap": true, "Wcf": true}, workers)
	assert.ElementsMatch(t, ids, append(ranByDaemons(), ranByWCF...))
}

func TestADaemonThatCannotUseItsGatewaySaysWhy(t *testing.T) {
	t.Parallel()
	closed := testbed.StartNode(t, "serve", "")
	guarded := testbed.StartNode(t, "serve", workerServiceConfig)
	for _, c := range []struct{ role, url, cause string }{
		{"workerd", "http://" + testbed.FreeAddr(t), "no gateway to reach"},
		{"workerd", closed.URL, "gateway.worker_service"},
		{"workerd", "http://worker:wr0ng@" + guarded.Addr, "401"},
		{"serve", guarded.URL, "unset workerd.gateway_url"},
	} {
		daemon := testbed.NewNode(t, c.role, countingDaemon("Soap", c.url, t.TempDir())).Launch()
		assertRefusal(t, daemon, c.cause)
		require.NotContains(t, daemon.Log(), "wr0ng")
	}
}

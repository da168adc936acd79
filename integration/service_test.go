//go:build unix

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

const serviceConfig = `gateway: {listen: '%s'}
workerd:
  cancel_grace: 0
  drain: %s
  handlers:
    - {type: Report, command: [.\report.cmd]}
    - {type: Hold, command: [.\hold.cmd]}
`

const reportBatch = `@echo off
"%~dp0jobgate.exe" report --percent 50 --note "a \"quoted\" <note> & more, in attempt %JOB_ATTEMPT%"
if %JOB_ATTEMPT%==1 exit 3
"%~dp0jobgate.exe" report --metadata-file -
`

// holdBatch runs until there is a file with the name of its id. Wine's ping only sleeps.
const holdBatch = `@echo off
"%~dp0jobgate.exe" report --note holding
:again
if exist %JOB_ID% exit 0
ping -n 2 127.0.0.1 >nul
goto again
`

// TestWindowsBuild tells one story, because a Windows machine takes seconds to make.
func TestWindowsBuild(t *testing.T) {
	t.Parallel()
	w := startWindows(t)
	addr := testbed.FreeAddr(t)
	s := installedService{w, "jobgate-serve", addr, newClient(t, "http://"+addr)}
	w.write("report.cmd", reportBatch)
	w.write("hold.cmd", holdBatch)

	s.install()
	s.runBatchJob()
	s.pauseAndContinue()
	s.stopWithAJobRunning()
	s.startWithWindows()
	s.drain()
	s.failToStart()
	s.uninstall()
	runOtherRolesAsServices(w)

	w.RunTests(t, testbed.Source(t, "cmd/jobgate/internal/service"))

	output, err := w.jobgate("demo")
	assert.Contains(t, output, "5 pictures came back")
	if err != nil {
		// Wine 8 lacks the call with which os.RemoveAll deletes.
		assert.Regexp(t, `\njobgate: unlinkat .*: Invalid function\.\s*$`, output)
	}
}

type installedService struct {
	*windows
	name, addr string
	jobs       client
}

func (s installedService) configure(drain string) string {
	return s.write("config.yaml", fmt.Sprintf(serviceConfig, s.addr, drain))
}

func (s installedService) start() {
	s.control("start", s.name)
	s.awaitState(s.name, running)
}

func (s installedService) addHeld() (id string) {
	id = s.jobs.add("Hold", "")
	s.jobs.await(id, "holds", func(job jobState) bool { return job.Note == "holding" })
	return id
}

// finishHeld expects that no stop has cost the job an attempt.
func (s installedService) finishHeld(id string) {
	s.write(id, "")
	job := s.jobs.awaitStatus(id, tasks.Completed)
	assert.Equal(s.t, []any{1, ""}, []any{job.Attempts, job.Error})
}

func (w *windows) assertRefusal(cause string, arguments ...string) {
	w.t.Helper()
	_, err := w.jobgate(arguments...)
	assert.ErrorContains(w.t, err, cause)
}

func (s installedService) install() {
	s.assertRefusal("a service needs a configuration file", "service", "install", "serve")
	s.configure("soon")
	s.assertRefusal(`workerd.drain is "soon"`, "service", "install", "serve")
	config := s.configure("0")
	s.assertRefusal("name one role", "service", "install", "worker")
	s.assertRefusal("must be started by a jobgate worker", "report", "--percent", "1")

	_, err := s.jobgate("service", "install", "serve", "--config", "config.yaml")
	require.NoError(s.t, err)

	registered, err := s.Command("reg", "query", `HKLM\System\CurrentControlSet\Services\`+s.name).Output()
	require.NoError(s.t, err)
	assert.Contains(s.t, string(registered), `--config "`+s.Path(config)+`"`)
	assert.Contains(s.t, string(registered), `NT SERVICE\jobgate-serve`)
	s.assertRefusal("there is a service jobgate-serve already", "service", "install", "serve")
	s.start()
	s.awaitEvent("trace", "jobgate is ready")
}

func (s installedService) runBatchJob() {
	job := s.jobs.awaitStatus(s.jobs.add("Report", awkward), tasks.Completed)

	assert.Equal(s.t, []any{awkward, `a "quoted" <note> & more, in attempt 2`, 3}, []any{job.Metadata, job.Note, job.ErrorID})
	s.awaitEvent("warn", "run failed")
}

func (s installedService) pauseAndContinue() {
	held := s.addHeld()
	s.control("pause", s.name)
	s.awaitState(s.name, paused)
	waiting := s.jobs.add("Report", "later")
	s.finishHeld(held)
	assert.Equal(s.t, jobState{Status: tasks.New, Type: "Report", Metadata: "later"}, s.jobs.get(waiting))

	s.control("continue", s.name)
	s.awaitState(s.name, running)
	s.jobs.awaitStatus(waiting, tasks.Completed)
}

func (s installedService) stopWithAJobRunning() {
	id := s.addHeld()
	s.control("stop", s.name)
	assert.Zero(s.t, s.awaitState(s.name, stopped).ServiceSpecificExitCode)
	s.awaitEvent("trace", "outcome=returned")
	s.start()
	s.finishHeld(id)
}

func (s installedService) startWithWindows() {
	s.configure("1h")
	s.reboot()
	s.awaitState(s.name, running)
}

func (s installedService) drain() {
	id := s.addHeld()
	s.control("stop", s.name)
	first := s.awaitState(s.name, stopPending)
	assert.Positive(s.t, first.WaitHint)
	testbed.Until(s.t, "the checkpoint has risen", func() bool { return s.control("query", s.name).CheckPoint > first.CheckPoint })
	assert.Equal(s.t, tasks.Started, s.jobs.get(id).Status)

	s.write(id, "")
	s.awaitState(s.name, stopped)
}

func (s installedService) failToStart() {
	s.configure("soon")
	_, _ = s.tryControl("start", s.name) // it may fail before the request returns
	s.awaitEvent("err", "workerd.drain is")
	assert.Equal(s.t, 1, s.awaitState(s.name, stopped).ServiceSpecificExitCode)
}

func (s installedService) uninstall() {
	s.configure("0")
	s.start()
	s.assertRefusal("which is not jobgate's serve", "service", "uninstall", "serve", "--name", "Spooler")

	_, err := s.jobgate("service", "uninstall", "serve")
	require.NoError(s.t, err)

	assert.False(s.t, testbed.Ready("http://"+s.addr))
	s.assertRefusal("there is no service jobgate-serve", "service", "uninstall", "serve")
	_, err = os.Stat(filepath.Join(filepath.Dir(s.exe), "data", "store"))
	require.NoError(s.t, err, "the jobs are kept")
}

func runOtherRolesAsServices(w *windows) {
	addr := testbed.FreeAddr(w.t)
	w.write("fleet.yaml", startRedis(w.t)+fmt.Sprintf(serviceConfig, addr, "0"))
	for _, role := range []string{"gateway", "workerd"} {
		_, err := w.jobgate("service", "install", role, "--config", "fleet.yaml", "--name", "My "+role)
		require.NoError(w.t, err)
		installedService{windows: w, name: "My " + role}.start()
	}
	_, err := w.tryControl("pause", "My gateway")
	require.Error(w.t, err, "a gateway has nothing to pause")
	jobs := newClient(w.t, "http://"+addr)
	jobs.awaitStatus(jobs.add("Report", "apart"), tasks.Completed)
}

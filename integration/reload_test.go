//go:build unix

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

// reload saves a config.yaml, sends SIGHUP, and waits for one more line with some text in the log.
func (h holder) reload(config, logged string) {
	h.t.Helper()
	before := strings.Count(h.Log(), logged)
	h.WriteFile("config.yaml", config)
	h.Signal(syscall.SIGHUP)
	testbed.Until(h.t, "the log says "+logged, func() bool { return strings.Count(h.Log(), logged) > before })
}

const reloaded = "the handlers, paths and folders are reloaded"

func TestRunningJobsFinishOnTheirOldHandler(t *testing.T) {
	t.Parallel()
	const edited = "workerd: {handlers: [{type: Hold, command: [echo, new], result: stdout}, {type: More, command: [cat]}]}"
	server := startHolder(t, "serve", "workerd: {"+holdHandler+"}")
	jobs := newClient(t, server.URL)
	old, next := jobs.add("Hold", "a"), jobs.add("Hold", "b")
	server.awaitJob("a")

	server.reload(edited, reloaded)
	jobs.awaitStatus(jobs.add("More", ""), tasks.Completed)
	unserved := jobs.add("Echo", "")
	assert.Equal(t, tasks.New, jobs.get(next).Status, "the running job keeps its slot")
	server.release("a")
	first := jobs.awaitStatus(old, tasks.Completed)
	assert.Equal(t, []any{realPath(t, server.Dir), 1}, []any{first.Metadata, first.Attempts})
	assert.Equal(t, "new", strings.TrimSpace(jobs.awaitStatus(next, tasks.Completed).Metadata))

	server.reload("workerd: {handlers: [{type: Hold}]}", "keeping the last good settings")
	assert.Equal(t, "new", strings.TrimSpace(jobs.awaitStatus(jobs.add("Hold", ""), tasks.Completed).Metadata))
	assert.Equal(t, tasks.New, jobs.get(unserved).Status)

	server.reload("limits: {batch: 5}\n"+edited, "keys=limits.batch")
	// This edit gets no signal.
	server.WriteFile("config.yaml", "workerd: {"+holdHandler+"}")
	jobs.awaitStatus(unserved, tasks.Completed)
}

func TestPrestartedProcessesOfAnEditedHandlerGetNoJob(t *testing.T) {
	t.Parallel()
	config := func(word string) string {
		return "workerd: {handlers: [{type: T, prestart: true, result: stdout, command: [sh, -c, 'echo $$ >" + word + ".pid; cat; printf " + word + "']}]}"
	}
	server := startHolder(t, "serve", config("old"))
	waiting := server.awaitJob("old")
	server.reload(config("new"), reloaded)
	awaitDeath(t, waiting)
	jobs := newClient(t, server.URL)
	assert.Equal(t, "new", jobs.awaitStatus(jobs.add("T", ""), tasks.Completed).Metadata)
}

func TestPathsFoldersAndSchedulesReload(t *testing.T) {
	t.Parallel()
	const handlers = "handlers: [{type: Read, fields: [{name: f, kind: input}], command: [cat, '{{f}}'], result: stdout}, {type: Mark, command: [touch, marked]}]"
	server := startHolder(t, "serve", "workerd: {paths: [{to: .}], "+handlers+"}")
	jobs := newClient(t, server.URL)
	server.WriteFile("share/a.txt", "text")
	dropped := server.WriteFile("inbox/b.txt", "more")
	assert.Contains(t, jobs.awaitStatus(jobs.add("Read", `S:\a.txt`), tasks.Failed).Error, "no entry of workerd.paths")

	server.reload("workerd: {paths: [{from: 'S:', to: share}], "+handlers+`}
folders: [{path: inbox, type: Read, input_delay: 0, poll: 20ms}]
schedules: [{name: often, cron: "@every 1s", type: Mark}]`, reloaded)

	assert.Equal(t, "text", jobs.awaitStatus(jobs.add("Read", `S:\a.txt`), tasks.Completed).Metadata)
	for _, path := range []string{"inbox/done/b.txt", "marked"} {
		testbed.Until(t, path+" exists", func() bool {
			_, err := os.Stat(filepath.Join(server.Dir, path))
			return err == nil
		})
	}
	require.NoFileExists(t, dropped)
}

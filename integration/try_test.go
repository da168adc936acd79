//go:build unix

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

const copyHandler = `workerd:
  name: A
  paths: [{from: '\\files\scans', to: scans}]
  handlers:
    - {type: Sh, command: [sh]}
    - type: Copy
      fields: [{name: from, from: /J/From, kind: input}, {name: to, from: /J/To, kind: output}]
      command: [cp, "{{from}}", "{{to}}"]
`

const copyJob = `<J><From>\\files\scans\in\a b.tif</From><To>\\files\scans\out</To></J>`

func TestTryShowsTheCommandTheProgressAndTheResult(t *testing.T) {
	t.Parallel()
	// No store answers here.
	s := newSite(t, "redis: {url: 'redis://"+testbed.FreeAddr(t)+"'}\n"+copyHandler)

	copied := s.run("try", "copy", copyJob)
	require.Zero(t, copied.code, copied.stderr)
	assert.Regexp(t, `cp '.*/scans/in/a b.tif' .*/scans/out/\.jobgate-partial/.*\.tif\n`, copied.stderr)
	assert.Equal(t, readFile(t, s.share+"/in/a b.tif"), readFile(t, s.result(copied.stdout)))

	s.WriteFile("job.sh", "PATH=$PATH:"+filepath.Dir(testbed.Binary(t))+"\necho working; jobgate report --percent 40 --note halfway; sleep 0.5; jobgate report --metadata done")
	reported := s.run("try", "Sh", "--file", "job.sh")
	assert.Regexp(t, `(?s)working\n.*Completed`, reported.stderr)
	assert.Contains(t, reported.stderr, " 40%  halfway")
	assert.Equal(t, "done", strings.TrimSpace(reported.stdout))

	failed := s.piping("echo no paper >&2; exit 3").run("try", "Sh", "-")
	assert.Equal(t, 7, failed.code)
	assert.Contains(t, failed.stderr, "the job failed: no paper (error 3)")
	assert.Contains(t, s.run("try", "Ocr").stderr, "it has Sh, Copy")
}

func TestAShareThatIsAwayCostsNoAttempt(t *testing.T) {
	t.Parallel()
	s := newSite(t, copyHandler)
	away := filepath.Join(s.Dir, "away")
	require.NoError(t, os.Rename(s.share, away))
	assert.Contains(t, s.run("try", "Copy", copyJob).stderr, "scans does not exist")
	// What is left of a mount point.
	require.NoError(t, os.Mkdir(s.share, 0o700))
	s.Start()
	jobs := newClient(t, s.URL)

	id := jobs.add("Copy", copyJob)
	s.AwaitLog("an empty folder with nothing mounted on it")
	testbed.Until(t, "the worker says so", func() bool { return strings.Contains(s.ok("workers", "list"), "nothing mounted") })
	jobs.awaitStatus(jobs.add("Sh", "true"), tasks.Completed)
	assertEmpty(t, s.share)

	require.NoError(t, os.Rename(away+"/in", s.share+"/in"))
	job := jobs.awaitStatus(id, tasks.Completed)
	assert.Equal(t, 1, job.Attempts)
	assert.FileExists(t, s.result(job.Metadata))
}

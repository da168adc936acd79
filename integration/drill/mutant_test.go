//go:build linux

package drill

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

// luaComment leaves out the lines of a legend, which are indented.
var luaComment = regexp.MustCompile(`(?m)^ *--( \S.*)?\n`)

// mutate returns a copy of jobgate in which one embedded script has pairs of old and
// new text. The script's comments make room, so that nothing else in the file moves.
func mutate(t *testing.T, script string, edits ...string) (mutant string) {
	original := *program
	if original == "" {
		original = testbed.Binary(t)
	}
	binary, err := os.ReadFile(original)
	require.NoError(t, err)
	source, err := os.ReadFile(testbed.Source(t, "tasks/"+script))
	require.NoError(t, err)
	edited := luaComment.ReplaceAllString(string(source), "")
	for edit := range slices.Chunk(edits, 2) {
		require.Equal(t, 1, strings.Count(edited, edit[0]), "%s has changed: how often it says %s", script, edit[0])
		edited = strings.Replace(edited, edit[0], edit[1], 1)
	}
	require.LessOrEqual(t, len(edited), len(source))
	require.Equal(t, 1, bytes.Count(binary, source), "how often the binary holds %s", script)
	binary = bytes.Replace(binary, source, []byte(edited+strings.Repeat(" ", len(source)-len(edited))), 1)

	// A process forked meanwhile would hold the file open, and Linux would not run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	mutant = filepath.Join(t.TempDir(), "jobgate")
	require.NoError(t, os.WriteFile(mutant, binary, 0o700))
	return mutant
}

// overtakeWorker freezes a worker that has runs until others have ended those jobs.
var overtakeWorker = fault{name: "freeze a worker until it is overtaken", victims: workers, onNode: func(m *member, _ time.Duration) {
	t := m.fleet.t
	db, err := tasks.Inspect(t.Context(), m.fleet.store.url, tasks.DefaultLimits)
	require.NoError(t, err)
	defer db.Close()
	var held tasks.Page
	await(t, "the worker is frozen with jobs", func() bool {
		m.TrySignal(syscall.SIGCONT)
		time.Sleep(probeEvery)
		m.TrySignal(syscall.SIGSTOP)
		held, err = db.Search(t.Context(), tasks.Filter{Worker: &m.name, Statuses: []tasks.Status{tasks.Started}}, "", mostOnMachine)
		return err == nil && len(held.Jobs) >= 3
	})
	defer m.TrySignal(syscall.SIGCONT)
	for _, j := range held.Jobs {
		await(t, "another worker has taken the job", func() bool {
			now, err := db.Get(t.Context(), j.ID)
			return err != nil || now.Status.Final()
		})
	}
}}

func TestTheChecksFailWithoutFencing(t *testing.T) {
	t.Parallel()
	// Whoever names a job can complete it, as with Asynq's own server.
	mutant := mutate(t, "runs/finish.lua",
		"local run = load_run(args.token)", "local run = load_run(args.token) or "+
			"args.outcome == 'completed' and { token = args.token, id = args.id, queue = entry_queue(redis.call('HGET', IDS, args.id) or '') }",
		"close_run(run)", "if run.lease then close_run(run) end",
		"= job_of(run)", "= load_job(run.queue, run.id)")

	// Clients may reset or delete the very jobs that the frozen worker had, which hides the harm.
	for seed := range uint64(5) {
		d := &drill{seed: seed, setUp: everySecond, program: mutant, jobs: 20, pause: 80 * time.Millisecond, window: 1, slowShare: 0.4}
		d.blows = deal(seed, []fault{overtakeWorker}, 1, 0)
		found := d.run(t).breaches
		if broken := slices.Concat(found[finalStays], found[oneOutcome], found[onlyWithCause]); len(broken) > 0 {
			t.Logf("%d breaches, such as: %s", len(broken), broken[0])
			assert.Empty(t, found[noneMissing], "the mutant is otherwise sound")
			return
		}
	}
	t.Error("the checks passed a jobgate without fencing")
}

package process_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

func init() {
	// litter leaves what a plain removal trips over, and says where.
	steps["litter"] = func(string) {
		inner := filepath.Join(os.TempDir(), "a", "b")
		check(os.MkdirAll(inner, 0o700))
		check(os.WriteFile(filepath.Join(inner, "file"), nil, 0o400))
		check(os.Chmod(inner, 0o500))
		check(os.Chmod(filepath.Dir(inner), 0))
		steps["say"](os.TempDir())
	}
}

// leftIn lists the files of jobs in the workspace that had this temp folder.
func leftIn(temp string) []string {
	return must(filepath.Glob(filepath.Join(temp, "..", "..", "*", "tmp", "*")))
}

func TestEachProcessHasAnEmptyTempFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	supervisor := supervise(t)
	steady := startIn(t, supervisor, acting("env TMPDIR", "hang"))
	seen := []string{steady.line()}
	for range 3 {
		job := startIn(t, supervisor, acting("env TMPDIR", "env TEMP", "env TMP", "hang"))
		temp := job.line()
		assert.Equal(t, []string{temp, temp}, []string{job.line(), job.line()})
		assert.NotContains(t, seen, temp)
		assert.Empty(t, must(os.ReadDir(temp)))
		job.Close()
		assert.NoDirExists(t, temp)
		seen = append(seen, temp)
	}
	require.NoError(t, supervisor.Close())
	assert.NoDirExists(t, filepath.Join(seen[0], "..", ".."))
}

func TestTheTempFolderIsEmptiedHoweverTheJobEnds(t *testing.T) {
	t.Parallel()
	supervisor := supervise(t)
	for _, ending := range []string{"exit 0", "crash", "hang"} {
		job := startIn(t, supervisor, acting("litter", "await", ending))
		temp := job.line()
		require.Len(t, leftIn(temp), 1)
		if job.proceed(); ending != "hang" {
			job.exit()
		}
		job.Close()
		assert.Empty(t, leftIn(temp), ending)
	}
}

func TestTheNextDaemonRemovesADeadOnesTempFolders(t *testing.T) {
	t.Parallel()
	daemon, said := startDaemon(t, "litter")
	workspace := filepath.Join(said.line(), "..", "..")
	killWithGuardian(t, daemon)
	testbed.Until(t, "the workspace is left", func() bool { return supervise(t).Close() == nil && isGone(workspace) })
}

func TestATempFolderThatTheSpecNamesWins(t *testing.T) {
	t.Parallel()
	spec, own := acting("env TMPDIR", "env TEMP", "env TMP"), t.TempDir()
	spec.Env = slices.Concat(spec.Env, []string{"TMPDIR=" + own, "TEMP=another"})
	assert.Equal(t, own+"\nanother\n"+own+"\n", startIn(t, supervise(t), spec).rest())
	assert.DirExists(t, own)
}

package process_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/workerd/process"
)

// stage makes a folder with a file in it, as a run does on a share.
func stage(share, name string) string {
	folder := filepath.Join(share, ".partial", name)
	check(os.MkdirAll(folder, 0o700))
	check(os.WriteFile(filepath.Join(folder, "half.pdf"), nil, 0o400))
	return folder
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}

// trackAndDie has a daemon track a folder. The daemon is killed, and no guardian acts.
func trackAndDie(t *testing.T, dataDir, folder string) {
	t.Helper()
	daemon, said := startActor(t, "data "+dataDir, "track "+folder, "say tracked", "hang")
	said.line()
	killWithGuardian(t, daemon)
}

func superviseIn(t testing.TB, dataDir string) *process.Supervisor {
	supervisor := must(process.NewSupervisor(slog.New(slog.NewTextHandler(t.Output(), nil)), dataDir))
	t.Cleanup(func() { assert.NoError(t, supervisor.Close()) })
	return supervisor
}

func TestTheNextDaemonRemovesOnlyWhatADeadOneTracked(t *testing.T) {
	t.Parallel()
	dataDir, share, otherShare := filepath.Join(t.TempDir(), "absent"), t.TempDir(), t.TempDir()
	dead, live := stage(share, "dead"), stage(otherShare, "live")
	must(superviseIn(t, dataDir).Track(live))
	trackAndDie(t, dataDir, dead)
	require.DirExists(t, dead)

	require.NoError(t, superviseIn(t, dataDir).Close())
	assert.Empty(t, must(os.ReadDir(share)))
	assert.DirExists(t, live)
	assert.Len(t, must(os.ReadDir(dataDir)), 1)
}

func TestATrackedFolderIsRemovedOnceItsShareIsBack(t *testing.T) {
	t.Parallel()
	dataDir, share := t.TempDir(), filepath.Join(t.TempDir(), "share")
	trackAndDie(t, dataDir, filepath.Join(share, ".partial", "run"))
	require.NoError(t, superviseIn(t, dataDir).Close())
	stage(share, "run")
	require.NoError(t, superviseIn(t, dataDir).Close())
	assert.Empty(t, must(os.ReadDir(share)))
}

func TestTrackingNeedsNoDataFolder(t *testing.T) {
	t.Parallel()
	share, supervisor := t.TempDir(), superviseIn(t, filepath.Join(self, "not a folder"))
	tracked, untracked := stage(share, "tracked"), stage(share, "untracked")
	must(supervisor.Track(tracked))
	must(supervisor.Track(untracked))()
	require.NoError(t, supervisor.Close())
	assert.NoDirExists(t, tracked)
	assert.DirExists(t, untracked)
}

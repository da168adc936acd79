package disk

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func openFile(t *testing.T, path string) *File {
	f, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func requireHolds(t *testing.T, f *File, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	require.NoError(t, f.Scan("", func(key, value string) { got[key] = value }))
	require.True(t, maps.Equal(want, got), "the file holds other records than were committed")
}

// wasteful returns a file that is mostly unused, and what it holds.
func wasteful(t *testing.T) (*File, map[string]string) {
	f := openFile(t, filepath.Join(t.TempDir(), "file"))
	var batch, removal Batch
	want := map[string]string{}
	for i := range 3000 {
		key := fmt.Sprint(i%100, "/", i)
		want[key] = strings.Repeat("x", i%1500)
		batch.Put(key, want[key])
	}
	batch.Put("waste", strings.Repeat("x", 20<<20))
	require.NoError(t, f.Commit(&batch))
	more, err := f.Compact()
	require.NoError(t, err)
	require.False(t, more, "a file that is in use needs no compaction")
	removal.Delete("waste")
	require.NoError(t, f.Commit(&removal))
	return f, want
}

func TestCompactionKeepsWhatIsCommittedBetweenItsSteps(t *testing.T) {
	t.Parallel()
	f, want := wasteful(t)
	random, steps := rand.New(rand.NewPCG(1, 2)), 0
	for more := true; more; steps++ {
		var batch Batch
		for range 40 {
			i := random.IntN(4000)
			key := fmt.Sprint(i%100, "/", i)
			if random.IntN(3) == 0 {
				delete(want, key)
				batch.Delete(key)
			} else {
				want[key] = strings.Repeat(fmt.Sprint(steps), random.IntN(1<<random.IntN(16)))
				batch.Put(key, want[key])
			}
		}
		prefix := fmt.Sprint(random.IntN(100), "/")
		maps.DeleteFunc(want, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
		batch.Drop(prefix)
		require.NoError(t, f.Commit(&batch))

		var err error
		more, err = f.Compact()
		require.NoError(t, err)
	}
	require.Greater(t, steps, 5)
	requireHolds(t, f, want)
	require.NoError(t, f.Close())
	info, err := os.Stat(f.path)
	require.NoError(t, err)
	most := 8<<20 + reserveFor(8<<20)
	if runtime.GOOS == "windows" {
		most = mappedSize(most)
	}
	require.LessOrEqual(t, info.Size(), most)
	requireHolds(t, openFile(t, f.path), want)
}

func TestCrashDuringCompactionLosesNothing(t *testing.T) {
	t.Parallel()
	f, want := wasteful(t)
	more, err := f.Compact()
	require.NoError(t, err)
	require.True(t, more)
	left := t.TempDir()
	require.NoError(t, os.CopyFS(left, os.DirFS(filepath.Dir(f.path))))
	require.FileExists(t, filepath.Join(left, "file.new"))

	requireHolds(t, openFile(t, filepath.Join(left, "file")), want)
	require.NoFileExists(t, filepath.Join(left, "file.new"))
}

func TestFailedCompactionLeavesTheFileInUse(t *testing.T) {
	t.Parallel()
	f, want := wasteful(t)
	require.NoError(t, os.MkdirAll(filepath.Join(f.draftPath(), "in the way"), 0o700))
	_, err := f.Compact()
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrBroken)
	requireHolds(t, f, want)
}

func TestSmallChangeDoesNotRewriteALargeNeighbour(t *testing.T) {
	t.Parallel()
	f := openFile(t, filepath.Join(t.TempDir(), "file"))
	written := func(key, value string) int64 {
		var batch Batch
		batch.Put(key, value)
		before := f.db.Stats().TxStats
		require.NoError(t, f.Commit(&batch))
		after := f.db.Stats().TxStats
		return after.GetPageAlloc() - before.GetPageAlloc()
	}
	require.Greater(t, written("job/metadata", strings.Repeat("x", 4<<20)), int64(4<<20))
	require.Less(t, written("job/percent", "10"), int64(256<<10))
	require.Zero(t, written("job/percent", "10"))
}

func TestFileEndsInAReserve(t *testing.T) {
	t.Parallel()
	f, _ := wasteful(t)
	info, err := os.Stat(f.path)
	require.NoError(t, err)
	require.GreaterOrEqual(t, info.Size(), f.space.end+4<<20)
	used, limit := f.Usage()
	require.Less(t, used, int64(8<<20))
	require.Greater(t, limit, info.Size())
}

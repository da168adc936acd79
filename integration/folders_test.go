//go:build unix

package integration

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func TestFoldersExample(t *testing.T) {
	t.Parallel()
	server := testbed.NewNode(t, "serve", "log: {level: debug}\n"+readFile(t, testbed.Source(t, "examples/folders/config.yaml")))
	require.NoError(t, os.Symlink(testbed.Source(t, "examples/folders/pack.sh"), filepath.Join(server.Dir, "pack.sh")))
	server.WriteFile("inbox/2026/R&D $(notes).TXT", "some words")
	server.WriteFile("inbox/photo.jpg", "no text")
	server.Start()

	testbed.Until(t, "the file is archived", func() bool { return len(filesUnder(server.Dir+"/done")) == 1 })
	assert.Equal(t, "some words", readFile(t, server.Dir+"/done/2026/R&D $(notes).TXT"))
	results := filesUnder(server.Dir + "/packed")
	require.Len(t, results, 1)
	id := strings.TrimSuffix(strings.TrimPrefix(results[0], "2026/R&D $(notes).TXT."), ".gz")
	job := newClient(t, server.URL).get(id)
	assert.Equal(t, []any{tasks.Completed, "2026/R&D $(notes).TXT"}, []any{job.Status, job.Metadata})
	packed, err := gzip.NewReader(strings.NewReader(readFile(t, server.Dir+"/packed/"+results[0])))
	require.NoError(t, err)
	unpacked, err := io.ReadAll(packed)
	require.NoError(t, err)
	assert.Equal(t, "some words", string(unpacked))

	assert.Equal(t, 1, strings.Count(server.Log(), `file=photo.jpg why="its extension is not in extensions"`))
	assert.Contains(t, server.Log(), `why="it has not been unchanged for input_delay"`)
}

// filesUnder returns relative paths, hidden ones too.
func filesUnder(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestWorkersKilledAtRandomArchiveEachFileOnceAtSize(t *testing.T) {
	t.Parallel()
	t.Run("by renaming", func(t *testing.T) {
		t.Parallel()
		drillFolder(t, t.TempDir())
	})
	t.Run("on another file system", func(t *testing.T) {
		t.Parallel()
		archive, err := os.MkdirTemp("/dev/shm", "jobgate-test")
		if err != nil {
			t.Skip("this needs a second file system, at /dev/shm")
		}
		t.Cleanup(func() { os.RemoveAll(archive) })
		drillFolder(t, archive)
	})
}

func drillFolder(t *testing.T, archive string) {
	count := testbed.Size(90, 2000)
	redis, share, read := testbed.StartRedis(t), t.TempDir(), filepath.Join(t.TempDir(), "read")
	var names []string
	for i := range count {
		name := fmt.Sprintf("%d/%04d.txt", i%3, i)
		require.NoError(t, os.MkdirAll(filepath.Join(share, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(share, name), []byte(name+"\n"), 0o600))
		names = append(names, name)
	}
	var workers []*testbed.Node
	for i := range 3 {
		worker := testbed.NewNode(t, "workerd", fmt.Sprintf(`
redis: {url: '%s'}
workers: [{name: '*', job_types: [{name: Read, max_number_of_jobs: 2, attempts: 100}]}]
workerd: {name: Worker%d, lease: 1s, handlers: [{type: Read, command: [sh, -c, 'read -r copy; tee "$copy.out" <"$copy" >>%s']}]}
folders: [{path: mount, type: Read, subfolders: true, poll: 100ms, input_delay: 0, archive: '%s'}]
`, redis.URL, i, read, archive))
		require.NoError(t, os.Symlink(share, filepath.Join(worker.Dir, "mount")))
		workers = append(workers, worker.Start())
	}

	// Kills follow progress, so that a slow machine sees as many as a fast one.
	kills, archived := 0, 0
	for ; archived < count*9/10; kills++ {
		goal := min(archived+1+rand.N(30), count*9/10)
		testbed.Until(t, "more files are archived", func() bool { archived = len(filesUnder(archive)) / 2; return archived >= goal })
		time.Sleep(rand.N(20 * time.Millisecond))
		victim := workers[rand.N(len(workers))]
		victim.Kill()
		victim.Start()
	}
	// This one never returns.
	workers[0].Kill()
	store, err := tasks.Open(t.Context(), redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	defer store.Close()
	testbed.Until(t, "no file or claim is left", func() bool {
		claims, _ := filepath.Glob(share + "/.jobgate/*/*")
		return len(claims) == 0 && len(filesUnder(share)) == 1 && len(store.Redis().Keys(t.Context(), "jobgate:files:*").Val()) == 0
	})

	assert.Len(t, filesUnder(archive), 2*count, "each file and its result, once")
	contents := readFile(t, read)
	for _, name := range names {
		require.Equal(t, name+"\n", readFile(t, filepath.Join(archive, name)))
		require.Equal(t, name+"\n", readFile(t, filepath.Join(archive, name+".out")))
		require.Contains(t, contents, name+"\n", "no program has read it")
	}
	assert.EqualValues(t, count, store.Redis().HLen(t.Context(), "jobgate:ids").Val(), "jobs")
	assert.EqualValues(t, count, store.Redis().ZCard(t.Context(), "jobgate:status:Completed:read").Val(), "completed jobs")
	t.Logf("%d files, %d kills, %d runs that read a file", count, kills+1, strings.Count(contents, "\n"))
}

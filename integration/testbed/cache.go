package testbed

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// cacheLifetime is for how long an entry that no test uses is kept.
const cacheLifetime = 3 * 24 * time.Hour

// cacheDir holds what is slow to make, across packages and runs. It may be deleted between runs.
var cacheDir = sync.OnceValues(func() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	dir = filepath.Join(dir, "jobgate-tests")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
})

var filling sync.Map // of *sync.Mutex, by folder

// Cached returns a folder that fill has filled, now or in an earlier run with the
// same inputs. Those must name all that the result depends on. Nobody may change the folder.
func Cached(t testing.TB, name string, inputs []string, fill func(dir string)) string {
	t.Helper()
	cache, err := cacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.10x", name, sha256.Sum256(fmt.Appendf(nil, "%q", inputs))))
	lock, _ := filling.LoadOrStore(dir, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if os.Chtimes(dir, time.Now(), time.Now()) == nil {
		return dir
	}
	draft, err := os.MkdirTemp(cache, "draft")
	require.NoError(t, err)
	defer os.RemoveAll(draft)
	fill(draft)
	if err := os.Rename(draft, dir); err != nil {
		require.DirExists(t, dir, err) // another package was faster
	}
	return dir
}

// Installation describes a program for Cached, in a way that an upgrade changes.
func Installation(t testing.TB, program string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(Program(t, program))
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	return fmt.Sprint(path, info.Size(), info.ModTime().Unix())
}

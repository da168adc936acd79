package embedded_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

func fileSize(t testing.TB, dir string) int64 {
	info, err := os.Stat(dataFile(dir))
	require.NoError(t, err)
	return info.Size()
}

func TestFileShrinksAfterDeletesAndExpiry(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, dir)
	c := connect(t, store.URL())
	for i := range 32 {
		c.do("HSET", i, "large", strings.Repeat("x", 1<<20))
	}
	require.Greater(t, fileSize(t, dir), int64(32<<20))
	for i := 1; i < 32; i++ {
		c.do([][]any{{"DEL", i}, {"PEXPIRE", i, 1}, {"HSET", i, "large", "no more"}}[i%3]...)
	}
	writes := 0
	testbed.Until(t, "the file has shrunk", func() bool {
		writes++
		require.NoError(t, c.addEntry(fmt.Sprint(writes), "meanwhile"))
		return fileSize(t, dir) <= 16<<20
	})
	require.NoError(t, store.Close())

	c = connect(t, open(t, dir).URL())
	require.Len(t, c.wholeEntries(), writes)
	require.EqualValues(t, 1<<20, c.do("HSTRLEN", 0, "large"))
}

func TestConcurrentWritersShareCommits(t *testing.T) {
	t.Parallel()
	const writers, each = 32, 30
	dir := t.TempDir()
	store := open(t, dir)
	c := connect(t, store.URL())
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for range each {
				assert.NoError(t, c.try("INCR", "count"))
			}
		})
	}
	running.Wait()
	require.Equal(t, fmt.Sprint(writers*each), c.do("GET", "count"))
	require.NoError(t, store.Close())
	require.Less(t, commits(t, dir), writers*each)
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Not parallel, because it weighs the heap of the process.
func TestStoredPartOfAStringDoesNotKeepTheRestInMemory(t *testing.T) {
	c := connect(t, open(t, t.TempDir()).URL())
	start := heap()
	for i := range 20 {
		c.do("EVAL", "redis.call('HSET', 'parts', ARGV[1], string.sub(ARGV[2], 1, 10))", 0, i, strings.Repeat("x", 1<<20))
	}
	require.Less(t, heap(), start+10<<20)
}

// Not parallel, because it weighs the heap of the process.
func TestMemoryAndFileStayFlatUnderChurn(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, open(t, dir).URL())
	// Each name is 10 kB, so any kind of key that left its name behind would leave 5 MB.
	churn := func(pass int) {
		c.do("EVAL", `
			for i = 1, 25 do
				local name = ARGV[1] .. i
				redis.call('HSET', 'h' .. name, 'field', name) redis.call('DEL', 'h' .. name)
				redis.call('SADD', 's' .. name, name) redis.call('SREM', 's' .. name, name)
				redis.call('LPUSH', 'l' .. name, name) redis.call('RPOPLPUSH', 'l' .. name, 'queue') redis.call('RPOP', 'queue')
				redis.call('ZADD', 'index', i, name) redis.call('ZREM', 'index', name)
				redis.call('SET', 'e' .. name, name, 'PX', 1)
				redis.call('XADD', 'events', 'MAXLEN', '~', 5, '*', 'name', name)
			end`, 0, fmt.Sprint(pass, strings.Repeat("n", 10_000)))
	}
	c.do("LPUSH", "queue", "never empty")
	c.do("ZADD", "index", 0, "never empty")
	churn(0)
	start := heap()
	for pass := 1; pass <= 20; pass++ {
		churn(pass)
	}
	testbed.Until(t, "memory and file are small again", func() bool { return heap() < start+1<<20 && fileSize(t, dir) <= 16<<20 })
}

package embedded_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func smallDisk(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func fillDisk(t *testing.T, dir string) {
	require.ErrorIs(t, os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 32<<20), 0o600), unix.ENOSPC)
}

func TestFullStoreRefusesOnlyWhatAddsData(t *testing.T) {
	t.Parallel()
	c := connect(t, open(t, smallDisk(t)).URL())
	c.do("RPUSH", "list", "a", "b")
	var err error
	for i := 0; err == nil; i++ {
		err = c.try("SET", i, strings.Repeat("x", 1<<20))
	}
	require.True(t, redis.IsOOMError(err), err)
	require.Contains(t, c.do("INFO"), "maxmemory_source:what its disk allows")

	before := c.dump()
	require.ErrorContains(t, c.try("EVAL", "redis.call('HSET', 'hash', 'a', 'b') redis.call('DEL', 'list')", 0), "OOM")
	transaction := logIn(t, "redis://:"+c.Options().Password+"@"+c.Options().Addr)
	transaction.send("MULTI", "DEL list", "SET a b", "EXEC")
	transaction.expect("+OK", "+QUEUED", "+QUEUED", "-OOM")
	require.Equal(t, before, c.dump())

	c.do("EVAL", "redis.call('RPOPLPUSH', 'list', 'other') redis.call('SET', 'script', 'finished')", 0)
	c.do("DEL", 0, 1, 2)
	c.do("SET", "space", "again")
}

func TestDeletesWorkWhenOthersHaveFilledTheDisk(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	store := open(t, dir)
	c := connect(t, store.URL())
	c.do("EVAL", "for i = 1, 2000 do redis.call('SET', i, string.rep('x', 500)) end", 0)
	fillDisk(t, dir)
	require.NoError(t, store.Close())

	c = connect(t, open(t, dir).URL())
	c.do("EVAL", "for i = 1, 2000, 2 do redis.call('DEL', i) end", 0)
	require.EqualValues(t, 1000, c.do("DBSIZE"))
}

func TestDeletesWorkInAFileThatTakesTheWholeDisk(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	store := open(t, dir)
	c := connect(t, store.URL())
	const add = "redis.call('DEL', 'absent') for i = ARGV[1] + 1, ARGV[1] + ARGV[2] do redis.call('SET', i, string.rep('x', 500)) end return 1"
	count := 0
	for _, step := range []int{1000, 30, 1} {
		for c.try("EVAL", add, 0, count, step) == nil {
			count += step
		}
	}
	const remove = "for i = 1, 1000, 10 do redis.call('DEL', i) end"
	require.ErrorContains(t, c.try("EVAL", remove, 0), "MISCONF")
	require.NoError(t, store.Close())

	c = connect(t, open(t, dir).URL())
	require.EqualValues(t, count, c.do("DBSIZE"))
	c.do("EVAL", remove, 0)
	require.EqualValues(t, count-100, c.do("DBSIZE"))
}

func TestFullFileSystem(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	testFullDisk(t, dir, "no space left on device",
		func(child) { fillDisk(t, dir) },
		func(child) { require.NoError(t, os.Remove(filepath.Join(dir, "filler"))) })
}

func TestFileSizeLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var usual unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	limit := func(process child, size uint64) {
		require.NoError(t, unix.Prlimit(process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: usual.Max}, nil))
	}
	testFullDisk(t, dir, "file too large",
		func(process child) { limit(process, uint64(len(readFile(t, dataFile(dir))))) },
		func(process child) { limit(process, usual.Cur) })
}

func testFullDisk(t *testing.T, dir, cause string, fill, free func(child)) {
	process := startChild(t, dir)
	c := connect(t, process.url)
	var shown sync.Map
	var observers sync.WaitGroup
	c.observe(&observers, &shown)
	require.NoError(t, c.addEntry("first", "small"))
	c.do("SET", "lasting", "value", "EX", 3600)

	fill(process)
	refused := writeUntilRefused(c, cause, &shown)
	requireStored := func(c client) {
		t.Helper()
		stored := c.wholeEntries()
		requireAllStored(t, &shown, stored)
		for _, id := range refused {
			require.NotContains(t, stored, id)
		}
	}
	requireStored(c)

	before := c.dump()
	undone := logIn(t, process.url)
	undone.send("MULTI", "DEL set", "RENAME list zset", "PERSIST lasting", pastLimit("SET", "entry:first", "other"), pastLimit("XADD", "stream", "MAXLEN", "1", "*", "a", "b"))
	undone.expect("+OK", "+QUEUED", "+QUEUED", "+QUEUED", "+QUEUED", "+QUEUED")
	undone.send(pastLimit("SET", "large", strings.Repeat("x", 2<<20)), "EXEC", "EXISTS large", "BLMOVE list list RIGHT RIGHT 0")
	undone.expect("+QUEUED", "-MISCONF", ":0", "$5", "first")
	require.Equal(t, before, c.dump())

	free(process)
	c.do("INFO") // has the store measure its disk at once
	require.NoError(t, c.addEntry("after", strings.Repeat("x", 2<<20)))
	shown.Store("after", "its writer")
	requireStored(c)

	fill(process)
	process.kill()
	observers.Wait()
	requireStored(connect(t, startChild(t, dir).url))
}

// pastLimit spells a command as a script that a full store lets run.
func pastLimit(command ...string) string {
	return "EVAL redis.call('DEL','absent');return(redis.call(unpack(ARGV))) 0 " + strings.Join(command, " ")
}

// writeUntilRefused returns the ids that were refused. Each writer reads as well.
func writeUntilRefused(c client, cause string, shown *sync.Map) (refused []string) {
	var mu sync.Mutex
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i, refusals := 0, 0; refusals < 10 && assert.Less(c.t, i, 1000, "the disk never filled"); i++ {
				id := fmt.Sprint(writer, "/", i)
				err := c.addEntry(id, strings.Repeat("x", 100<<(i%10)))
				assert.Equal(c.t, "small", c.HGet(c.t.Context(), "entry:first", "payload").Val())
				if err == nil {
					shown.Store(id, "its writer")
					continue
				}
				// A transaction is refused earlier, once the store is past its limit.
				if !redis.IsOOMError(err) {
					assert.Regexp(c.t, "^MISCONF the embedded store cannot write to its disk, so nothing was changed: .*"+cause, err.Error())
					refusals++
				}
				mu.Lock()
				refused = append(refused, id)
				mu.Unlock()
			}
		})
	}
	writers.Wait()
	return refused
}

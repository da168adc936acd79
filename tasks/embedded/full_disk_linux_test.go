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

func TestFullFileSystem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	filler := filepath.Join(dir, "filler")
	testFullDisk(t, dir, "no space left on device",
		func(child) { require.ErrorIs(t, os.WriteFile(filler, make([]byte, 32<<20), 0o600), unix.ENOSPC) },
		func(child) { require.NoError(t, os.Remove(filler)) })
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

package embedded_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks/embedded"
)

// entry returns the commands that record an id in every kind of key.
func entry(id, payload string) [][]any {
	return [][]any{
		{"HSET", "entry:" + id, "payload", payload}, {"LPUSH", "list", id}, {"SADD", "set", id}, {"ZADD", "zset", "1", id},
		{"XADD", "stream", "*", "id", id}, {"PUBLISH", "news", id}, {"INCR", "count"},
	}
}

// addEntry sends an entry as a script or as a transaction.
func (c client) addEntry(id, payload string) error {
	ctx := c.t.Context()
	if rand.IntN(2) == 0 {
		_, err := c.TxPipelined(ctx, func(tx redis.Pipeliner) error {
			for _, command := range entry(id, payload) {
				tx.Do(ctx, command...)
			}
			return nil
		})
		return err
	}
	var args []any
	for _, command := range entry(id, payload) {
		args = append(append(args, len(command)), command...)
	}
	return c.Eval(ctx, `
		redis.call('DEL', 'absent') -- so that it runs on a full store, as jobgate's scripts do
		local at = 1
		while ARGV[at] do
			redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
			at = at + ARGV[at] + 1
		end
		return 1`, nil, args...).Err()
}

// wholeEntries returns the ids that are stored, and fails on any half of an entry.
func (c client) wholeEntries() map[string]bool {
	c.t.Helper()
	ids := map[string]bool{}
	for _, id := range c.do("LRANGE", "list", 0, -1).([]any) {
		ids[id.(string)] = true
		require.EqualValues(c.t, 1, c.do("HEXISTS", fmt.Sprint("entry:", id), "payload"))
	}
	require.Len(c.t, c.do("KEYS", "entry:*"), len(ids))
	require.Equal(c.t, strconv.Itoa(len(ids)), c.do("GET", "count"))
	for command, key := range map[string]string{"LLEN": "list", "SCARD": "set", "ZCARD": "zset", "XLEN": "stream"} {
		require.EqualValues(c.t, len(ids), c.do(command, key), key)
	}
	return ids
}

// observe collects the ids that a reader and a subscriber are shown, until the store goes.
func (c client) observe(running *sync.WaitGroup, shown *sync.Map) {
	ctx := c.t.Context()
	news := c.Subscribe(ctx, "news")
	_, err := news.Receive(ctx)
	require.NoError(c.t, err)
	running.Go(func() {
		defer news.Close()
		for message, err := news.ReceiveMessage(ctx); err == nil; message, err = news.ReceiveMessage(ctx) {
			shown.Store(message.Payload, "a subscriber")
		}
	})
	running.Go(func() {
		for newest := c.LRange(ctx, "list", 0, 9); newest.Err() == nil; newest = c.LRange(ctx, "list", 0, 9) {
			for _, id := range newest.Val() {
				shown.Store(id, "a reader")
			}
		}
	})
}

func requireAllStored(t *testing.T, shown *sync.Map, stored map[string]bool) {
	t.Helper()
	for id, who := range shown.Range {
		require.True(t, stored[id.(string)], "%s was shown %s, which is not stored", who, id)
	}
}

func TestKillLosesNothingThatAnyoneWasShown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var shown sync.Map
	var lastID, acknowledged atomic.Int64
	process := startChild(t, dir)
	for range 8 {
		c := connect(t, process.url)
		var running sync.WaitGroup
		c.observe(&running, &shown)
		for range 8 {
			running.Go(func() {
				for id := fmt.Sprint(lastID.Add(1)); c.addEntry(id, strings.Repeat("x", rand.IntN(40_000))) == nil; id = fmt.Sprint(lastID.Add(1)) {
					shown.Store(id, "its writer")
					acknowledged.Add(1)
				}
			})
		}
		enough := acknowledged.Load() + 20 + rand.Int64N(40)
		testbed.Until(t, "the writers are busy", func() bool { return acknowledged.Load() >= enough })
		process.kill()
		running.Wait()

		process = startChild(t, dir)
		requireAllStored(t, &shown, connect(t, process.url).wholeEntries())
	}
}

// plant makes a data folder with the given data file.
func plant(t *testing.T, image []byte) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Dir(dataFile(dir)), 0o700))
	require.NoError(t, os.WriteFile(dataFile(dir), image, 0o600))
	return dir
}

// A commit syncs its pages, and then one of the two header pages at the start
// of the file. A power cut can tear either step.
func TestTornLastWriteLeavesTheStateBeforeIt(t *testing.T) {
	t.Parallel()
	const sector = 512
	dir, headers, random := t.TempDir(), 2*os.Getpagesize(), rand.New(rand.NewPCG(1, 2))
	c := connect(t, open(t, dir).URL())
	for i := range 10 {
		require.NoError(t, c.addEntry(strconv.Itoa(i), "early"))
	}
	stateBefore, before := c.dump(), readFile(t, dataFile(dir))
	require.NoError(t, c.addEntry("last", strings.Repeat("late", 20_000)))
	stateAfter, after := c.dump(), readFile(t, dataFile(dir))
	before = append(before, make([]byte, len(after)-len(before))...)

	reopen := func(image []byte) map[string]string {
		store := open(t, plant(t, image))
		defer store.Close()
		c := connect(t, store.URL())
		state := c.dump()
		require.NoError(t, c.addEntry("next", "works"))
		return state
	}
	require.Equal(t, stateAfter, reopen(after))

	for range 8 {
		image := bytes.Clone(before)
		for at := headers; at < len(after); at += sector {
			if written := after[at : at+sector]; !bytes.Equal(written, before[at:at+sector]) {
				copy(image[at:], [][]byte{nil, written, bytes.Repeat([]byte{0xA5}, sector)}[random.IntN(3)])
			}
		}
		require.Equal(t, stateBefore, reopen(image))
	}

	tears := 0
	for at := range headers {
		if before[at] != after[at] {
			image := bytes.Clone(after)
			copy(image[at:headers], before[at:])
			require.Equal(t, stateBefore, reopen(image), "header torn at byte %d", at)
			tears++
		}
	}
	require.Greater(t, tears, 4)
}

func TestHalfMadeFileIsDiscarded(t *testing.T) {
	t.Parallel()
	dir := plant(t, make([]byte, 5000))
	require.NoError(t, os.Rename(dataFile(dir), dataFile(dir)+".new"))
	connect(t, open(t, dir).URL()).do("SET", "key", "value")
	require.NoFileExists(t, dataFile(dir)+".new")
}

func TestDamagedFileIsRefusedByName(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a file that made bbolt panic stays open, and Windows could not remove it")
	}
	dir, headers := t.TempDir(), 2*os.Getpagesize()
	c := connect(t, open(t, dir).URL())
	for i := range 20 {
		require.NoError(t, c.addEntry(strconv.Itoa(i), strings.Repeat("x", 30_000)))
	}
	whole := readFile(t, dataFile(dir))
	for name, image := range map[string][]byte{
		"empty":       {},
		"text":        bytes.Repeat([]byte("not a store\n"), 4000),
		"cut short":   whole[:300_000],
		"overwritten": append(whole[:headers:headers], bytes.Repeat([]byte{0xA5}, len(whole)-headers)...),
	} {
		_, err := embedded.Open(plant(t, image), quiet)
		require.ErrorContains(t, err, "data.db", name)
		require.ErrorContains(t, err, "damaged", name)
	}
}

func TestStoreStopsWhenItsFileIsRuined(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file be cut")
	}
	dir := t.TempDir()
	store, err := embedded.Open(dir, quiet)
	require.NoError(t, err)
	defer store.Close()
	c := connect(t, store.URL())
	c.do("SET", "key", "value")
	require.NoError(t, os.Truncate(dataFile(dir), 0))

	require.Error(t, c.try("SET", "key", "other"))
	require.ErrorContains(t, store.Run(t.Context()), "damaged")
}

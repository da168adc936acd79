package embedded_test

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

func TestKeysExpire(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, dir)
	c := connect(t, store.URL())
	c.do("SETEX", "lasting", 3600, "value")
	c.do("SET", "brief", "value", "PX", 20)
	c.do("EVAL", `redis.call('LPUSH', 'list', 'a') redis.call('PEXPIRE', 'list', 20)`, 0)
	c.do("EVAL", `redis.call('SET', 'spared', 'value', 'PX', 20) redis.call('PERSIST', 'spared')`, 0)
	testbed.Until(t, "two keys have expired", func() bool { return c.do("EXISTS", "brief", "list") == int64(0) })
	require.Less(t, c.do("PTTL", "lasting"), int64(3600_000))

	// The names of expired keys are free, in the file too.
	c.do("RENAME", "spared", "brief")
	c.do("LPUSH", "list", "b")
	want := c.dump()

	c.do("HSET", "while closed", "field", "value")
	c.do("PEXPIRE", "while closed", 300)
	deadline := time.Now().Add(300 * time.Millisecond)
	require.NoError(t, store.Close())
	time.Sleep(time.Until(deadline))
	require.Equal(t, want, connect(t, open(t, dir).URL()).dump())
	require.Len(t, want, 3)
}

func TestLargeValuesAndExactScoresSurvive(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	store := open(t, dir)
	c := connect(t, store.URL())
	large, name := make([]byte, 5<<20), strings.Repeat("n", 100_000)
	_, _ = rand.Read(large)
	c.do("HSET", name, name, large)
	scores := []redis.Z{{Score: 0.1 + 1e-16, Member: "a"}, {Score: 1798876504.123457, Member: "b"}, {Score: 1798876504123457, Member: name}}
	require.NoError(t, c.ZAdd(ctx, "scores", scores...).Err())
	require.NoError(t, store.Close())

	c = connect(t, open(t, dir).URL())
	require.True(t, c.do("HGET", name, name) == string(large)) //nolint:testifylint // a diff would be megabytes
	require.Equal(t, scores, c.ZRangeWithScores(ctx, "scores", 0, -1).Val())
}

func TestStreamIDsKeepRisingAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, dir)
	c := connect(t, store.URL())
	// As if the clock had since been set back.
	c.do("XADD", "events", "9000000000000-8", "n", "0")
	const add = `return redis.call('XADD', 'events', 'MAXLEN', '~', '2', '*', 'n', ARGV[1])`
	c.do("EVAL", add, 0, "1")
	c.do("EVAL", add, 0, "2")
	require.NoError(t, store.Close())

	c = connect(t, open(t, dir).URL())
	require.Equal(t, "9000000000000-11", c.do("EVAL", add, 0, "3"))
	require.Equal(t, "[[9000000000000-11 [n 3]] [9000000000000-10 [n 2]]]", fmt.Sprint(c.do("XREVRANGE", "events", "+", "-")))
}

func TestWritesThatWouldNotBeSavedAreRefused(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	c := connect(t, url)
	c.do("SADD", "set", "member")
	c.do("XADD", "stream", "*", "a", "b")
	before := c.dump()
	for _, command := range [][]any{
		{"SPOP", "set"}, {"PFADD", "count", "a"}, {"FLUSHALL"}, {"SELECT", "1"}, {"XTRIM", "stream", "MAXLEN", "0"},
		{"XADD", "stream", "MINID", "9000000000000", "*", "a", "b"}, {"XGROUP", "CREATE", "stream", "group", "0"},
	} {
		require.ErrorContains(t, c.try(command...), "the embedded store does not support")
		require.ErrorContains(t, c.try(append([]any{"EVAL", "return redis.call(unpack(ARGV))", 0}, command...)...), "does not support")
	}
	w := logIn(t, url)
	w.send("MULTI", "SET key value", "SPOP set", "EXEC", "MULTI", "SET key value", "DISCARD")
	w.expect("+OK", "+QUEUED", "-ERR the embedded store does not support SPOP", "-EXECABORT", "+OK", "+QUEUED", "+OK")
	require.Equal(t, before, c.dump())
}

func TestBadCommandsLeaveTheStoreWorking(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, dir)
	c := connect(t, store.URL())
	for _, command := range [][]any{
		{"EVAL", "redis.call('SET', 'kept', 'as in Redis') return print", 0}, {"EVAL", "not Lua", 0}, {"EVALSHA", "0", 0},
		{"KEYS", "[z-a]"}, {"HSET", "hash", "field"}, {"XADD", "stream", "no id", "a", "b"}, {"LRANGE", "list", "a", "b"},
		{"BLMOVE", "list", "list", "UP", "DOWN", 0}, {"BLMOVE", "list", "list", "LEFT", "LEFT", -1},
		{"XREAD", "BLOCK", 0, "STREAMS"}, {"XREAD", "BLOCK", 0, "STREAMS", "stream", "no id"}, {"HSCAN", "hash", "no cursor"},
	} {
		require.Regexp(t, "^(ERR|NOSCRIPT) ", c.try(command...), command)
	}
	state := c.dump()
	require.Len(t, state, 1)
	require.NoError(t, store.Close())
	require.Equal(t, state, connect(t, open(t, dir).URL()).dump())
}

func TestScansComeInPagesAndMissNothing(t *testing.T) {
	t.Parallel()
	c := connect(t, open(t, t.TempDir()).URL())
	c.do("EVAL", `for i = 1, 500 do redis.call('HSET', 'H', i, i) redis.call('ZADD', 'Z', i, i) end`, 0)
	require.Len(t, c.do("ZSCAN", "Z", 0, "MATCH", "1?", "COUNT", 3).([]any)[1], 20)
	require.Len(t, c.do("SCAN", 0).([]any)[1], 2)

	for key, remove := range map[string]string{"H": "HDEL", "Z": "ZREM"} {
		seen, pages := map[any]any{}, 0
		for cursor := any("0"); pages == 0 || cursor != "0"; pages++ {
			reply := c.do(key+"SCAN", key, cursor, "COUNT", 50).([]any)
			page := reply[1].([]any)
			for i := 0; i < len(page); i += 2 {
				seen[page[i]] = page[i+1]
			}
			// Neither a removal nor another scan may disturb this one.
			c.do(remove, key, page[0])
			c.do(key+"SCAN", key, 0)
			cursor = reply[0]
		}
		require.Equal(t, 10, pages)
		for i := 1; i <= 500; i++ {
			require.Equal(t, strconv.Itoa(i), seen[strconv.Itoa(i)])
		}
	}
}

package embedded_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// startWaiting returns once the store has seen a command that blocks.
func startWaiting(t *testing.T, url, command string) wire {
	t.Helper()
	w := logIn(t, url)
	w.send("PING", command)
	w.expect("+PONG")
	return w
}

func TestWaitOnAListWakesEveryoneAndChangesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	url := open(t, dir).URL()
	c := connect(t, url)
	first, second := startWaiting(t, url, "BLMOVE jobs jobs RIGHT RIGHT 0"), startWaiting(t, url, "BLMOVE jobs jobs RIGHT RIGHT 60")
	first.send("PING")
	c.do("EVAL", `redis.call('LPUSH', 'jobs', 'fleeting') redis.call('RPOP', 'jobs')`, 0)
	c.do("LPUSH", "jobs", "old", "new")
	first.expect("$3", "old", "+PONG")
	second.expect("$3", "old")

	before := readFile(t, dataFile(dir))
	require.Equal(t, "old", c.do("BLMOVE", "jobs", "jobs", "RIGHT", "RIGHT", 0))
	require.Nil(t, c.do("BLMOVE", "none", "none", "RIGHT", "RIGHT", 0.02))
	require.Nil(t, c.do("EVAL", `return redis.call('BLMOVE', 'none', 'none', 'RIGHT', 'RIGHT', 0)`, 0))
	second.send("MULTI", "BLMOVE none none RIGHT RIGHT 0", "EXEC")
	second.expect("+OK", "+QUEUED", "*1", "$-1")
	require.Equal(t, []any{"new", "old"}, c.do("LRANGE", "jobs", 0, -1))
	require.Equal(t, before, readFile(t, dataFile(dir)))
}

func TestWaitOnAStreamGivesOnlyNewEntries(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	c := connect(t, url)
	c.do("XADD", "events", "1-1", "n", "old")
	require.Nil(t, c.do("XREAD", "BLOCK", 20, "STREAMS", "events", "$"))
	waiter := startWaiting(t, url, "XREAD COUNT 1 BLOCK 0 STREAMS other events 0 $")
	c.do("EVAL", `redis.call('XADD', 'events', '2-1', 'n', 'new') redis.call('XADD', 'events', '3-1', 'n', 'newer')`, 0)
	waiter.expect("*1", "*2", "$6", "events", "*1", "*2", "$3", "2-1", "*2", "$1", "n", "$3", "new")
}

func TestClientsThatHangUpLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	c := connect(t, url)
	subscriber := logIn(t, url)
	subscriber.send("SUBSCRIBE news")
	subscriber.expect("*3")
	leavers := []wire{subscriber, startWaiting(t, url, "BLMOVE jobs taken RIGHT LEFT 0"), startWaiting(t, url, "XREAD BLOCK 0 STREAMS events $")}
	require.Equal(t, 4, c.connections())
	for _, w := range leavers {
		w.send("PING")
		w.Close()
	}
	testbed.Until(t, "the store has let them go", func() bool { return c.connections() == 1 })
	require.EqualValues(t, 0, c.do("PUBLISH", "news", "unheard"))
	c.do("LPUSH", "jobs", "job")
	require.EqualValues(t, 1, c.do("LLEN", "jobs"))
}

func TestSubscribersHearScriptsInBothProtocols(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := connect(t, open(t, t.TempDir()).URL())
	for _, protocol := range []int{2, 3} {
		listener := redis.NewClient(&redis.Options{Addr: c.Options().Addr, Password: c.Options().Password, Protocol: protocol})
		defer listener.Close()
		news := listener.Subscribe(ctx, "news")
		defer news.Close()
		expect := func(want any) {
			t.Helper()
			got, err := news.Receive(ctx)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		expect(&redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1})
		require.EqualValues(t, 1, c.do("EVAL", `return redis.call('PUBLISH', 'news', 'hello')`, 0))
		expect(&redis.Message{Channel: "news", Payload: "hello"})
		require.NoError(t, news.Ping(ctx, "there?"))
		expect(&redis.Pong{Payload: "there?"})
		require.NoError(t, news.Unsubscribe(ctx))
		expect(&redis.Subscription{Kind: "unsubscribe", Channel: "news"})
	}
}

func TestSubscriberThatStopsReadingIsCutOff(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	c, deaf := connect(t, url), logIn(t, url)
	deaf.send("SUBSCRIBE news")
	deaf.expect("*3")
	for range 96 {
		c.do("PUBLISH", "news", strings.Repeat("x", 1<<20))
	}
	testbed.Until(t, "the subscriber is gone", func() bool { return c.do("PUBLISH", "news", "x") == int64(0) })
}

package embedded_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNothingRunsWithoutThePassword(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	c, anonymous := connect(t, url), dial(t, url)
	anonymous.send("SET key value", "HELLO 3", "AUTH wrong", "HELLO 3 AUTH default wrong", "AUTH other "+c.Options().Password, "SUBSCRIBE news")
	anonymous.expect("-NOAUTH", "-NOAUTH", "-WRONGPASS", "-WRONGPASS", "-WRONGPASS", "-NOAUTH")
	require.Empty(t, c.dump())

	anonymous.send("AUTH default "+c.Options().Password, "PING", "AUTH wrong", "QUIT")
	anonymous.expect("+OK", "+PONG", "-WRONGPASS", "+OK")
	anonymous.expectHangUp()
}

// Not parallel, because it counts the allocations of the process.
func TestBadInputCostsLittleAndEndsOnlyItsConnection(t *testing.T) {
	url := open(t, t.TempDir()).URL()
	malformed := []string{
		"*0\r\n", "*-1\r\n", "\r\n", "*1\r\n$-5\r\n", "*1\r\n$9223372036854775807\r\n", "*99999999999\r\n",
		"*1\r\n$1\r\nlonger\r\n", "POST / HTTP/1.1\r\n", "*" + strings.Repeat("1", 40_000),
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, input := range append(malformed, "*1\r\n$500000000\r\n", "*1000000\r\n") {
		anonymous := dial(t, url)
		_, _ = anonymous.Write([]byte(input))
		anonymous.expectHangUp()
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))

	for _, input := range malformed {
		known := logIn(t, url)
		_, _ = known.Write([]byte(input))
		known.expectHangUp()
	}
	require.Equal(t, "PONG", connect(t, url).do("PING"))
}

func TestUnauthenticatedConnectionsDoNotLockOutClients(t *testing.T) {
	t.Parallel()
	url := open(t, t.TempDir()).URL()
	known, anonymous := logIn(t, url), dial(t, url)
	for range 1024 {
		w := dial(t, url)
		w.send("PING")
		w.expect("-NOAUTH")
		w.Close()
	}
	anonymous.expectHangUp()
	known.send("PING")
	known.expect("+PONG")
}

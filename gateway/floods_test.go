package gateway_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/limits"
)

const probe = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"

// callsSOAP makes a short call, and expects its answer.
func (c *connection) callsSOAP() *connection {
	c.t.Helper()
	require.Equal(c.t, http.StatusInternalServerError, c.announce(addJob.Action, 1000).send(storeless(c.t, 1000)).status())
	return c
}

// offer sends what the gateway may be slow to take, or may cut off. The channel closes when that is decided.
func (c *connection) offer(text string) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.WriteString(c, text)
	}()
	synctest.Wait()
	return done
}

func stillOpen(connections []*connection) (count int) {
	synctest.Wait()
	for _, c := range connections {
		// A pipe takes no deadline once either end has closed.
		if c.SetReadDeadline(time.Time{}) == nil {
			count++
		}
	}
	return count
}

func TestAFloodOfConnectionsShutsOutNeitherCallersNorProbes(t *testing.T) {
	for name, misbehave := range map[string]func(*connection){
		"silent":         func(*connection) {},
		"in the headers": func(c *connection) { c.send("POST /JobService.svc HTTP/1.1\r\n") },
		"in the body":    func(c *connection) { c.announce(addJob.Action, 1000).send("<") },
		"refused":        func(c *connection) { c.announce(addJob.Action, 2*mebibyte).status() },
		"idle after use": func(c *connection) { c.send(probe).status() },
		"not reading":    func(c *connection) { c.send(probe) },
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
				var flood []*connection
				grow := func(count int) {
					for range count {
						time.Sleep(time.Microsecond)
						flood = append(flood, dial())
						misbehave(flood[len(flood)-1])
					}
				}
				idleCaller := dial().callsSOAP()
				grow(mostConnections - 1)
				require.Equal(t, mostConnections-1, stillOpen(flood), "none is closed without need")

				grow(mostConnections)
				latecomer := dial()
				grow(10)
				latecomer.callsSOAP()
				assert.Equal(t, http.StatusOK, dial().send(probe).status())
				idleCaller.callsSOAP()
				assert.Less(t, stillOpen(flood), mostConnections)
			})
		})
	}
}

func TestIdleCallersGiveWayOldestFirstWhenThereIsNobodyElse(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		var callers []*connection
		for range mostConnections + 5 {
			time.Sleep(time.Millisecond)
			callers = append(callers, dial().callsSOAP())
		}
		assert.Zero(t, stillOpen(callers[:5]))
		assert.Equal(t, mostConnections, stillOpen(callers[5:]))
	})
}

func TestUnfinishedLongHeadersAreBoundedTogether(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		start := "GET /healthz HTTP/1.1\r\nHost: localhost\r\nCookie: "
		modest := dial().send(start + strings.Repeat("c", 8<<10))
		var flood []*connection
		for range mostConnections - 1 {
			flood = append(flood, dial())
			flood[len(flood)-1].offer(start + strings.Repeat("c", 60<<10))
		}
		assert.LessOrEqual(t, stillOpen(flood), 8<<20/(56<<10))
		assert.Equal(t, http.StatusOK, modest.send("\r\n\r\n").status())
	})
}

func TestStalledRequestsHoldOnlyWhatTheyHaveSent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		message, start := storeless(t, mebibyte), time.Now()
		for range 20 {
			dial().announce(addJob.Action, mebibyte).send(message[:limits.ChunkSize+1])
		}
		assert.Equal(t, http.StatusInternalServerError, dial().announce(addJob.Action, mebibyte).send(message).status())
		assert.Zero(t, time.Since(start))
	})
}

// fillBudget sends all but the last byte of as many long requests as fit, and begins one more.
func fillBudget(t *testing.T, dial func() *connection) (holders []*connection, next *connection, sent <-chan struct{}) {
	t.Helper()
	message := storeless(t, mebibyte)
	for range 3 {
		holders = append(holders, dial().announce(addJob.Action, mebibyte).send(message[:mebibyte-1]))
	}
	next = dial().announce(addJob.Action, mebibyte)
	sent = next.offer(message)
	select {
	case <-sent:
		require.FailNow(t, "the fourth did not wait")
	default:
	}
	return holders, next, sent
}

func TestLongRequestsWaitAndShortOnesPassThem(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		start := time.Now()
		holders, next, sent := fillBudget(t, dial)
		short := dial().announce(addJob.Action, limits.ChunkSize).send(storeless(t, limits.ChunkSize))
		assert.Equal(t, http.StatusInternalServerError, short.status())

		assert.Equal(t, http.StatusInternalServerError, holders[0].send(">").status())
		<-sent
		assert.Equal(t, http.StatusInternalServerError, next.status())
		assert.Zero(t, time.Since(start))
	})
}

func TestStalledRequestsGiveWayWhenOthersWait(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		start := time.Now()
		holders, next, _ := fillBudget(t, dial)
		assert.Equal(t, http.StatusInternalServerError, next.status())
		assert.Equal(t, http.StatusRequestTimeout, holders[0].status())
		assert.Less(t, time.Since(start), 5*time.Second)
	})
}

func TestManyClientsThatDoNotReadAreCutOffEarly(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		var nonReaders []*connection
		for range 16 {
			nonReaders = append(nonReaders, dial().send(probe))
		}
		time.Sleep(20 * time.Second)
		require.Equal(t, 16, stillOpen(nonReaders))
		nonReaders = append(nonReaders, dial().send(probe))
		time.Sleep(5 * time.Second)
		assert.Equal(t, 15, stillOpen(nonReaders[:16]), "one of those that have waited longest is closed")
		assert.Equal(t, 1, stillOpen(nonReaders[16:]))
	})
}

package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

const (
	mebibyte        = 1 << 20
	mostConnections = 200
)

// pipes is a listener in memory, under which synctest's clock can run.
type pipes struct {
	address  net.Addr
	incoming chan net.Conn
	closed   chan struct{}
	close    sync.Once
}

type pipe struct {
	net.Conn
	from net.Addr
}

func newPipes(address net.Addr) *pipes {
	return &pipes{address: address, incoming: make(chan net.Conn), closed: make(chan struct{})}
}

func (p pipe) RemoteAddr() net.Addr { return p.from }
func (p *pipes) Addr() net.Addr     { return p.address }

func (p *pipes) Close() error {
	p.close.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.incoming:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// onFakeClock runs a test against a gateway that takes requests of a mebibyte
// and must not use its store, which is on the real clock.
func onFakeClock(t *testing.T, test func(t *testing.T, dial func() *connection, stop func())) {
	t.Helper()
	newGateway := maker(t)
	synctest.Test(t, func(t *testing.T) {
		config := settings.Default()
		config.Limits.Request, config.Limits.Connections = mebibyte, mostConnections
		g, err := newGateway(config, quiet)
		require.NoError(t, err)
		listener := newPipes(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 8181})
		ctx, cancel := context.WithCancel(t.Context())
		var serving sync.WaitGroup
		serving.Go(func() { assert.NoError(t, g.Serve(ctx, listener)) })
		stop := func() { cancel(); serving.Wait() }
		defer stop()
		test(t, func() *connection {
			near, far := net.Pipe()
			listener.incoming <- pipe{far, listener.address}
			return &connection{t, near, bufio.NewReader(near)}
		}, stop)
	})
}

// connection lets a test say when each byte is sent.
type connection struct {
	t *testing.T
	net.Conn
	replies *bufio.Reader
}

func (c *connection) send(text string) *connection {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	require.NoError(c.t, err)
	return c
}

func (c *connection) announce(action string, length int, headers ...string) *connection {
	c.t.Helper()
	return c.send(fmt.Sprintf("POST /JobService.svc HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/xml\r\n"+
		"SOAPAction: %s\r\nContent-Length: %d\r\n%s\r\n", action, length, strings.Join(headers, "")))
}

func (c *connection) status() int {
	c.t.Helper()
	response, err := http.ReadResponse(c.replies, nil)
	require.NoError(c.t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(c.t, err)
	return response.StatusCode
}

// lifeLeft waits for the gateway to close the connection.
func (c *connection) lifeLeft() time.Duration {
	start := time.Now()
	_ = c.SetReadDeadline(start.Add(time.Hour))
	_, _ = io.Copy(io.Discard, c.replies)
	return time.Since(start)
}

// storeless is a call that gets a typed fault without reaching the store.
func storeless(t *testing.T, length int) string {
	t.Helper()
	message, err := addJob.AppendRequest(nil)
	require.NoError(t, err)
	return strings.Repeat(" ", length-len(message)) + string(message)
}

func TestAnIdleConnectionOutlastsThatOfADotNetClient(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		c := dial()
		for range 2 {
			c.announce(addJob.Action, 1000).send(storeless(t, 1000))
			require.Equal(t, http.StatusInternalServerError, c.status())
			time.Sleep(130 * time.Second)
		}
		assert.Less(t, c.lifeLeft(), 5*time.Minute)
	})
}

func TestStalledClientsAreCutOff(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		assert.Equal(t, limits.Timeout, dial().lifeLeft(), "silent")
		assert.Equal(t, limits.Timeout, dial().send("POST /JobService.svc HTTP/1.1\r\n").lifeLeft(), "in the headers")

		for _, sent := range []int{1, mebibyte / 2} {
			c := dial().announce(addJob.Action, mebibyte).send(strings.Repeat(" ", sent))
			assert.Equal(t, http.StatusRequestTimeout, c.status())
			assert.Less(t, c.lifeLeft(), time.Minute)
		}

		nonReader := dial().announce(addJob.Action, 1000).send(storeless(t, 1000))
		time.Sleep(time.Minute)
		_, err := nonReader.replies.ReadByte()
		assert.ErrorIs(t, err, io.EOF, "not reading its reply")
	})
}

func TestALongRequestOnASlowLineGetsThrough(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		const bytesASecond = 10 << 10
		c, message := dial().announce(addJob.Action, 100*bytesASecond), storeless(t, 100*bytesASecond)
		for ; message != ""; message = message[bytesASecond:] {
			time.Sleep(time.Second)
			c.send(message[:bytesASecond])
		}
		assert.Equal(t, http.StatusInternalServerError, c.status())
	})
}

func TestATooLongRequestIsRefusedBeforeItsBodyIsSent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, _ func()) {
		start := time.Now()
		assert.Equal(t, http.StatusRequestEntityTooLarge, dial().announce(addJob.Action, mebibyte+1).status())
		assert.Equal(t, http.StatusRequestEntityTooLarge, dial().announce(addJob.Action, mebibyte+1, "Expect: 100-continue\r\n").status())
		assert.Zero(t, time.Since(start))
	})
}

func TestAStalledClientDoesNotHoldUpAStop(t *testing.T) {
	onFakeClock(t, func(t *testing.T, dial func() *connection, stop func()) {
		c, start := dial().announce(addJob.Action, 1000).send("<"), time.Now()
		stop()
		assert.Less(t, time.Since(start), limits.Timeout)
		assert.Zero(t, c.lifeLeft())
	})
}

func TestACallInProgressOutlivesAStop(t *testing.T) {
	t.Parallel()
	g, message := gatewaytest.Start(t), addJobMessage(t, "late")
	address := strings.TrimPrefix(g.URL, "http://")
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	c := (&connection{t, conn, bufio.NewReader(conn)}).announce(addJob.Action, len(message), "Expect: 100-continue\r\n")
	require.Equal(t, http.StatusContinue, c.status())

	go g.Stop()
	testbed.Until(t, "the gateway refuses connections", func() bool {
		another, err := net.Dial("tcp", address)
		if err == nil {
			another.Close()
		}
		return err != nil
	})

	assert.Equal(t, http.StatusOK, c.send(message).status())
	assert.Equal(t, []string{"late"}, stored(t, g))
}

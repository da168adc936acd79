package limits

import (
	"crypto/tls"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// lingerTime is how long the rest of a refused request is read and dropped.
const lingerTime = 10 * time.Second

// writeStep is small, so that a slow reader is seen to advance.
const writeStep = 64 << 10

// The phases of a connection. An idle one is in the header of its next request.
const (
	inHeader = iota
	inBody
	inHandler
)

// conn keeps its own figures, so that a call takes no lock.
type conn struct {
	net.Conn
	listener *listener

	phase       atomic.Int32
	since       atomic.Int64 // when its client last began or ended a chunk, in nanoseconds
	hasPriority atomic.Bool
	writing     atomic.Bool
	holdsMemory atomic.Bool // it has a reservation, and waits for its client
	received    atomic.Int64
	headerBytes atomic.Int64 // those past plainHeader

	reserved reservation // belongs to the connection's goroutine
}

type connKey struct{}

func unwrap(outer net.Conn) *conn {
	if secure, ok := outer.(*tls.Conn); ok {
		outer = secure.NetConn()
	}
	return outer.(*conn)
}

// connOf gives a request from another server a connection that shares nothing.
func connOf(r *http.Request) *conn {
	if c, ok := r.Context().Value(connKey{}).(*conn); ok {
		return c
	}
	return &conn{listener: &listener{budget: newBudget(math.MaxInt32)}}
}

// Prioritize makes the connection of a SOAP call one of the last to be closed, because
// WCF does not retry a call whose connection closes under it.
func Prioritize(r *http.Request) { connOf(r).hasPriority.Store(true) }

func (c *conn) touch() { c.since.Store(time.Now().UnixNano()) }

func (c *conn) waitsForClient() bool { return c.phase.Load() != inHandler || c.writing.Load() }

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n == 0 || c.phase.Load() != inHeader {
		return n, err
	}
	// Only the first bytes count as progress, or a trickle would keep its place for ever.
	received := c.received.Add(int64(n))
	if received == int64(n) {
		c.touch()
	}
	if excess := min(received-plainHeader, int64(n)); excess > 0 {
		c.headerBytes.Add(excess)
		if c.listener.headerBytes.Add(excess) > longHeaders {
			c.listener.trimHeaders()
		}
	}
	return n, err
}

func (c *conn) dropHeader() {
	if held := c.headerBytes.Swap(0); held > 0 {
		c.listener.headerBytes.Add(-held)
	}
}

func (c *conn) Write(p []byte) (written int, err error) {
	defer c.writing.Store(false)
	for written < len(p) && err == nil {
		c.touch()
		c.writing.Store(true)
		var n int
		n, err = c.Conn.Write(p[written:min(written+writeStep, len(p))])
		written += n
	}
	return written, err
}

func (c *conn) endRequest() {
	c.received.Store(0)
	c.dropHeader()
	c.listener.budget.release(&c.reserved)
}

// CloseWrite lets the client see the end of a reply while the connection lingers.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// Close leaves a connection whose request is still coming to linger.
func (c *conn) Close() error {
	if c.phase.Load() == inBody {
		return c.CloseWrite()
	}
	return c.Conn.Close()
}

// linger drops the rest of a refused request. WCF and many other clients look for the
// answer only once they have sent everything, and would report a broken connection instead.
func (c *conn) linger() {
	if c.phase.Load() == inBody {
		_ = c.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
}

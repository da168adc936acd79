package server

import (
	"net"
	"sync"
	"time"
)

// flushTimeout bounds the time to send what is left when a connection ends.
const flushTimeout = time.Second

// outbox sends to one client, so that a batch never waits for a slow reader.
type outbox struct {
	conn  net.Conn
	ready chan struct{}

	mu      sync.Mutex
	queue   net.Buffers
	backlog int
	closed  bool
}

func newOutbox(conn net.Conn) *outbox { return &outbox{conn: conn, ready: make(chan struct{}, 1)} }

// send queues data, and returns the bytes that now wait behind the write in progress.
func (o *outbox) send(data []byte) (backlog int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return 0
	}
	o.queue, o.backlog = append(o.queue, data), o.backlog+len(data)
	select {
	case o.ready <- struct{}{}:
	default:
	}
	return o.backlog
}

// close makes run send what is queued and hang up.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		_ = o.conn.SetWriteDeadline(time.Now().Add(flushTimeout))
		close(o.ready)
	}
}

func (o *outbox) run() {
	defer o.conn.Close()
	for range o.ready {
		o.mu.Lock()
		queue := o.queue
		o.queue, o.backlog = nil, 0
		o.mu.Unlock()
		if _, err := queue.WriteTo(o.conn); err != nil {
			return
		}
	}
}

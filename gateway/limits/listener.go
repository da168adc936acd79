package limits

import (
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/settings"
)

const (
	// Parsed, a header can take fifteen times its length. Only what exceeds
	// plainHeader counts toward longHeaders, which is for all connections together.
	plainHeader = 4 << 10
	longHeaders = 8 << 20
	// stalledReplies is how many replies may wait in memory for clients that do not read.
	stalledReplies = 16
)

// listener caps the connections by closing one for each that is too many. netutil.LimitListener
// would stop accepting instead, so a flood of silent connections would shut out every caller.
type listener struct {
	net.Listener
	most        int
	budget      *budget
	headerBytes atomic.Int64
	trimming    atomic.Bool
	log         *slog.Logger
	sometimes   rate.Sometimes

	mu     sync.Mutex
	open   map[*conn]struct{}
	served sync.WaitGroup
}

func newListener(inner net.Listener, limits settings.Limits, log *slog.Logger) *listener {
	return &listener{
		Listener: inner, most: min(limits.Connections, descriptorLimit()/2), budget: newBudget(limits.Request),
		log: log, sometimes: rate.Sometimes{Interval: time.Minute}, open: map[*conn]struct{}{},
	}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: accepted, listener: l}
		if c.touch(); l.admit(c) {
			return c, nil
		}
		accepted.Close()
	}
}

func (l *listener) admit(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.most {
		l.sometimes.Do(func() {
			l.log.Warn("too many connections, so idle and stalled ones are being closed (limits.connections)", "most", l.most)
		})
		evicted := l.nextToEvict()
		if evicted == nil {
			return false
		}
		l.cut(evicted)
	}
	l.open[c] = struct{}{}
	return true
}

// nextToEvict chooses among the connections that wait for their clients. Those with priority
// go last. The others keep a quarter, or each new connection would be cut off by the next.
func (l *listener) nextToEvict() *conn {
	var ordinary, prioritized *conn
	ordinaryCount := 0
	for c := range l.open {
		switch {
		case !c.waitsForClient():
		case c.hasPriority.Load():
			prioritized = stalest(prioritized, c)
		default:
			ordinary, ordinaryCount = stalest(ordinary, c), ordinaryCount+1
		}
	}
	if prioritized == nil || ordinaryCount > l.most/4 {
		return ordinary
	}
	return prioritized
}

func stalest(a, b *conn) *conn {
	if a == nil || b.since.Load() < a.since.Load() {
		return b
	}
	return a
}

// trimHeaders cuts off the incomplete requests whose headers are of average length or more.
// One at a time, a flood would keep the lock from Accept.
func (l *listener) trimHeaders() {
	if !l.trimming.CompareAndSwap(false, true) {
		return
	}
	defer l.trimming.Store(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	var long []*conn
	var total int64
	for c := range l.open {
		if length := c.headerBytes.Load(); length > 0 && c.waitsForClient() {
			long, total = append(long, c), total+length
		}
	}
	for _, c := range long {
		if c.headerBytes.Load() >= total/int64(len(long)) {
			l.cut(c)
		}
	}
}

// cutStalled ends the requests and replies that hold memory and do not advance, while it is short.
func (l *listener) cutStalled() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var unread []*conn
	isShort, overdue := l.budget.waiting.Load() > 0, time.Now().Add(-shortTimeout).UnixNano()
	for c := range l.open {
		switch {
		case c.since.Load() > overdue:
		case c.writing.Load():
			unread = append(unread, c)
		case isShort && c.holdsMemory.Load():
			_ = c.SetReadDeadline(time.Now()) // its handler then tells it why
		}
	}
	slices.SortFunc(unread, func(a, b *conn) int { return cmp.Compare(a.since.Load(), b.since.Load()) })
	for _, c := range unread[:max(0, len(unread)-stalledReplies)] {
		l.cut(c)
	}
}

// closeAll waits until the server has let go of every connection.
func (l *listener) closeAll() {
	l.mu.Lock()
	for c := range l.open {
		l.cut(c)
	}
	l.mu.Unlock()
	l.served.Wait()
}

// cut needs the lock.
func (l *listener) cut(c *conn) {
	delete(l.open, c)
	c.dropHeader()
	c.Conn.Close()
}

// track is the server's ConnState.
func (l *listener) track(outer net.Conn, state http.ConnState) {
	c := unwrap(outer)
	switch state {
	case http.StateNew:
		l.served.Add(1)
	case http.StateIdle:
		c.endRequest()
		c.phase.Store(inHeader)
	case http.StateClosed, http.StateHijacked:
		c.endRequest()
		c.linger()
		l.mu.Lock()
		l.cut(c)
		l.mu.Unlock()
		l.served.Done()
	}
}

// Package ration bounds what callers can take of a gateway: connections, the memory
// of their messages, and time. Nobody is cut off for the sake of others until one
// of those runs short, and then never while the gateway is working on their call.
package ration

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Patience is the time that a client gets for each stretch of a message. So a
	// long message on a slow line gets through, and a stalled one does not.
	Patience = 30 * time.Second
	// Stretch is that many bytes.
	Stretch = 256 << 10
	// WorkTime covers the work on a request and its reply. A handler that streams extends it.
	WorkTime = 2 * time.Minute
	// haste replaces Patience while memory is short.
	haste = 3 * time.Second

	// Parsed, a header can take fifteen times its length. Only what exceeds
	// plainHeader counts toward longHeaders, which is for all connections together.
	plainHeader = 4 << 10
	longHeaders = 8 << 20
	// stalledReplies is how many replies may wait in memory for clients that do not read.
	stalledReplies = 16
)

// Listener rations the connections of an HTTP/1 server. The server must use its
// Track and Context, and a handler from Mark. Without Run, far deadlines never fire.
type Listener struct {
	net.Listener
	most        int
	room        *room
	headerBytes atomic.Int64
	trimming    atomic.Bool
	log         *slog.Logger
	sometimes   rate.Sometimes

	mu     sync.Mutex
	open   map[*conn]struct{}
	served sync.WaitGroup
}

// Listen keeps up to a number of connections, or half the descriptors that the
// process may have. requestLimit is the length of the longest request.
func Listen(inner net.Listener, connections, requestLimit int, log *slog.Logger) *Listener {
	return &Listener{
		Listener: inner, most: min(connections, descriptorLimit()/2), room: newRoom(requestLimit),
		log: log, sometimes: rate.Sometimes{Interval: time.Minute}, open: map[*conn]struct{}{},
	}
}

// Accept makes room for a newcomer, or a flood of silent connections would shut out every caller.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: accepted, listener: l}
		c.touch()
		if l.admit(c) {
			return c, nil
		}
		accepted.Close()
	}
}

func (l *Listener) admit(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.most {
		l.sometimes.Do(func() {
			l.log.Warn("too many connections, so idle and stalled ones are being closed (limits.connections)", "most", l.most)
		})
		spare := l.leastMissed()
		if spare == nil {
			return false
		}
		l.cut(spare)
	}
	l.open[c] = struct{}{}
	return true
}

// leastMissed chooses among the connections that wait for their clients. Those of SOAP
// callers go last, because WCF does not retry a call whose connection closes under it.
// The others keep a quarter, or a newcomer would be cut off by the next.
func (l *Listener) leastMissed() *conn {
	var stranger, caller *conn
	strangers := 0
	for c := range l.open {
		switch {
		case !c.waitsForClient():
		case c.isCaller.Load():
			caller = stalest(caller, c)
		default:
			stranger, strangers = stalest(stranger, c), strangers+1
		}
	}
	if caller == nil || strangers > l.most/4 {
		return stranger
	}
	return caller
}

func stalest(a, b *conn) *conn {
	if a == nil || b.since.Load() < a.since.Load() {
		return b
	}
	return a
}

// trimHeaders cuts off the incomplete requests whose headers are of average length or more.
// One at a time, a flood would keep the lock from Accept.
func (l *Listener) trimHeaders() {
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

// Run keeps the deadlines, and cuts off the clients that hold memory and are slow about it
// while it is short. When ctx ends it cuts off all, and waits until the server has let go of them.
func (l *Listener) Run(ctx context.Context) {
	ticker := time.NewTicker(haste / 3)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.setNearDeadlines()
			l.hurry()
		case <-ctx.Done():
			l.mu.Lock()
			for c := range l.open {
				l.cut(c)
			}
			l.mu.Unlock()
			l.served.Wait()
			return
		}
	}
}

func (l *Listener) hurry() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var deaf []*conn
	crowded, overdue := l.room.waiting.Load() > 0, time.Now().Add(-haste).UnixNano()
	for c := range l.open {
		switch {
		case c.since.Load() > overdue:
		case c.writing.Load():
			deaf = append(deaf, c)
		case crowded && c.holdsUpRoom.Load():
			// Its handler then tells it why.
			_ = c.SetReadDeadline(time.Now())
		}
	}
	for len(deaf) > stalledReplies {
		longest := slices.MinFunc(deaf, func(a, b *conn) int { return cmp.Compare(a.since.Load(), b.since.Load()) })
		l.cut(longest)
		deaf = slices.DeleteFunc(deaf, func(c *conn) bool { return c == longest })
	}
}

// cut needs the lock.
func (l *Listener) cut(c *conn) {
	delete(l.open, c)
	c.dropHeader()
	c.Conn.Close()
}

// Track is the server's ConnState.
func (l *Listener) Track(outer net.Conn, state http.ConnState) {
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

type connKey struct{}

// Context is the server's ConnContext.
func (*Listener) Context(ctx context.Context, outer net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, unwrap(outer))
}

func unwrap(outer net.Conn) *conn {
	if secure, ok := outer.(*tls.Conn); ok {
		outer = secure.NetConn()
	}
	return outer.(*conn)
}

// connOf gives a request from another listener a connection that shares nothing.
func connOf(r *http.Request) *conn {
	if c, ok := r.Context().Value(connKey{}).(*conn); ok {
		return c
	}
	return &conn{listener: &Listener{room: newRoom(0)}}
}

// Mark notes that a request's header has arrived. ReadBody notes the same of its body.
func Mark(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			connOf(r).phase.Store(atWork)
		} else {
			connOf(r).phase.Store(inBody)
		}
		next.ServeHTTP(w, r)
	})
}

// Favour makes the connection of a SOAP call one of the last to be closed.
func Favour(r *http.Request) { connOf(r).isCaller.Store(true) }

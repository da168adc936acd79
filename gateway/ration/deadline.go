package ration

import (
	"errors"
	"net"
	"sync"
	"time"
)

// nearness is how far ahead a deadline has to be set. It spans several of the listener's rounds.
const nearness = 5 * time.Second

// deadline is that of one direction of a connection. A server moves them many times
// in each call, and few ever come near. So only those that do cost a timer.
type deadline struct {
	mu    sync.Mutex
	due   time.Time
	isSet bool
}

func (d *deadline) move(due time.Time, conn net.Conn, set func(net.Conn, time.Time) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.due = due; !d.isNear() && !d.isSet {
		return nil
	}
	d.isSet = !due.IsZero()
	return set(conn, due)
}

func (d *deadline) setIfNear(conn net.Conn, set func(net.Conn, time.Time) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.isSet && d.isNear() {
		d.isSet = true
		_ = set(conn, d.due) // fails only once the connection is closed
	}
}

func (d *deadline) isNear() bool { return !d.due.IsZero() && time.Until(d.due) < nearness }

func (c *conn) SetReadDeadline(due time.Time) error {
	return c.readBy.move(due, c.Conn, net.Conn.SetReadDeadline)
}

func (c *conn) SetWriteDeadline(due time.Time) error {
	return c.writeBy.move(due, c.Conn, net.Conn.SetWriteDeadline)
}

func (c *conn) SetDeadline(due time.Time) error {
	return errors.Join(c.SetReadDeadline(due), c.SetWriteDeadline(due))
}

func (l *Listener) setNearDeadlines() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.open {
		c.readBy.setIfNear(c.Conn, net.Conn.SetReadDeadline)
		c.writeBy.setIfNear(c.Conn, net.Conn.SetWriteDeadline)
	}
}

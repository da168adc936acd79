//go:build unix

package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/jobgate/jobgate/workerd/internal/wake"
	"github.com/jobgate/jobgate/workerd/job"
)

// channel is our end of the job's descriptor 3, and of every connection that
// its processes make to JOB_CHANNEL.
//
// Read takes from the oldest first. So a line comes after all that was written
// before its connection was made.
type channel struct {
	arrived    wake.Signal
	goroutines sync.WaitGroup

	mu      sync.Mutex
	clients []*client // descriptor 3 first
	sent    []byte    // every line so far, since each client gets them all
	ended   bool

	// These belong to Read.
	merger  lineMerger
	unread  bytes.Buffer
	drained bool
}

type client struct {
	file *os.File

	// These are guarded by the channel's mutex.
	delivered int // bytes of sent
	flushing  bool

	// These belong to Read.
	partial  []byte // the start of a line
	finished bool
}

func (s *streams) openChannel(longestLine int) error {
	ends, err := newSocketPair()
	if err != nil {
		return err
	}
	c := &channel{arrived: wake.New()}
	c.merger = lineMerger{to: &c.unread, longest: longestLine}
	c.add(ends[0])
	s.channel, s.jobEnds = c, append(s.jobEnds, uintptr(ends[1]))
	s.variable, err = job.SocketVariable(ends[1])
	return err
}

// admit lets the processes of a tree connect.
func (c *channel) admit(t *tree, dir *runDir) {
	if dir == nil {
		return
	}
	dir.listener.attach(func(connection int) {
		if pid, err := peerOf(connection); err == nil && t.excludes(pid) {
			_ = syscall.Close(connection)
		} else {
			c.add(connection)
		}
	})
}

func (c *channel) add(fd int) {
	cl := &client{file: pollable(fd)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clients = append(c.clients, cl)
	c.deliver(cl)
	c.goroutines.Go(func() { onReadable(cl.file, c.arrived.Raise) })
}

func (c *channel) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.arrived.Raise()
}

func (c *channel) close() {
	c.end()
	c.mu.Lock()
	clients := c.clients
	c.clients = nil
	c.mu.Unlock()
	for _, cl := range clients {
		cl.file.Close()
	}
	c.goroutines.Wait()
}

// Read looks at each client once more after the end, so a survivor cannot keep the reader.
func (c *channel) Read(p []byte) (int, error) {
	for c.unread.Len() == 0 && len(p) > 0 {
		if c.drained {
			return 0, io.EOF
		}
		<-c.arrived
		c.mu.Lock()
		clients := slices.Clone(c.clients)
		c.drained = c.ended
		c.mu.Unlock()
		for i, cl := range clients {
			c.receive(cl, p)
			if cl.finished || c.drained {
				c.merger.flush(&cl.partial)
			}
			if cl.finished && i > 0 {
				c.drop(cl)
			}
		}
	}
	return c.unread.Read(p)
}

// receive takes all that a client has written so far.
func (c *channel) receive(cl *client, buffer []byte) {
	control(cl.file, func(fd uintptr) {
		read := func(buffer []byte) (full bool) {
			n, err := syscall.Read(int(fd), buffer)
			if cl.finished = n <= 0 && !errors.Is(err, syscall.EAGAIN); n > 0 {
				c.merger.add(&cl.partial, buffer[:n])
				c.arrived.Raise() // its end may be next
			}
			return n == len(buffer)
		}
		if !cl.finished && read(buffer) {
			read(make([]byte, bytesWaiting(fd)+1))
		}
	})
}

// drop closes a connection, which tells its client that its lines have been taken.
func (c *channel) drop(cl *client) {
	c.mu.Lock()
	c.clients = slices.DeleteFunc(c.clients, func(other *client) bool { return other == cl })
	c.mu.Unlock()
	cl.file.Close()
}

func (c *channel) send(line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, line...)
	for _, cl := range c.clients {
		c.deliver(cl)
	}
}

// deliver writes at once if it can, so that a stop line is there before the
// signal that follows it.
func (c *channel) deliver(cl *client) {
	if cl.flushing || cl.delivered == len(c.sent) {
		return
	}
	cl.delivered += writeNow(cl.file, c.sent[cl.delivered:])
	if cl.flushing = cl.delivered < len(c.sent); cl.flushing {
		c.goroutines.Go(func() { c.flush(cl) })
	}
}

func (c *channel) flush(cl *client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for cl.delivered < len(c.sent) {
		batch := c.sent[cl.delivered:]
		c.mu.Unlock()
		_, _ = cl.file.Write(batch) // fails only when nobody can read it any more
		c.mu.Lock()
		cl.delivered += len(batch)
	}
	cl.flushing = false
}

package process

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sys/windows"

	"github.com/jobgate/jobgate/workerd/job"
)

const (
	// listeners is how many processes can open the channel in the same instant
	// without being told that it is busy. cmd.exe does not try again.
	listeners = 16
	// wakeKey is the completion key that belongs to no client.
	wakeKey = 0
)

// channel is a named pipe that any number of the job's processes may open.
//
// It has no inbound buffer, so a client's write returns only when it has been
// read, and one goroutine does all the reading. So a line that was written after
// another comes after it, even from another client.
type channel struct {
	reports *io.PipeReader
	lines   *io.PipeWriter
	name    string
	serving sync.Once
	done    chan struct{}

	mu    sync.Mutex
	port  windows.Handle // 0 once closed
	sent  []byte         // every line so far, since each client gets them all
	ended bool

	// These belong to the goroutine in serve.
	clients  map[uintptr]*client
	lastKey  uintptr
	buffer   []byte
	reading  windows.Overlapped
	event    windows.Handle
	merger   lineMerger
	tree     *tree
	draining bool
	failure  error
}

// client is one instance of the pipe. Windows writes into it, so it stays in
// clients for as long as an operation is under way.
type client struct {
	pipe              windows.Handle
	inbound, outbound windows.Overlapped
	connected, closed bool
	writing           bool
	partial           []byte // the start of a line
	unsent            []byte // what a write is taking from
	delivered         int    // bytes of sent
}

func (s *streams) openChannel(longestLine int) error {
	port, err := windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1)
	if err != nil {
		return err
	}
	event, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		_ = windows.CloseHandle(port)
		return err
	}
	c := &channel{
		name: newPipeName(), port: port, event: event, done: make(chan struct{}),
		clients: map[uintptr]*client{}, buffer: make([]byte, pipeBuffer),
	}
	c.reports, c.lines = io.Pipe()
	c.merger = lineMerger{to: c.lines, longest: longestLine}
	s.channel, s.variable = c, job.EnvChannel+"="+c.name
	for range listeners {
		c.listen()
	}
	return c.failure
}

// admit lets the processes of a tree connect.
func (c *channel) admit(t *tree, _ *runDir) {
	c.serving.Do(func() {
		c.tree = t
		go c.serve()
	})
}

// listener is Unix's. A named pipe is in no folder.
type listener struct{}

func listen(string) (*listener, error) { return &listener{}, nil }

func (*listener) variables(string) []string { return nil }

func (*listener) exists(string) bool { return true }

func (*listener) detach() {}

func (*listener) close() {}

func (c *channel) Read(p []byte) (int, error) { return c.reports.Read(p) }

func (c *channel) send(line []byte) { c.update(func() { c.sent = append(c.sent, line...) }) }

func (c *channel) end() { c.update(func() { c.ended = true }) }

func (c *channel) close() {
	c.end()
	c.admit(&tree{}, nil) // after a failed start, serve has yet to free the pipes
	c.reports.Close()
	<-c.done
}

func (c *channel) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.port != 0 {
		change()
		_ = windows.PostQueuedCompletionStatus(c.port, 0, wakeKey, nil)
	}
}

func (c *channel) serve() {
	defer close(c.done)
	for len(c.clients) > 0 {
		var count uint32
		var key uintptr
		var operation *windows.Overlapped
		err := windows.GetQueuedCompletionStatus(c.port, &count, &key, &operation, windows.INFINITE)
		switch cl := c.clients[key]; {
		case cl == nil:
			c.wake()
		case operation == &cl.outbound:
			cl.writing = false
			cl.delivered += int(count)
			if err == nil {
				c.write(cl)
			}
		case !cl.connected:
			c.accept(cl)
		default:
			c.read(cl)
			c.awaitData(cl)
		}
		if cl := c.clients[key]; cl != nil && cl.closed && !cl.writing {
			delete(c.clients, key)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = windows.CloseHandle(c.port)
	_ = windows.CloseHandle(c.event)
	c.port = 0
	c.lines.CloseWithError(c.failure)
}

func (c *channel) wake() {
	c.mu.Lock()
	c.draining = c.ended
	c.mu.Unlock()
	for _, cl := range c.clients {
		if c.draining && !cl.closed {
			_ = windows.CancelIoEx(cl.pipe, nil)
		}
		c.write(cl)
	}
}

func (c *channel) listen() {
	flags := uint32(windows.PIPE_ACCESS_DUPLEX)
	if c.lastKey == 0 {
		flags |= windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	}
	pipe, err := newPipeInstance(c.name, flags, windows.PIPE_UNLIMITED_INSTANCES, 0)
	if err == nil {
		c.lastKey++
		if _, err = windows.CreateIoCompletionPort(pipe, c.port, c.lastKey, 0); err != nil {
			_ = windows.CloseHandle(pipe)
		}
	}
	if err != nil {
		c.failure = fmt.Errorf("cannot listen on the report channel: %w", err)
		return
	}
	cl := &client{pipe: pipe}
	c.clients[c.lastKey] = cl
	if !underWay(windows.ConnectNamedPipe(pipe, &cl.inbound)) {
		// A client was quicker, and Windows posts nothing for that.
		_ = windows.PostQueuedCompletionStatus(c.port, 0, c.lastKey, &cl.inbound)
	}
}

// underWay tells whether an operation will show up at the completion port.
func underWay(err error) bool { return err == nil || errors.Is(err, windows.ERROR_IO_PENDING) }

// accept replaces the listener before it reads, so that a client that comes
// after this one's write always finds one.
func (c *channel) accept(cl *client) {
	cl.connected = true
	if !c.draining {
		c.listen()
	}
	if !isMember(c.tree, cl.pipe) {
		c.drop(cl)
		return
	}
	c.read(cl)
	c.awaitData(cl)
	c.write(cl)
}

// isMember can rely on a client that writes being alive, since its write waits for us.
var isMember = func(t *tree, pipe windows.Handle) bool {
	var pid uint32
	err := windows.GetNamedPipeClientProcessId(pipe, &pid)
	members, _ := t.members()
	return err == nil && slices.Contains(members, int(pid))
}

// awaitData asks for no bytes, which ends when there are some and leaves their
// writer waiting.
func (c *channel) awaitData(cl *client) {
	cl.inbound = windows.Overlapped{}
	if c.draining || !underWay(windows.ReadFile(cl.pipe, c.buffer[:0], nil, &cl.inbound)) {
		c.drop(cl)
	}
}

// read takes what a client is writing, if anything, and passes on whole lines.
func (c *channel) read(cl *client) {
	if bytesWaiting(uintptr(cl.pipe)) == 0 {
		return
	}
	var count uint32
	c.reading = windows.Overlapped{HEvent: c.event | 1} // the low bit keeps it from the port
	if underWay(windows.ReadFile(cl.pipe, c.buffer, nil, &c.reading)) {
		_ = windows.GetOverlappedResult(cl.pipe, &c.reading, &count, true)
	}
	c.merger.add(&cl.partial, c.buffer[:count])
}

func (c *channel) drop(cl *client) {
	c.merger.flush(&cl.partial)
	cl.closed = true
	_ = windows.CloseHandle(cl.pipe) // which cancels a write
}

func (c *channel) write(cl *client) {
	if !cl.connected || cl.closed || cl.writing || c.draining {
		return
	}
	c.mu.Lock()
	cl.unsent = c.sent[cl.delivered:]
	c.mu.Unlock()
	if len(cl.unsent) > 0 {
		cl.outbound = windows.Overlapped{}
		cl.writing = underWay(windows.WriteFile(cl.pipe, cl.unsent, nil, &cl.outbound))
	}
}

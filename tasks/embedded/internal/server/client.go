package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	resp "github.com/alicebob/miniredis/v2/server"

	"github.com/jobgate/jobgate/tasks/embedded/internal/keyspace"
)

const (
	inputSize = 16 << 10
	// maxPipeline bounds the commands of one client in a batch, and so the wait of the others.
	maxPipeline = 1000
)

// client is a connection that has given the password.
type client struct {
	server *Server
	conn   net.Conn
	input  *bufio.Reader
	outbox *outbox
	multi  *transaction
	woken  atomic.Bool

	// These belong to the goroutine of Run.
	peer     *resp.Peer // writes into reply
	reply    bytes.Buffer
	channels map[string]struct{}
}

func (s *Server) serveClient(ctx context.Context, conn net.Conn, input *bufio.Reader, login []string) {
	s.clients.Add(1)
	defer s.clients.Add(-1)
	c := &client{
		server: s, conn: conn, input: bufio.NewReaderSize(input, inputSize),
		outbox: newOutbox(conn), channels: map[string]struct{}{},
	}
	c.peer = resp.NewPeer(bufio.NewWriter(&c.reply))

	var sending sync.WaitGroup
	sending.Go(c.outbox.run)
	defer sending.Wait()
	defer c.outbox.close()
	defer context.AfterFunc(ctx, c.outbox.close)()

	calls, err := []*call{c.prepare(login)}, error(nil)
	for c.exchange(ctx, calls) && err == nil {
		calls, err = c.readCalls()
	}
	c.submit(ctx, &request{leaving: true})
}

// readCalls reads one command and those that came with it. An error ends the
// connection, once the calls are answered.
func (c *client) readCalls() (calls []*call, err error) {
	for {
		command, err := readCommand(c.input, clientLimits)
		switch {
		case errors.Is(err, errProtocol):
			return append(calls, &call{reply: errorReply(err)}), err
		case err != nil:
			return calls, err
		case command[0] == "QUIT":
			return append(calls, &call{reply: statusReply("OK")}), io.EOF
		}
		calls = append(calls, c.prepare(command))
		if c.input.Buffered() == 0 || len(calls) == maxPipeline || keyspace.MayWait(command[0]) {
			return calls, nil
		}
	}
}

func (c *client) prepare(command []string) *call {
	if name := command[0]; name == "AUTH" || name == "HELLO" {
		switch err := c.server.checkPassword(command); {
		case err != nil && (name == "AUTH" || errors.Is(err, errWrongPassword)):
			return &call{reply: errorReply(err)}
		case name == "AUTH":
			return &call{reply: statusReply("OK")}
		}
	}
	if c.multi != nil || command[0] == "MULTI" {
		return c.transact(command)
	}
	return &call{commands: [][]string{command}}
}

// exchange has calls answered, and reports whether the connection is still of use.
func (c *client) exchange(ctx context.Context, calls []*call) bool {
	if len(calls) == 0 || !c.submit(ctx, &request{calls: calls}) {
		return false
	}
	wait := calls[len(calls)-1].wait
	if wait == nil {
		return true
	}
	var deadline time.Time
	if wait.Timeout > 0 {
		deadline = time.Now().Add(wait.Timeout)
	}
	for wait != nil {
		if !c.sleep(deadline) {
			return false
		}
		retry := &call{commands: [][]string{wait.Retry}, timedOut: !deadline.IsZero() && !time.Now().Before(deadline)}
		if !c.submit(ctx, &request{calls: []*call{retry}}) {
			return false
		}
		wait = retry.wait
	}
	return c.conn.SetReadDeadline(time.Time{}) == nil
}

// sleep returns true when the client is woken or the deadline has come. It
// sleeps in a read, so that it notices when the client hangs up.
func (c *client) sleep(deadline time.Time) bool {
	_ = c.conn.SetReadDeadline(deadline)
	if c.woken.Load() {
		return true
	}
	_, err := c.input.Peek(inputSize)
	if err == nil {
		c.outbox.send(errorReply(errors.New("ERR too many commands were sent behind one that blocks")))
	}
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func (c *client) wake() {
	c.woken.Store(true)
	_ = c.conn.SetReadDeadline(time.Unix(1, 0))
}

// submit returns true when a batch has served the request, or false if the server stops first.
func (c *client) submit(ctx context.Context, r *request) bool {
	r.client, r.served = c, make(chan struct{})
	select {
	case c.server.requests <- r:
	case <-ctx.Done():
		return false
	}
	select {
	case <-r.served:
		return true
	case <-ctx.Done():
		return false
	}
}

// takeReply returns what has been written to the client's peer.
func (c *client) takeReply() []byte {
	c.peer.Flush()
	reply := c.reply.Bytes()
	c.reply = bytes.Buffer{}
	return reply
}

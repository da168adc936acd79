package server

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/jobgate/jobgate/tasks/embedded/internal/disk"
	"github.com/jobgate/jobgate/tasks/embedded/internal/keyspace"
)

// request is what one client brings to a batch.
type request struct {
	client  *client
	calls   []*call
	leaving bool
	served  chan struct{}
}

// call is what gets one reply. Without commands, it comes with that reply.
type call struct {
	commands    [][]string
	transaction bool
	timedOut    bool

	reply    []byte
	messages []message
	wait     *keyspace.Wait // if set, the reply is not sent
}

// serveBatch runs every waiting request, saves them in one commit, and only
// then answers. Requests that come meanwhile share the next commit, so a lone
// writer waits for nobody and many share their syncs.
func (s *Server) serveBatch(first *request) error {
	batch := s.gather(first)
	s.keys.Begin(s.usage().isOver())
	s.runAll(batch, nil)
	if err := s.keys.Save(); errors.Is(err, disk.ErrBroken) {
		// Neither a success nor a refusal would be true, so nobody is answered.
		return err
	} else if err != nil {
		s.writeErrorLog.Do(func() { s.log.Error("the embedded store cannot write to its disk, and refuses changes", "error", err) })
		// The batch is undone, and its readers may have seen its writes.
		s.runAll(batch, fmt.Errorf("MISCONF the embedded store cannot write to its disk, so nothing was changed: %w", err))
	}
	for _, r := range batch {
		s.answer(r)
	}
	for waiter, keys := range s.waiters {
		if slices.ContainsFunc(keys, s.keys.Wrote) {
			delete(s.waiters, waiter)
			waiter.wake()
		}
	}
	return nil
}

func (s *Server) gather(first *request) []*request {
	batch := []*request{first}
	for {
		select {
		case next := <-s.requests:
			batch = append(batch, next)
		default:
			return batch
		}
	}
}

// runAll gives each call its reply. Those whose writes are refused get refusal.
func (s *Server) runAll(batch []*request, refusal error) {
	for _, r := range batch {
		for _, c := range r.calls {
			if (c.commands != nil || c.transaction) && s.run(r.client, c) {
				c.reply, c.messages = errorReply(refusal), nil
			}
		}
	}
}

func (s *Server) run(from *client, c *call) (refused bool) {
	s.current, c.messages, c.wait = c, nil, nil
	defer func() { s.current = nil }()
	var replies [][]byte
	if c.transaction {
		if err := s.keys.CheckSpace(c.commands); err != nil {
			c.reply = errorReply(err)
			return false
		}
		replies = append(replies, fmt.Appendf(nil, "*%d\r\n", len(c.commands)))
	}
	for _, command := range c.commands {
		outcome, err := s.do(from, command)
		reply := from.takeReply()
		if err != nil {
			reply = errorReply(err)
		}
		replies, refused = append(replies, reply), refused || outcome.Refused
		if !c.transaction && !c.timedOut {
			c.wait = outcome.Wait
		}
	}
	c.reply = bytes.Join(replies, nil)
	return refused
}

func (s *Server) do(from *client, command []string) (keyspace.Outcome, error) {
	switch name, args := command[0], command[1:]; {
	case name == "SUBSCRIBE" && len(args) > 0:
		s.subscribe(from, args)
	case name == "UNSUBSCRIBE":
		s.unsubscribe(from, args)
	case len(from.channels) > 0 && !from.peer.Resp3:
		return keyspace.Outcome{}, answerSubscriber(from, name, args)
	case name == "INFO":
		from.peer.WriteBulk(s.info())
	default:
		return s.keys.Do(from.peer, command)
	}
	return keyspace.Outcome{}, nil
}

func (s *Server) answer(r *request) {
	delete(s.waiters, r.client)
	if r.leaving {
		for channel := range r.client.channels {
			s.leave(r.client, channel)
		}
	}
	for _, c := range r.calls {
		if c.wait != nil {
			r.client.woken.Store(false)
			s.waiters[r.client] = c.wait.Keys
		} else {
			r.client.outbox.send(c.reply)
		}
		for _, m := range c.messages {
			m.deliver()
		}
	}
	close(r.served)
}

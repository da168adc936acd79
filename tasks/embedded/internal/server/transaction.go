package server

import (
	"errors"

	"github.com/jobgate/jobgate/tasks/embedded/internal/keyspace"
)

// transaction gathers the commands between MULTI and EXEC into one call.
type transaction struct {
	commands [][]string
	aborted  bool
}

func (c *client) transact(command []string) *call {
	open := c.multi
	switch name := command[0]; {
	case open == nil:
		c.multi = &transaction{}
		return &call{reply: statusReply("OK")}
	case name == "MULTI":
		return &call{reply: errorReply(errors.New("ERR MULTI calls can not be nested"))}
	case name == "DISCARD":
		c.multi = nil
		return &call{reply: statusReply("OK")}
	case name == "EXEC":
		c.multi = nil
		if open.aborted {
			return &call{reply: errorReply(errors.New("EXECABORT Transaction discarded because of previous errors"))}
		}
		return &call{commands: open.commands, transaction: true}
	}
	if err := keyspace.Check(command[0], len(command)-1); err != nil {
		open.aborted = true
		return &call{reply: errorReply(err)}
	}
	open.commands = append(open.commands, command)
	return &call{reply: statusReply("QUEUED")}
}

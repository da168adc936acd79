package conn

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/lua"
)

// Kind says how a script is treated by replicas and by a full Redis.
type Kind int

const (
	// Durable is a change that waits for replicas, and may run in a full Redis.
	Durable Kind = iota
	// NewWork waits for replicas too, and a full Redis refuses it.
	NewWork
	// Transient reads, or writes what a failover may lose because it is soon written again.
	Transient
)

// Script is a Lua file, put together with its includes when it is first run.
type Script struct {
	name            string
	kind            Kind
	linked          func() lua.Linked
	usual, whenFull func() *redis.Script
}

// NewScript reads a file, named without ".lua". It panics if there is none.
func NewScript(files fs.FS, name string, kind Kind) Script {
	source, err := fs.ReadFile(files, name+".lua")
	if err != nil {
		panic(err)
	}
	linked := sync.OnceValue(func() lua.Linked { return lua.Link(strings.ReplaceAll(string(source), "\r", "")) })
	behind := func(prelude string) func() *redis.Script {
		return sync.OnceValue(func() *redis.Script { return redis.NewScript(prelude + linked().Text) })
	}
	return Script{name: name, kind: kind, linked: linked, usual: behind(""), whenFull: behind(pastLimit)}
}

// absentKey never exists, so deleting it is a write that changes nothing.
const absentKey = "jobgate:nothing"

// pastLimit lets a script run although Redis is past maxmemory, where only a script's
// first write can be refused, and a deletion never is.
const pastLimit = "redis.call('DEL', '" + absentKey + "') "

// Run takes names and values in turn, as the script's legend lists them.
func (c *Conn) Run(ctx context.Context, script Script, named ...any) (any, error) {
	args, err := script.linked().Bind(named...)
	if err != nil {
		return nil, fmt.Errorf("%s.lua: %w", script.name, err)
	}
	reply, err := c.send(ctx, script, script.usual(), args)
	if hasCode(err, outOfMemoryCode) {
		if script.kind == NewWork {
			return nil, Full("it is past its limit (maxmemory)", 0)
		}
		reply, err = c.send(ctx, script, script.whenFull(), args)
	}
	return reply, StoreError(err)
}

func (c *Conn) send(ctx context.Context, script Script, text *redis.Script, args []any) (any, error) {
	if c.replicas.need == 0 || script.kind == Transient {
		return text.Run(ctx, c.Redis, nil, args...).Result()
	}
	return c.runConfirmed(ctx, script, text, args)
}

package conn

import (
	"context"
	"crypto/rand"
	"sync"
)

// RunOnce runs a script that wraps its work in once().
func (c *Conn) RunOnce(ctx context.Context, script Script, args ...any) (any, error) {
	stream := c.streams.take()
	defer c.streams.put(stream)
	return c.Run(ctx, script, append([]any{"stream", stream.name, "sequence", stream.sequence}, args...)...)
}

// A requestStream carries one call at a time; see lua/lib/once.lua.
type requestStream struct {
	name     string
	sequence int64
}

type requestStreams struct {
	mu   sync.Mutex
	free []requestStream
}

func (l *requestStreams) take() requestStream {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.free) == 0 {
		return requestStream{name: rand.Text(), sequence: 1}
	}
	last := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	last.sequence++
	return last
}

func (l *requestStreams) put(used requestStream) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, used)
}

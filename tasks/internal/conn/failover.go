package conn

import (
	"context"
	"net"
	"sync"

	"github.com/redis/go-redis/v9"
)

// primary is a hook that notices a failover by the address of a new connection, and
// closes those to the old primary. go-redis leaves subscriptions where they are,
// and a server that is frozen or cut off never ends them.
type primary struct {
	mu      sync.Mutex
	address string
	term    context.Context
	endTerm context.CancelFunc
}

// termOf returns a context that ends when another address becomes the primary's.
func (p *primary) termOf(address string) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if address != p.address {
		if p.endTerm != nil {
			p.endTerm()
		}
		p.address = address
		p.term, p.endTerm = context.WithCancel(context.Background())
	}
	return p.term
}

func (p *primary) DialHook(dial redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return primaryConn{conn, context.AfterFunc(p.termOf(conn.RemoteAddr().String()), func() { conn.Close() })}, nil
	}
}

func (*primary) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (*primary) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

type primaryConn struct {
	net.Conn
	forget func() bool
}

func (c primaryConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

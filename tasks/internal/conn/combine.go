package conn

import (
	"context"
	"slices"
	"sync"
)

// MostCombinedBytes bounds the batches that share a script.
const MostCombinedBytes = 256 << 10

// Combiner lets concurrent calls share one script, since a round trip costs far
// more than the work in it. A lone call goes at once; those that come while it is
// under way go together in the next.
type Combiner[In, Out any] struct {
	// Send answers the first of the calls, at least one, in order.
	Send func(context.Context, []In) ([]Out, error)

	mu      sync.Mutex
	senders int
	waiting []*combined[In, Out]
}

type combined[In, Out any] struct {
	ctx  context.Context
	in   In
	out  Out
	err  error
	done chan struct{}
}

const (
	// mostCombined keeps a shared script short.
	mostCombined = 200
	// So many waiting calls start another script, up to mostSenders at once. With
	// only one, this process and Redis would each be idle half the time.
	enoughCombined, mostSenders = 24, 3
)

// Call returns the answer to one call.
func (c *Combiner[In, Out]) Call(ctx context.Context, in In) (out Out, err error) {
	c.mu.Lock()
	if c.senders == 0 {
		c.senders++
		c.mu.Unlock()
		return c.sendAlone(ctx, in)
	}
	call := &combined[In, Out]{ctx: ctx, in: in, done: make(chan struct{})}
	if c.waiting = append(c.waiting, call); len(c.waiting) >= enoughCombined && c.senders < mostSenders {
		c.senders++
		go c.sendAll(c.waiting)
		c.waiting = nil
	}
	c.mu.Unlock()
	select {
	case <-call.done:
		return call.out, call.err
	case <-ctx.Done():
		return out, Unavailable(ctx.Err())
	}
}

// sendAlone stays on the caller's goroutine, since waking another would delay a lone call.
func (c *Combiner[In, Out]) sendAlone(ctx context.Context, in In) (out Out, err error) {
	outs, err := c.Send(ctx, []In{in})
	if calls := c.refill(nil); len(calls) > 0 {
		go c.sendAll(calls)
	}
	if err != nil {
		return out, err
	}
	return outs[0], nil
}

func (c *Combiner[In, Out]) sendAll(calls []*combined[In, Out]) {
	for ; len(calls) > 0; calls = c.refill(calls) {
		ins := make([]In, min(len(calls), mostCombined))
		for i := range ins {
			ins[i] = calls[i].in
		}
		// No one caller may cancel what others wait for. The client's timeouts bound it.
		outs, err := c.Send(context.Background(), ins)
		if err != nil {
			// The calls behind would only wait out the same outage.
			outs = make([]Out, len(calls))
		}
		for i, out := range outs {
			calls[i].out, calls[i].err = out, err
			close(calls[i].done)
		}
		calls = calls[len(outs):]
	}
}

// refill adds the new calls to those left over, without any whose caller has gone.
func (c *Combiner[In, Out]) refill(left []*combined[In, Out]) []*combined[In, Out] {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := slices.DeleteFunc(slices.Concat(left, c.waiting), func(call *combined[In, Out]) bool { return call.ctx.Err() != nil })
	if c.waiting = nil; len(calls) == 0 {
		c.senders--
	}
	return calls
}

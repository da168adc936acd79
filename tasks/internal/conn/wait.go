package conn

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/backoff"
)

const (
	// maxWaits bounds the connections that block on queues. Further queues are polled.
	maxWaits = 128
	// BlockFor bounds one blocking command, so that a dead connection is noticed.
	BlockFor = 20 * time.Second
	// PollEvery bounds a wait for what Redis cannot signal: a free slot, a resumed queue.
	PollEvery = time.Second
	// ShortBackoff bounds the pause of a worker that keeps losing the race for new jobs.
	ShortBackoff = 100 * time.Millisecond
)

// Sleep sleeps for a time that doubles with each failure, with jitter.
func Sleep(ctx context.Context, first time.Duration, failures int, longest time.Duration) {
	length := backoff.Delay(first, longest, failures)
	backoff.Sleep(ctx, length/2+rand.N(length/2+1))
}

// waits shares one blocking command among all who wait for the same thing.
// go-redis cannot interrupt such a command, so it outlives callers that give up.
type waits struct {
	redis  *redis.Client
	ctx    context.Context
	cancel context.CancelFunc
	joined sync.WaitGroup

	mu      sync.Mutex
	blocked map[string]*wait
}

// wait is one blocking command.
type wait struct {
	returned chan struct{}
	timedOut bool
}

type blockingCommand func(context.Context, *redis.Client) error

func newWaits(client *redis.Client) *waits {
	ctx, cancel := context.WithCancel(context.Background())
	return &waits{redis: client, ctx: ctx, cancel: cancel, blocked: map[string]*wait{}}
}

// Await returns when the named command has, or after a pause if no connection is free.
func (w *waits) Await(ctx context.Context, name string, command blockingCommand) (timedOut bool) {
	shared := w.join(name, command)
	if shared == nil {
		Sleep(ctx, PollEvery, 1, PollEvery)
		return false
	}
	select {
	case <-shared.returned:
		return shared.timedOut
	case <-ctx.Done():
		return false
	}
}

func (w *waits) join(name string, command blockingCommand) *wait {
	w.mu.Lock()
	defer w.mu.Unlock()
	if shared, ok := w.blocked[name]; ok || len(w.blocked) == maxWaits || w.ctx.Err() != nil {
		return shared
	}
	shared := &wait{returned: make(chan struct{})}
	w.blocked[name] = shared
	w.joined.Go(func() {
		err := command(w.ctx, w.redis)
		if shared.timedOut = errors.Is(err, redis.Nil); err != nil && !shared.timedOut {
			Sleep(w.ctx, ShortBackoff, 1, ShortBackoff)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.blocked, name)
		close(shared.returned)
	})
	return shared
}

func (w *waits) close() {
	w.mu.Lock()
	w.cancel()
	w.mu.Unlock()
	w.redis.Close()
	w.joined.Wait()
}

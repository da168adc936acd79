package tasks

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// maxWaits bounds the connections that block on queues. Further queues are polled.
	maxWaits = 128
	// blockFor bounds one blocking command, so that a dead connection is noticed.
	blockFor = 20 * time.Second
	// longestPause bounds a wait for what Redis cannot signal: a free seat, a resumed queue.
	longestPause = time.Second
	// longestYield bounds the pause of a worker that keeps losing the race for new jobs.
	longestYield = 100 * time.Millisecond
)

// Pace holds back a worker whose last claims, so many in a row, got no job. After
// QueueEmpty, call AwaitWork next; after any other miss, claim again.
func Pace(ctx context.Context, miss Miss, misses int) {
	if miss != QueueEmpty {
		pause(ctx, 10*time.Millisecond, misses, longestPause)
	} else if misses > 1 {
		// A new job wakes every idle worker, so those that lose stand back a little.
		pause(ctx, time.Millisecond, misses-1, longestYield)
	}
}

// AwaitWork returns when a type's queue may have a job, or when ctx ends. It takes nothing.
func (s *Store) AwaitWork(ctx context.Context, jobType string) {
	pending := "asynq:{" + Queue(jobType) + "}:pending"
	// Moving a list's last item to where it is changes nothing, but blocks on an empty list.
	peek := func(ctx context.Context, client *redis.Client) error {
		return client.BLMove(ctx, pending, pending, "RIGHT", "RIGHT", blockFor).Err()
	}
	for timedOut := true; timedOut; {
		timedOut = s.waits.await(ctx, pending, peek)
	}
}

// pause sleeps for a time that doubles with each round, with jitter.
func pause(ctx context.Context, first time.Duration, round int, longest time.Duration) {
	length := min(first<<min(max(round-1, 0), 16), longest)
	select {
	case <-time.After(length/2 + rand.N(length/2+1)):
	case <-ctx.Done():
	}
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

// await returns when the named command has, or after a pause if no connection is free.
func (w *waits) await(ctx context.Context, name string, command blockingCommand) (timedOut bool) {
	shared := w.join(name, command)
	if shared == nil {
		pause(ctx, longestPause, 1, longestPause)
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
			pause(w.ctx, longestYield, 1, longestYield)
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

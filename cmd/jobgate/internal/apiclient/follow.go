package apiclient

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

const (
	// rereadEvery catches what sends no event: output, a new reason to wait, a change by an Asynq tool.
	rereadEvery = time.Second
	// A job that reports all the time is read at this pace, after a first burst.
	readsASecond, firstReads = 10, 8
)

// Follower is told about the jobs that Follow follows.
type Follower struct {
	// Seen gets a job each time it is read, changed or not. A deleted job has the status NotFound.
	Seen func(api.Job) error
	// Lost gets the cause when an outage begins, and nil when it is over.
	Lost func(error)
}

// Ended reports whether Follow is done with a job of this status.
func Ended(status tasks.Status) bool { return status.Final() || status == tasks.NotFound }

// Follow returns when all the jobs have ended. It reads the first open one whenever it
// may have changed, and the others once they end, so a large batch costs little. It
// outlasts outages. The ids must be spelt as the gateway gave them.
func (c *Client) Follow(ctx context.Context, ids []string, follower Follower) error {
	f := &following{client: c, seen: follower.Seen, queue: ids, open: map[string]bool{}, ended: map[string]bool{}, news: make(chan struct{}, 1)}
	for _, id := range ids {
		f.open[id] = true
	}
	if len(ids) > 1 {
		ids = nil // too many for a URL
	}
	ctx, stop := context.WithCancel(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer stop()
	// Without events the rereads still get there, and meet the same refusal if there is one.
	listener.Go(func() { _ = c.Events(ctx, ids, f.onMessage) })

	pace := rate.NewLimiter(readsASecond, firstReads)
	for wasLost := false; ; time.Sleep(pace.Reserve().Delay()) {
		err := f.catchUp(ctx)
		isLost := exit.CodeOf(err) == exit.Unreachable
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !isLost:
			return err
		case isLost != wasLost:
			follower.Lost(err)
		}
		if wasLost = isLost; len(f.queue) == 0 {
			return nil
		}
		select {
		case <-f.news:
		case <-time.After(rereadEvery):
		case <-ctx.Done():
		}
	}
}

type following struct {
	client *Client
	seen   func(api.Job) error
	queue  []string // from the first open job on
	news   chan struct{}

	mu    sync.Mutex
	open  map[string]bool
	ended map[string]bool // open, but for an event
}

func (f *following) onMessage(message Message) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	isNews := len(message.Events) == 0
	for _, event := range message.Events {
		isNews = isNews || f.open[event.JobID]
		if f.open[event.JobID] && Ended(tasks.Status(event.Status)) {
			f.ended[event.JobID] = true
		}
	}
	if isNews {
		select {
		case f.news <- struct{}{}:
		default:
		}
	}
	return nil
}

// catchUp walks the queue too, which finds the ends whose events were missed.
func (f *following) catchUp(ctx context.Context) error {
	f.mu.Lock()
	ended := slices.Collect(maps.Keys(f.ended))
	clear(f.ended)
	f.mu.Unlock()
	for _, id := range ended {
		if err := f.read(ctx, id); err != nil {
			return err
		}
	}
	for ; len(f.queue) > 0; f.queue = f.queue[1:] {
		if err := f.read(ctx, f.queue[0]); err != nil || f.open[f.queue[0]] {
			return err
		}
	}
	return nil
}

func (f *following) read(ctx context.Context, id string) error {
	if !f.open[id] {
		return nil
	}
	job, err := f.client.Job(ctx, id)
	if exit.CodeOf(err) == exit.NotFound {
		job.ID, job.Status = id, tasks.NotFound
	} else if err != nil {
		return err
	}
	if err := f.seen(job); err != nil || !Ended(job.Status) {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.open, id)
	return nil
}

package tasks

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/events"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

// rereadEvery catches the changes that other Asynq tools make, which send no event.
const rereadEvery = 2 * time.Second

// Wait returns a job once it is Completed, Failed or Aborted. It returns
// ErrNotFound if the job is deleted first.
func (s *Store) Wait(ctx context.Context, id string) (job *Job, err error) {
	for job, err = range s.Watch(ctx, id) { //nolint:revive // only the last one counts
	}
	return job, err
}

// Watch yields a job as it stands, and again after each change, until its status
// is final. Changes that come fast may be merged. An error ends it; once it has
// yielded the job, it outlasts outages of the store.
func (s *Store) Watch(ctx context.Context, id string) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		job, err := s.Get(ctx, id)
		if !yield(job, err) || err != nil || job.Status.Final() {
			return
		}
		changed, leave := s.watches.join(s, job.ID)
		defer leave()
		for last := job; ; {
			job, err := s.getAfter(ctx, changed, last.ID)
			if err == nil && reflect.DeepEqual(job, last) {
				continue
			}
			if last = job; !yield(job, err) || err != nil || job.Status.Final() {
				return
			}
		}
	}
}

// getAfter reads a job once it may have changed and the store answers.
func (s *Store) getAfter(ctx context.Context, changed <-chan struct{}, id string) (*Job, error) {
	for {
		select {
		case <-changed:
		case <-time.After(rereadEvery):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if job, err := s.Get(ctx, id); !errors.Is(err, ErrUnavailable) || errors.Is(err, redis.ErrClosed) {
			return job, err
		}
	}
}

// watches follows the event stream once for all of a store's watchers.
type watches struct {
	mu   sync.Mutex
	jobs map[string][]chan struct{}
	stop func()
}

// join returns a channel that says when a job may have changed, starting now.
func (w *watches) join(s *Store, id string) (changed <-chan struct{}, leave func()) {
	signal := make(chan struct{}, 1)
	signal <- struct{}{}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.jobs) == 0 {
		ctx, cancel := context.WithCancel(context.Background())
		var follower sync.WaitGroup
		follower.Go(func() { w.follow(ctx, s) })
		w.jobs, w.stop = map[string][]chan struct{}{}, func() { cancel(); follower.Wait() }
	}
	w.jobs[id] = append(w.jobs[id], signal)
	return signal, func() { w.leave(id, signal) }
}

func (w *watches) leave(id string, signal chan struct{}) {
	w.mu.Lock()
	w.jobs[id] = slices.DeleteFunc(w.jobs[id], func(other chan struct{}) bool { return other == signal })
	if len(w.jobs[id]) == 0 {
		delete(w.jobs, id)
	}
	last, stop := len(w.jobs) == 0, w.stop
	w.mu.Unlock()
	if last {
		stop()
	}
}

func (w *watches) follow(ctx context.Context, s *Store) {
	// No entry has this cursor, so the first read jumps to the end and wakes everybody.
	for cursor := "0-1"; ctx.Err() == nil; {
		page, err := events.Of(s).Next(ctx, cursor)
		if err != nil {
			conn.Sleep(ctx, conn.PollEvery, 1, conn.PollEvery)
			continue
		}
		cursor = page.Cursor
		w.wake(page)
	}
}

func (w *watches) wake(page events.Page) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var signals []chan struct{}
	if page.Missed {
		for _, watchers := range w.jobs {
			signals = append(signals, watchers...)
		}
	}
	for _, event := range page.Events {
		signals = append(signals, w.jobs[event.JobID]...)
	}
	for _, signal := range signals {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

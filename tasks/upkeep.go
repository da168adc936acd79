package tasks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"
)

var (
	tickScript  = newScript("tick")
	sweepScript = newScript("sweep")
)

// logEvery is how often a problem that lasts is logged.
const logEvery = time.Minute

// Upkeep does the store's timed work: it recovers the jobs of lost workers,
// queues delayed jobs when they are due, adopts plain Asynq tasks, queues the parts
// of fleet jobs, and repairs the index after other tools. Any number may run at once.
type Upkeep struct {
	store    *Store
	interval time.Duration
	log      *slog.Logger

	mu     sync.Mutex
	logged map[string]time.Time // the problems of the last logEvery
}

// NewUpkeep returns an upkeep for a fleet whose workers use the given lease.
func NewUpkeep(store *Store, lease time.Duration, log *slog.Logger) *Upkeep {
	// An outage shows as a gap of 2.5 intervals, which must be shorter than one
	// that can cost a live worker its lease.
	return &Upkeep{store: store, interval: min(lease/8, 2*time.Second), log: log, logged: map[string]time.Time{}}
}

// slowSteps is the work, by name, that a tick found and left to its caller.
type slowSteps map[string]func(context.Context) error

// Run works until ctx ends. It outlasts outages of the store.
func (u *Upkeep) Run(ctx context.Context) error {
	// Slow steps run beside the ticks, since a late tick would look like an outage.
	var background sync.WaitGroup
	defer background.Wait()
	found := make(chan slowSteps)
	background.Go(func() { u.runSlowSteps(ctx, found) })

	waiting := slowSteps{}
	for failing := false; ; {
		wait, steps, err := u.tick(ctx)
		if err != nil && ctx.Err() == nil && (u.isDue("tick") || !failing) {
			u.log.Error("store upkeep failed, and will keep trying", "error", err)
		} else if err == nil && failing {
			u.log.Info("the store answers again")
		}
		failing = err != nil
		if memory, isCurrent := u.store.headroom.forClaims(); isCurrent && memory.isPast(holdClaimsAt) && u.isDue("memory") {
			u.log.Error("the store is full, so waiting jobs do not start. "+fullRemedy, "memory", memory.String())
		}
		nextTick := time.After(wait)
		if maps.Copy(waiting, steps); len(waiting) > 0 {
			select {
			case found <- waiting:
				waiting = slowSteps{}
			case <-nextTick:
				continue
			case <-ctx.Done():
			}
		}
		select {
		case <-nextTick:
		case <-ctx.Done():
			return nil
		}
	}
}

func (u *Upkeep) tick(ctx context.Context) (wait time.Duration, steps slowSteps, err error) {
	reply, err := u.store.run(ctx, tickScript, "interval_ms", u.interval.Milliseconds(), "created", u.store.created.Load())
	if textAt(reply, 0) == "replaced" {
		if err = u.store.initialize(ctx); err == nil {
			u.log.Error("the store has lost its data: Redis came back empty, or was flushed or replaced. " +
				"The jobs that it held are gone unless you restore a backup")
		}
	}
	if wait = time.Duration(numberAt(reply, 0)) * time.Millisecond; wait == 0 {
		wait = u.interval
	}
	for step, cause := range pairs(item(reply, 5)) {
		u.logFailure(step, errors.New(cause))
	}
	return wait, u.slowStepsIn(reply), err
}

func (u *Upkeep) slowStepsIn(reply any) slowSteps {
	steps := slowSteps{}
	if numberAt(reply, 1) == 1 {
		steps["repair the index"] = u.sweep
	}
	adopt := func(queue, count string) {
		steps["adopt tasks in queue "+queue] = func(ctx context.Context) error { return u.store.adoptQueue(ctx, queue, int(number(count))) }
	}
	for queue, count := range pairs(item(reply, 2)) {
		adopt(queue, count)
	}
	for queue, count := range pairs(item(reply, 3)) {
		// Any other queue is another program's, or that of a type that nobody serves yet.
		if queue == asynqDefaultQueue || Queue(queue) != queue {
			adopt(queue, count)
		}
	}
	for _, token := range texts(item(reply, 4)) {
		steps["queue the parts of run "+token] = func(ctx context.Context) error {
			_, err := u.store.run(ctx, tendScript, "token", token)
			return err
		}
	}
	return steps
}

// runSlowSteps waits out an outage. It drops a step that fails otherwise, which a later tick finds again.
func (u *Upkeep) runSlowSteps(ctx context.Context, found <-chan slowSteps) {
	for {
		select {
		case <-ctx.Done():
			return
		case steps := <-found:
			for name, step := range steps {
				err := step(ctx)
				for ; errors.Is(err, ErrUnavailable) && ctx.Err() == nil; err = step(ctx) {
					u.logFailure(name, err)
					pause(ctx, u.interval, 1, u.interval)
				}
				if err != nil && ctx.Err() == nil {
					u.logFailure(name, err)
				}
			}
		}
	}
}

func (u *Upkeep) sweep(ctx context.Context) error {
	for cursor := "0"; ; {
		began := time.Now()
		reply, err := u.store.run(ctx, sweepScript, "cursor", cursor)
		if cursor = fmt.Sprint(reply); err != nil || cursor == "0" {
			return err
		}
		// A sweep of a large index is long, so it leaves most of Redis to others.
		pause(ctx, 2*time.Since(began), 1, time.Second)
	}
}

func (u *Upkeep) logFailure(step string, err error) {
	if u.isDue(step) {
		u.log.Error("a step of the store's maintenance failed", "step", step, "error", err)
	}
}

// isDue reports whether a problem is to be logged now.
func (u *Upkeep) isDue(problem string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.logged, func(_ string, at time.Time) bool { return time.Since(at) >= logEvery })
	_, isRecent := u.logged[problem]
	if !isRecent {
		u.logged[problem] = time.Now()
	}
	return !isRecent
}

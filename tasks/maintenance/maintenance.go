// Package maintenance does the store's timed work: it recovers the jobs of lost workers,
// queues delayed jobs when they are due, adopts plain Asynq tasks, queues the parts of
// fleet jobs, and repairs the index after other tools.
package maintenance

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

var (
	queuePartsScript = conn.NewScript(scripts, "queue_parts", conn.Transient)
	tickScript       = conn.NewScript(scripts, "tick", conn.Transient)
	sweepScript      = conn.NewScript(scripts, "sweep", conn.Transient)
)

// Loop is one process's share of the maintenance. Any number may run at once.
type Loop struct {
	conn *conn.Conn
	// Interval is the time between ticks.
	Interval time.Duration
	log      *slog.Logger
	throttle backoff.Throttle
}

// New returns the maintenance of a store, for a fleet whose workers use the given lease.
func New(store *tasks.Store, lease time.Duration, log *slog.Logger) *Loop {
	// An outage shows as a gap of 2.5 intervals, which must be shorter than one
	// that can cost a live worker its lease.
	return &Loop{conn: store.Conn(), Interval: min(lease/8, 2*time.Second), log: log}
}

// SlowSteps is the work, by name, that a tick found and left to its caller.
type SlowSteps map[string]func(context.Context) error

// Run works until ctx ends. It outlasts outages of the store.
func (l *Loop) Run(ctx context.Context) error {
	// Slow steps run beside the ticks, since a late tick would look like an outage.
	var background sync.WaitGroup
	defer background.Wait()
	found := make(chan SlowSteps)
	background.Go(func() { l.runSlowSteps(ctx, found) })

	waiting := SlowSteps{}
	for failing := false; ; {
		wait, steps, err := l.Tick(ctx)
		if err != nil && ctx.Err() == nil && (l.throttle.IsDue("tick") || !failing) {
			l.log.Error("the store's maintenance failed, and will keep trying", "error", err)
		} else if err == nil && failing {
			l.log.Info("the store answers again")
		}
		failing = err != nil
		if memory, isCurrent := l.conn.Headroom.ForClaims(); isCurrent && memory.IsPast(conn.StopClaimsAt) && l.throttle.IsDue("memory") {
			l.log.Error("the store is full, so waiting jobs do not start. "+conn.FullRemedy, "memory", memory.String())
		}
		nextTick := time.After(wait)
		if maps.Copy(waiting, steps); len(waiting) > 0 {
			select {
			case found <- waiting:
				waiting = SlowSteps{}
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

// Tick does the quick work that is due, and returns the time to the next tick.
func (l *Loop) Tick(ctx context.Context) (wait time.Duration, steps SlowSteps, err error) {
	reply, err := l.conn.Run(ctx, tickScript, "interval_ms", l.Interval.Milliseconds(), "created", l.conn.Created.Load())
	if resp.Text(reply, 0) == "replaced" {
		if err = l.conn.Initialize(ctx); err == nil {
			l.log.Error("the store has lost its data: Redis came back empty, or was flushed or replaced. " +
				"The jobs that it held are gone unless you restore a backup")
		}
	}
	if wait = time.Duration(resp.Int(reply, 0)) * time.Millisecond; wait == 0 {
		wait = l.Interval
	}
	for step, cause := range resp.Pairs(resp.Item(reply, 5)) {
		l.logFailure(step, errors.New(cause))
	}
	return wait, l.slowStepsIn(reply), err
}

func (l *Loop) slowStepsIn(reply any) SlowSteps {
	steps := SlowSteps{}
	if resp.Int(reply, 1) == 1 {
		steps["repair the index"] = l.sweep
	}
	adopt := func(queue, count string) {
		steps["adopt tasks in queue "+queue] = func(ctx context.Context) error { return l.conn.AdoptQueue(ctx, queue, int(resp.ParseInt(count))) }
	}
	for queue, count := range resp.Pairs(resp.Item(reply, 2)) {
		adopt(queue, count)
	}
	for queue, count := range resp.Pairs(resp.Item(reply, 3)) {
		if conn.GetsMisplacedTasks(queue) {
			adopt(queue, count)
		}
	}
	for _, token := range resp.Texts(resp.Item(reply, 4)) {
		steps["queue the parts of run "+token] = func(ctx context.Context) error {
			_, err := l.conn.Run(ctx, queuePartsScript, "token", token)
			return err
		}
	}
	return steps
}

// runSlowSteps waits out an outage. It drops a step that fails otherwise, which a later tick finds again.
func (l *Loop) runSlowSteps(ctx context.Context, found <-chan SlowSteps) {
	for {
		select {
		case <-ctx.Done():
			return
		case steps := <-found:
			for name, step := range steps {
				err := step(ctx)
				for ; errors.Is(err, tasks.ErrUnavailable) && ctx.Err() == nil; err = step(ctx) {
					l.logFailure(name, err)
					conn.Sleep(ctx, l.Interval, 1, l.Interval)
				}
				if err != nil && ctx.Err() == nil {
					l.logFailure(name, err)
				}
			}
		}
	}
}

func (l *Loop) sweep(ctx context.Context) error {
	for cursor := "0"; ; {
		began := time.Now()
		reply, err := l.conn.Run(ctx, sweepScript, "cursor", cursor)
		if cursor = fmt.Sprint(reply); err != nil || cursor == "0" {
			return err
		}
		// A sweep of a large index is long, so it leaves most of Redis to others.
		conn.Sleep(ctx, 2*time.Since(began), 1, time.Second)
	}
}

func (l *Loop) logFailure(step string, err error) {
	if l.throttle.IsDue(step) {
		l.log.Error("a step of the store's maintenance failed", "step", step, "error", err)
	}
}

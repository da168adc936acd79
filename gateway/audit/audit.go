// Package audit makes the changes that lose or interrupt work, and logs who asked for each.
package audit

import (
	"context"
	"log/slog"
	"slices"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

type callerKey struct{}

// WithCaller says who is behind a request, such as "admin token from 10.1.2.3".
func WithCaller(ctx context.Context, caller string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Caller returns who is behind a request, for the log.
func Caller(ctx context.Context) any { return ctx.Value(callerKey{}) }

// Control changes jobs, machines and schedules on behalf of one interface's callers.
type Control struct {
	store *tasks.Store
	log   *slog.Logger
}

// NewControl returns the control of an interface, such as "soap" or "api".
func NewControl(store *tasks.Store, log *slog.Logger, via string) *Control {
	return &Control{store: store, log: log.With("via", via)}
}

// Abort is tasks.Store.Abort.
func (c *Control) Abort(ctx context.Context, id string, reason *string) (bool, error) {
	ended, err := c.AbortUnfinished(ctx, id, reason)
	return err == nil && (ended == "" || ended == tasks.Aborted), err
}

// AbortUnfinished is admin.Store.AbortUnfinished.
func (c *Control) AbortUnfinished(ctx context.Context, id string, reason *string) (ended tasks.Status, err error) {
	if ended, err = admin.Of(c.store).AbortUnfinished(ctx, id, reason); err == nil && ended == "" {
		c.record(ctx, "job aborted", "job", id)
	}
	return ended, err
}

// Reset is tasks.Store.Reset.
func (c *Control) Reset(ctx context.Context, id string, changes tasks.Changes) (jobType *string, err error) {
	if jobType, err = c.store.Reset(ctx, id, changes); err == nil {
		c.record(ctx, "job reset", "job", id)
	}
	return jobType, err
}

// Delete is tasks.Store.Delete.
func (c *Control) Delete(ctx context.Context, id string) error {
	err := c.store.Delete(ctx, id)
	if err == nil {
		c.record(ctx, "job deleted", "job", id)
	}
	return err
}

// Bulk is a change to many jobs.
type Bulk struct {
	change func(ctx context.Context, c *Control, id string) error
	// skipsEnded keeps the jobs that have ended out of the count.
	skipsEnded bool
}

// Aborting aborts each job.
func Aborting(reason *string) Bulk {
	return Bulk{skipsEnded: true, change: func(ctx context.Context, c *Control, id string) error {
		_, err := c.Abort(ctx, id, reason)
		return err
	}}
}

// Resetting resets each job.
func Resetting(changes tasks.Changes) Bulk {
	return Bulk{change: func(ctx context.Context, c *Control, id string) error {
		_, err := c.Reset(ctx, id, changes)
		return err
	}}
}

// Deleting deletes each job.
func Deleting() Bulk {
	return Bulk{change: func(ctx context.Context, c *Control, id string) error { return c.Delete(ctx, id) }}
}

// Apply is admin.Store.Apply.
func (c *Control) Apply(ctx context.Context, bulk Bulk, filter tasks.Filter, cursor string, size int) (changed int, next string, err error) {
	if bulk.skipsEnded {
		if len(filter.Statuses) == 0 {
			filter.Statuses = tasks.Statuses
		}
		if filter.Statuses = slices.DeleteFunc(slices.Clone(filter.Statuses), tasks.Status.Final); len(filter.Statuses) == 0 {
			return 0, "", nil
		}
	}
	change := func(ctx context.Context, id string) error { return bulk.change(ctx, c, id) }
	ids, next, err := admin.Of(c.store).Apply(ctx, change, filter, cursor, size)
	return len(ids), next, err
}

// SetPaused is workers.Store.SetPaused.
func (c *Control) SetPaused(ctx context.Context, machine string, paused bool) error {
	err := workers.Of(c.store).SetPaused(ctx, machine, paused)
	if err == nil {
		c.record(ctx, "machine "+pauseWords[paused], "machine", machine)
	}
	return err
}

// SetSchedulePaused is tasks.Store.SetSchedulePaused.
func (c *Control) SetSchedulePaused(ctx context.Context, name string, paused bool) error {
	err := c.store.SetSchedulePaused(ctx, name, paused)
	if err == nil {
		c.record(ctx, "schedule "+pauseWords[paused], "schedule", name)
	}
	return err
}

// RunSchedule is tasks.Store.RunSchedule.
func (c *Control) RunSchedule(ctx context.Context, name string) (id string, err error) {
	if id, err = c.store.RunSchedule(ctx, name); err == nil {
		c.log.InfoContext(ctx, "schedule run by hand", "schedule", name, "job", id, "by", Caller(ctx))
	}
	return id, err
}

var pauseWords = map[bool]string{true: "paused", false: "resumed"}

func (c *Control) record(ctx context.Context, what, kind, name string) {
	c.log.InfoContext(ctx, what, kind, name, "by", Caller(ctx))
}

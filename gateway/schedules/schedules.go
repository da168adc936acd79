// Package schedules fires a gateway's schedules.
package schedules

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/timetable"
)

const retryAfter = time.Second

// Scheduler keeps a gateway's schedules in the store, and fires them.
type Scheduler struct {
	timetable *timetable.Timetable
	log       *slog.Logger
	throttle  backoff.Throttle
}

// New publishes the schedules before it returns.
func New(ctx context.Context, store *tasks.Store, schedules []settings.Schedule, log *slog.Logger) (*Scheduler, error) {
	s := &Scheduler{timetable: timetable.New(store), log: log}
	for _, schedule := range schedules {
		timing, err := schedule.Timing()
		if err == nil {
			err = s.timetable.Add(tasks.Schedule(schedule), timing)
		}
		if err != nil {
			return nil, fmt.Errorf("schedule %q: %w", schedule.Name, err)
		}
	}
	return s, s.timetable.Publish(ctx)
}

// Run fires the schedules until ctx ends. It outlasts outages of the store.
func (s *Scheduler) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		backoff.Sleep(ctx, s.RunOnce(ctx))
	}
	return nil
}

// RunOnce fires what is due, and returns the time until it has more to do.
func (s *Scheduler) RunOnce(ctx context.Context) time.Duration {
	events, wait, err := s.timetable.Tick(ctx)
	for _, one := range events {
		if one.Err == nil || ctx.Err() == nil {
			s.tell(one)
		}
	}
	if err == nil {
		return wait
	}
	if ctx.Err() == nil {
		s.warn(timetable.Event{}, "schedules wait for the store", "error", err)
	}
	return retryAfter
}

func (s *Scheduler) tell(event timetable.Event) {
	about := []any{"schedule", event.Schedule, "due", event.DueAt}
	switch event.Verdict {
	case timetable.FiringAdded:
		s.log.Info("schedule fired", append(about, "job", event.JobID)...)
	case timetable.FiringOverlap:
		s.warn(event, "firing skipped: an earlier job has not ended", append(about, "job", event.JobID)...)
	case timetable.FiringLate:
		s.warn(event, "firing skipped: it is later than max_delay", about...)
	case timetable.FiringRefused:
		s.warn(event, "cannot fire the schedule yet", append(about, "error", event.Err)...)
	case timetable.ScheduleTaken:
		s.warn(event, "a gateway that started later defines the schedule differently, and its version counts", "schedule", event.Schedule)
	}
}

func (s *Scheduler) warn(about timetable.Event, message string, attributes ...any) {
	if s.throttle.IsDue(about.Schedule + ": " + message) {
		s.log.Warn(message, attributes...)
	}
}

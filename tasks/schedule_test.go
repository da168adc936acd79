package tasks_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/timetable"
)

var nightly = tasks.Schedule{Name: "Nightly", Cron: "@daily", TimeZone: "UTC", Type: "Cleanup", Keep: 1000}

// dueOnce has a firing that is due as soon as it is published, and the next in an hour.
func dueOnce() func(time.Time) time.Time {
	first := make(chan time.Time, 1)
	first <- time.Now().Add(-time.Minute)
	return func(after time.Time) time.Time {
		select {
		case at := <-first:
			return at
		default:
			return inAnHour(after)
		}
	}
}

func inAnHour(after time.Time) time.Time { return after.Add(time.Hour) }

func (f *fixture) publish(store *tasks.Store, schedule tasks.Schedule, timing func(time.Time) time.Time) *timetable.Timetable {
	timetable := timetable.New(store)
	f.NoError(timetable.Add(schedule, timing))
	f.NoError(timetable.Publish(f.ctx))
	return timetable
}

func (f *fixture) fireDue(timetable *timetable.Timetable) []timetable.Event {
	events, _, err := timetable.Tick(f.ctx)
	f.NoError(err)
	return events
}

func (f *fixture) runNightly() string {
	f.t.Helper()
	id, err := f.store.RunSchedule(f.ctx, "nightly")
	f.NoError(err)
	return id
}

// nightlyJobs reads the history in pages, and returns it oldest first.
func (f *fixture) nightlyJobs(size int) (ids []string) {
	for cursor := ""; ; {
		page, err := f.store.ScheduleHistory(f.ctx, "nightly", cursor, size)
		f.NoError(err)
		for _, firing := range page.Firings {
			ids = append(ids, firing.Job.ID)
		}
		if cursor = page.Next; cursor == "" {
			slices.Reverse(ids)
			return ids
		}
	}
}

func TestAFiringMakesOneOrdinaryJob(t *testing.T) {
	conform(t, func(f *fixture) {
		schedule := nightly
		schedule.Metadata, schedule.UserToken, schedule.Overlap = "<Days>30</Days>", "ops", true
		earlier := f.add("Cleanup")
		gateways := []*timetable.Timetable{f.publish(f.store, schedule, dueOnce())}
		for range 7 {
			gateways = append(gateways, f.publish(f.store, schedule, inAnHour))
		}
		var ticks errgroup.Group
		for _, gateway := range gateways {
			ticks.Go(func() error {
				_, rest, err := gateway.Tick(f.ctx)
				assert.LessOrEqual(f.t, rest, 5*time.Second)
				return err
			})
		}
		f.NoError(ticks.Wait())

		ids := f.nightlyJobs(10)
		f.Len(ids, 1)
		f.Equal(ids, f.listed("OPS"))
		task := f.task("cleanup", ids[0])
		f.Equal([]any{ids[0], "Cleanup", "<Days>30</Days>", asynq.TaskStatePending}, []any{task.ID, task.Type, string(task.Payload), task.State})
		f.Equal([]string{earlier, ids[0]}, f.drain("Cleanup"))

		f.NoError(f.store.Delete(f.ctx, ids[0]))
		f.Empty(f.fireDue(f.publish(f.store, schedule, dueOnce())), "neither a deletion nor a restart brings the firing back")
		f.Empty(f.nightlyJobs(10))
	})
}

func TestAFiringWhoseReplyIsLostMakesOneJob(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	f, link := newFixture(t, redis.URL), testbed.StartProxy(t, redis.Addr)
	f.url = "redis://" + link.Addr
	distant, schedule := f.open(tasks.DefaultLimits), nightly
	schedule.Overlap = true
	// This loads the scripts, so that a lost reply is that of a call which took effect.
	f.fireDue(f.publish(f.store, tasks.Schedule{Name: "other", Type: "Other", Keep: 1}, dueOnce()))
	f.publish(f.store, schedule, dueOnce())
	f.runNightly()
	dropNextScriptReply := func() {
		// After an add, the store need not ask Redis for its memory first.
		_, err := distant.Add(f.ctx, tasks.NewJob{})
		f.NoError(err)
		link.DropNextReply()
	}

	f.fireDue(f.publish(distant, schedule, func(after time.Time) time.Time {
		dropNextScriptReply()
		return inAnHour(after)
	}))
	f.Len(f.nightlyJobs(10), 2)
	dropNextScriptReply()
	id, err := distant.RunSchedule(f.ctx, "nightly")
	f.NoError(err)
	f.Equal([]string{id}, f.nightlyJobs(10)[2:])
}

func TestAScheduleWaitsForItsUnfinishedJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		gateway := f.publish(f.store, nightly, dueOnce())
		first := f.runNightly()
		f.Nil(f.get(first).Metadata, "so the handler's applies")
		f.Nil(f.get(first).UserToken)
		refused := func() {
			f.t.Helper()
			_, err := f.store.RunSchedule(f.ctx, "nightly")
			f.ErrorIs(err, tasks.ErrOverlap)
			f.ErrorContains(err, first)
		}
		refused()
		run := f.claim("Cleanup")
		events := f.fireDue(gateway)
		f.Equal([]any{timetable.FiringOverlap, first}, []any{events[0].Verdict, events[0].JobID})
		f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Report: "<Done/>"})
		f.Empty(f.fireDue(gateway), "a skipped firing is not made up for")

		state, err := f.store.Schedule(f.ctx, "NIGHTLY")
		f.NoError(err)
		f.Equal([]any{nightly, 1, events[0].DueAt}, []any{state.Schedule, state.Skipped, state.SkippedAt})
		f.Equal(&tasks.Firing{ReportBytes: 7, Job: *f.get(first)}, state.Latest)

		f.abort(f.runNightly())
		f.reset(first, tasks.Changes{})
		refused()
		f.NoError(f.inspector.DeleteTask("cleanup", first))
		f.runNightly()
	})
}

func TestTrimmingSparesUnfinishedJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		schedule := nightly
		schedule.Overlap, schedule.Keep = true, 3
		gateway := f.publish(f.store, schedule, inAnHour)
		runMany := func(count int, end bool) (ids []string) {
			for range count {
				f.NoError(gateway.Publish(f.ctx))
				if ids = append(ids, f.runNightly()); end {
					f.abort(ids[len(ids)-1])
				}
			}
			return ids
		}
		// More than one step looks at.
		stuck := runMany(104, false)
		f.Equal(stuck, f.nightlyJobs(7))
		ended := runMany(8, true)
		f.gone(ended[0])
		f.gone(ended[3])
		f.Equal(stuck, f.nightlyJobs(50)[:104])

		f.drain("Cleanup")
		f.Equal(runMany(3, true), f.nightlyJobs(50))
		f.gone(stuck[103])
	})
}

func TestAScheduleKeepsItsLastRunsAtSize(t *testing.T) {
	conform(t, func(f *fixture) {
		schedule := nightly
		schedule.Keep = testbed.Size(5, 1000)
		gateway := f.publish(f.store, schedule, inAnHour)
		var ids []string
		for range 2 * schedule.Keep {
			f.NoError(gateway.Publish(f.ctx))
			ids = append(ids, f.runNightly())
			f.drain("Cleanup")
		}
		f.Equal(ids[schedule.Keep:], f.nightlyJobs(tasks.MaxPageSize))
		f.EqualValues(schedule.Keep, f.store.Redis().HLen(f.ctx, "jobgate:ids").Val())
	})
}

func TestAFiringThatTheStoreRefusesStaysDue(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Ocr")
		limits := tasks.DefaultLimits
		limits.Types, limits.Metadata = 1, 10
		strict := f.open(limits)
		events := f.fireDue(f.publish(strict, nightly, dueOnce()))
		f.ErrorContains(events[0].Err, "limits.types")
		f.Equal(timetable.FiringAdded, f.fireDue(f.publish(f.store, nightly, inAnHour))[0].Verdict)

		large := tasks.Schedule{Name: "large", Type: "Ocr", Metadata: strings.Repeat("x", 11)}
		f.ErrorContains(timetable.New(strict).Add(large, inAnHour), "limits.metadata")
	})
}

func TestUnknownSchedulesAreNamed(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, call := range []func(context.Context, string) error{
			func(ctx context.Context, name string) error { _, err := f.store.Schedule(ctx, name); return err },
			func(ctx context.Context, name string) error { _, err := f.store.RunSchedule(ctx, name); return err },
			func(ctx context.Context, name string) error { return f.store.SetSchedulePaused(ctx, name, true) },
			func(ctx context.Context, name string) error {
				_, err := f.store.ScheduleHistory(ctx, name, "", 1)
				return err
			},
		} {
			f.EqualError(call(f.ctx, "weekly"), `no such schedule: "weekly"`)
		}
	})
}

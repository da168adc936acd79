package tasks_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/events"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestEventsResumeFromACursor(t *testing.T) {
	conform(t, func(f *fixture) {
		cursor, err := events.Of(f.store).End(f.ctx)
		f.NoError(err)
		last := func() events.Event {
			page, err := events.Of(f.store).Next(f.ctx, cursor)
			f.NoError(err)
			f.False(page.Missed)
			cursor = page.Cursor
			return page.Events[len(page.Events)-1]
		}
		id := f.add("Ocr")
		f.Equal(events.Event{JobID: id, Queue: "ocr", Status: "New"}, last())
		run := f.claim("Ocr")
		f.renew(run, runs.Progress{Percent: new(30)})
		f.Equal(events.Event{JobID: id, Queue: "ocr", Status: "Started", Percent: 30}, last())
		f.background(func(ctx context.Context) {
			time.Sleep(50 * time.Millisecond)
			assert.NoError(f.t, f.store.Delete(ctx, id))
		})
		f.Equal("NotFound", last().Status)
	})
}

func TestEachChangeSendsOneEvent(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.finish(f.claim("Ocr"), failed)
		f.finish(f.claim("Ocr"), runs.Result{Outcome: tasks.RunCompleted, Metadata: new("result")})
		f.reset(id, tasks.Changes{Type: "Video", Metadata: "other"})
		f.abort(id)
		page, err := events.Of(f.store).Next(f.ctx, "0-0")
		f.NoError(err)
		var statuses []tasks.Status
		for _, event := range page.Events {
			statuses = append(statuses, tasks.Status(event.Status))
		}
		f.Equal([]tasks.Status{tasks.New, tasks.Started, tasks.New, tasks.Started, tasks.Completed, tasks.New, tasks.Aborted}, statuses)
	})
}

func TestCursorThatWasTrimmedAwaySaysSo(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Ocr")
		old, err := events.Of(f.store).End(f.ctx)
		f.NoError(err)
		f.NoError(f.store.Redis().Do(f.ctx, "XADD", "jobgate:events", "MAXLEN", 1, "*", guid, "New/0/ocr").Err())
		page, err := events.Of(f.store).Next(f.ctx, old)
		f.NoError(err)
		f.True(page.Missed)
		_, err = events.Of(f.store).Next(f.ctx, "nope")
		f.ErrorIs(err, tasks.ErrInvalid)
	})
}

func TestWatchFollowsAJobToItsEnd(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		var run *runs.Run
		steps := []func(){
			func() { run = f.claim("Ocr") },
			func() { f.renew(run, runs.Progress{Percent: new(50)}) },
			func() { f.finish(run, completed) },
			func() {},
		}
		var seen []any
		for job, err := range f.store.Watch(f.ctx, id) {
			f.NoError(err)
			steps[len(seen)/2]()
			seen = append(seen, job.Status, job.Percent)
		}
		f.Equal([]any{tasks.New, 0, tasks.Started, 0, tasks.Started, 50, tasks.Completed, 100}, seen)
	})
}

func TestWaitEndsWithTheJobOrItsContext(t *testing.T) {
	conform(t, func(f *fixture) {
		aborted, deleted := f.add("Ocr"), f.add("Ocr")
		brief, cancel := context.WithTimeout(f.ctx, 50*time.Millisecond)
		defer cancel()
		_, err := f.store.Wait(brief, aborted)
		f.Error(err)
		f.Error(brief.Err())

		f.background(func(ctx context.Context) {
			_, err := f.store.Abort(ctx, aborted, nil)
			time.Sleep(50 * time.Millisecond)
			assert.NoError(f.t, errors.Join(err, f.store.Delete(ctx, deleted)))
		})
		job, err := f.store.Wait(f.ctx, aborted)
		f.NoError(err)
		f.Equal(tasks.Aborted, job.Status)
		_, err = f.store.Wait(f.ctx, deleted)
		f.ErrorIs(err, tasks.ErrNotFound)
	})
}

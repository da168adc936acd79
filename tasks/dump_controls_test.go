package tasks_test

import (
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

func TestABackupKeepsPausesAndTheJobsAndNextFiringOfASchedule(t *testing.T) {
	conform(t, func(f *fixture) {
		old, schedule := newFixture(f.t, startEmbedded(f.t)), nightly
		schedule.Overlap = true
		old.publish(old.store, schedule, dueOnce())
		made := []string{old.runNightly(), old.runNightly()}
		old.add("Cleanup")
		f.NoError(old.store.SetSchedulePaused(f.ctx, "nightly", true))
		f.NoError(old.store.SetPaused(f.ctx, "Scanner", true))
		f.NoError(old.inspector.PauseQueue("cleanup"))
		controls, err := old.store.DumpControls(f.ctx)
		f.NoError(err)

		f.NoError(f.store.RestoreControls(f.ctx, controls))
		_, err = f.store.Restore(f.ctx, old.dump(tasks.Selection{}))
		f.NoError(err)
		restored, err := f.store.DumpControls(f.ctx)
		f.NoError(err)
		f.Equal(controls, restored)
		f.Equal([]string{"Scanner"}, restored.PausedMachines)
		f.Equal(tasks.QueuePaused, f.miss(claimOf("Cleanup")))

		timetable := f.publish(f.store, schedule, inAnHour)
		state, err := f.store.Schedule(f.ctx, "nightly")
		f.NoError(err)
		f.True(state.Paused)
		f.Equal(schedule, state.Schedule)
		f.True(state.NextAt.Before(time.Now()), "the firing that was due still is")
		f.Equal(made, f.nightlyJobs(10))

		f.round(timetable)
		f.NoError(f.store.RestoreControls(f.ctx, controls))
		state, err = f.store.Schedule(f.ctx, "nightly")
		f.NoError(err)
		f.True(state.NextAt.After(time.Now()), "a second import brings no firing back")
	})
}

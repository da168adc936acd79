package tasks_test

import (
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestABackupKeepsPausesAndTheJobsAndNextFiringOfASchedule(t *testing.T) {
	conform(t, func(f *fixture) {
		old, schedule := newFixture(f.t, startEmbedded(f.t)), nightly
		schedule.Overlap = true
		old.publish(old.store, schedule, dueOnce())
		made := []string{old.runNightly(), old.runNightly()}
		old.add("Cleanup")
		f.NoError(old.store.SetSchedulePaused(f.ctx, "nightly", true))
		f.NoError(workers.Of(old.store).SetPaused(f.ctx, "Scanner", true))
		f.NoError(old.inspector.PauseQueue("cleanup"))
		controls, err := backup.Of(old.store).DumpControls(f.ctx)
		f.NoError(err)

		f.NoError(backup.Of(f.store).RestoreControls(f.ctx, controls))
		_, err = backup.Of(f.store).Restore(f.ctx, old.dump(backup.Selection{}))
		f.NoError(err)
		restored, err := backup.Of(f.store).DumpControls(f.ctx)
		f.NoError(err)
		f.Equal(controls, restored)
		f.Equal([]string{"Scanner"}, restored.PausedMachines)
		f.Equal(runs.QueuePaused, f.noJob(claimOf("Cleanup")))

		timetable := f.publish(f.store, schedule, inAnHour)
		state, err := f.store.Schedule(f.ctx, "nightly")
		f.NoError(err)
		f.True(state.Paused)
		f.Equal(schedule, state.Schedule)
		f.True(state.NextAt.Before(time.Now()), "the firing that was due still is")
		f.Equal(made, f.nightlyJobs(10))

		f.fireDue(timetable)
		f.NoError(backup.Of(f.store).RestoreControls(f.ctx, controls))
		state, err = f.store.Schedule(f.ctx, "nightly")
		f.NoError(err)
		f.True(state.NextAt.After(time.Now()), "a second import brings no firing back")
	})
}

package tasks_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/runs"
)

// addParts adds parts whose metadata is their number, and sends each batch twice.
func (f *fixture) addParts(run *runs.Run, count int) {
	for before := 0; before < count; before += 100 {
		var batch []string
		for n := before + 1; n <= min(before+100, count); n++ {
			batch = append(batch, strconv.Itoa(n))
		}
		f.NoError(runs.Of(f.store).AddParts(f.ctx, run.Token, before, batch))
		f.NoError(runs.Of(f.store).AddParts(f.ctx, run.Token, before, batch))
	}
}

// split adds a job of the type Upload, which splits itself.
func (f *fixture) split(count int) (id string) {
	id = f.add("Upload")
	run := f.claim("Upload")
	f.addParts(run, count)
	f.True(f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Parts: count}))
	return id
}

func (f *fixture) parts(id string) []string {
	ids, err := f.store.Parts(f.ctx, id)
	f.NoError(err)
	return ids
}

func (f *fixture) splitKeys() []string { return f.store.Redis().Keys(f.ctx, "jobgate:split*").Val() }

func TestPartsRunInOrderAWindowAtATimeAheadOfOtherJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		const count = 280
		id := f.add("Upload")
		run, later := f.claim("Upload"), f.add("Upload")
		f.addParts(run, count)
		f.Empty(f.parts(id), "none is queued while the run could still fail")
		f.True(f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Parts: count}))
		f.Len(f.parts(id), 256)
		f.Equal([]string{id, later}, f.listed("user"))

		for n := 1; n <= count; n++ {
			if n == count/2+1 {
				parent := f.get(id)
				f.Equal(tasks.Started, parent.Status)
				f.Equal(50, parent.Percent)
				f.Equal("140 of 280 parts completed", *parent.Note)
			}
			claim := claimOf("Upload")
			claim.Slots.Fleet = 1 // the parent holds no slot
			part := f.take(claim)
			f.Equal([]any{id, n, strconv.Itoa(n), "user"}, []any{part.Job.Parent, part.Job.Part, *part.Job.Metadata, *part.Job.UserToken})
			f.True(f.finish(part, completed))
			f.gone(part.Job.ID)
		}
		parent := f.get(id)
		f.Equal(tasks.Completed, parent.Status)
		f.Equal(&tasks.PartCounts{Total: count, Completed: count}, parent.Parts)
		f.Equal([]string{later}, f.drain("Upload"))
		f.Empty(f.splitKeys())
	})
}

func TestPartsGoBeforeOlderJobsThatWantCores(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("One")
		f.split(2)
		f.take(claimCores("Upload", 1))
		f.Equal(runs.CoresFull, f.noJob(claimCores("One", 1)))
		f.take(claimCores("Upload", 1))
		f.take(claimCores("One", 1))
	})
}

func TestARunThatIsLostWhileItSplitsDoublesNoPart(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Upload")
		lost := f.claimBriefly("Upload")
		f.addParts(lost, 5)
		stop := f.startMaintenance()
		f.untilStatus(id, tasks.New)
		f.until("its parts are dropped", func() bool { return len(f.splitKeys()) == 0 })
		stop()

		again := f.claim("Upload")
		f.addParts(lost, 5)
		f.addParts(again, 3)
		f.False(f.finish(lost, runs.Result{Outcome: tasks.RunCompleted, Parts: 5}))
		f.True(f.finish(again, runs.Result{Outcome: tasks.RunCompleted, Parts: 3}))
		f.True(f.finish(again, runs.Result{Outcome: tasks.RunCompleted, Parts: 3}))
		f.Len(f.drain("Upload"), 3)
		f.Equal(tasks.Completed, f.get(id).Status)
		f.Empty(f.splitKeys())
	})
}

func TestARunWhosePartsAreNotAllStoredFails(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Upload")
		run := f.claim("Upload")
		f.NoError(runs.Of(f.store).AddParts(f.ctx, run.Token, 0, []string{"a"}))
		f.NoError(runs.Of(f.store).AddParts(f.ctx, run.Token, 2, []string{"c"}))
		f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Parts: 3})
		job := f.get(id)
		f.Equal([]any{tasks.New, tasks.FailureParts}, []any{job.Status, job.ErrorID})
		f.Empty(f.parts(id))
	})
}

func TestPartsAreRetriedSinglyAndThoseThatFailStay(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.split(5)
		ids := f.parts(id)
		f.finish(f.claim("Upload"), failed)
		retried := f.claim("Upload")
		f.Equal([]int{1, 2}, []int{retried.Job.Part, retried.Job.Attempts})
		f.finish(retried, completed)
		f.finish(f.claim("Upload"), failedNow)
		f.abort(ids[2])
		f.NoError(f.store.Delete(f.ctx, ids[3]))
		f.Equal(tasks.Started, f.get(id).Status)
		f.finish(f.claim("Upload"), completed)

		parent := f.get(id)
		f.Equal([]any{tasks.Failed, tasks.FailureParts}, []any{parent.Status, parent.ErrorID})
		f.Equal("3 of 5 parts did not complete. Part "+ids[1]+" failed: no paper", *parent.Error)
		f.Equal(ids[1:4], f.parts(id))

		f.reset(ids[1], tasks.Changes{})
		f.Equal(ids[1:2], f.drain("Upload"))
		f.Equal(tasks.Completed, f.get(ids[1]).Status)
		f.Equal(parent, f.get(id), "a final status changes only by a reset")
	})
}

func TestAParentShowsWhatItsRunningAndLostPartsDo(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.split(2)
		f.startMaintenance()
		running := f.claim("Upload")
		f.renew(running, runs.Progress{Percent: new(60)})
		f.until("the parent is at 30%", func() bool { return f.get(id).Percent == 30 })
		claim := claimOf("Upload")
		claim.Lease, claim.MaxAttempts = shortLease, 1
		f.take(claim)
		f.finish(running, completed)
		f.Contains(*f.untilStatus(id, tasks.Failed).Error, "stopped answering")
	})
}

func TestAnAbortReachesEveryPart(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.split(300)
		running := f.claim("Upload")
		f.True(f.abort(id))
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
		f.Equal(runs.StopForAbort, f.renew(running, runs.Progress{}))
		f.Equal(tasks.Started, f.get(id).Status, "a part still runs")
		f.finish(running, runs.Result{Outcome: tasks.RunAborted})
		f.Equal(tasks.Aborted, f.get(id).Status)
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
		f.gone(running.Job.ID)
		f.Empty(f.splitKeys())
	})
}

func TestThePartsGoWhenTheirParentIsTakenAway(t *testing.T) {
	for name, takeAway := range map[string]func(f *fixture, id string){
		"delete": func(f *fixture, id string) { f.NoError(f.store.Delete(f.ctx, id)) },
		"reset": func(f *fixture, id string) {
			f.reset(id, tasks.Changes{})
			f.Nil(f.get(id).Parts)
			f.Equal([]string{id}, f.drain("Upload"))
		},
		"Asynq's delete":  func(f *fixture, id string) { f.NoError(f.inspector.DeleteTask("upload", id)) },
		"Asynq's archive": func(f *fixture, id string) { f.NoError(f.inspector.ArchiveTask("upload", id)) },
	} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(f *fixture) {
				id := f.split(3)
				running := f.claim("Upload")
				takeAway(f, id)
				stop := f.startMaintenance()
				f.until("the split is gone", func() bool { return len(f.splitKeys()) == 0 })
				stop()
				f.Equal(runs.StopForDelete, f.renew(running, runs.Progress{}))
				f.False(f.finish(running, completed))
				f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
			})
		})
	}
}

// failEveryPart returns the parts' ids.
func (f *fixture) failEveryPart(count int) (ids []string) {
	for range count {
		run := f.claim("Upload")
		f.finish(run, failedNow)
		ids = append(ids, run.Job.ID)
	}
	return ids
}

func TestResettingAFleetJobAndItsFailedPartRunsOnlyTheJob(t *testing.T) {
	for name, resetBoth := range map[string]func(f *fixture, id, part string){
		"the part first": func(f *fixture, id, part string) {
			f.reset(part, tasks.Changes{Type: "Other"})
			f.reset(id, tasks.Changes{})
		},
		"the job first": func(f *fixture, id, part string) {
			f.reset(id, tasks.Changes{})
			_, err := f.store.Reset(f.ctx, part, tasks.Changes{})
			f.ErrorIs(err, tasks.ErrNotFound)
		},
	} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(f *fixture) {
				id := f.split(1)
				part := f.failEveryPart(1)[0]
				resetBoth(f, id, part)
				f.gone(part)
				f.Equal([]string{id}, f.drain("Upload"))
			})
		})
	}
}

func TestABulkResetOfSeveralPagesRunsOnlyTheFleetJob(t *testing.T) {
	conform(t, func(f *fixture) {
		const count = tasks.MaxPageSize + 1
		id := f.split(count)
		f.failEveryPart(count)
		reset := func(ctx context.Context, id string) error {
			_, err := f.store.Reset(ctx, id, tasks.Changes{})
			return err
		}
		_, next, err := admin.Of(f.store).Apply(f.ctx, reset, tasks.Filter{Statuses: []tasks.Status{tasks.Failed}}, "", tasks.MaxPageSize)
		f.NoError(err)
		f.Equal(tasks.Failed, f.get(id).Status, "it is on the next page")
		changed, _, err := admin.Of(f.store).Apply(f.ctx, reset, tasks.Filter{Statuses: []tasks.Status{tasks.Failed}}, next, tasks.MaxPageSize)
		f.NoError(err)
		f.Contains(changed, id)
		page, err := f.store.Search(f.ctx, tasks.Filter{}, "", 10)
		f.NoError(err)
		f.Len(page.Jobs, 1)
		f.Equal([]string{id}, f.drain("Upload"))
	})
}

func TestNewPartsWaitUntilTheOldOnesHaveStopped(t *testing.T) {
	// Each starts the only part, and makes its fleet job New.
	for name, restart := range map[string]func(f *fixture, id string) *runs.Run{
		"an open part": func(f *fixture, id string) *runs.Run {
			defer f.reset(id, tasks.Changes{})
			return f.claim("Upload")
		},
		"a failed part that was reset": func(f *fixture, id string) *runs.Run {
			f.reset(f.failEveryPart(1)[0], tasks.Changes{})
			defer f.reset(id, tasks.Changes{})
			return f.claim("Upload")
		},
		"a part that was deleted": func(f *fixture, id string) *runs.Run {
			old := f.claim("Upload")
			f.NoError(f.store.Delete(f.ctx, old.Job.ID))
			f.reset(id, tasks.Changes{})
			return old
		},
		"both were run again by another Asynq tool": func(f *fixture, id string) *runs.Run {
			f.NoError(f.inspector.RunTask("upload", f.failEveryPart(1)[0]))
			old := f.claim("Upload")
			f.NoError(f.inspector.RunTask("upload", id))
			return old
		},
	} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(f *fixture) {
				id := f.split(1)
				old := restart(f, id)
				again := f.claim("Upload")
				f.addParts(again, 1)
				f.True(f.finish(again, runs.Result{Outcome: tasks.RunCompleted, Parts: 1}))
				f.Equal(runs.StopForDelete, f.renew(old, runs.Progress{}))
				f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
				f.Equal(tasks.Started, f.get(id).Status)

				f.False(f.finish(old, completed))
				f.startMaintenance()
				f.until("the new part is queued", func() bool { return len(f.parts(id)) == 1 })
				f.Len(f.drain("Upload"), 1)
				f.Equal(tasks.Completed, f.get(id).Status)
			})
		})
	}
}

func TestAWaitingParentCannotBeMadeToRunAgain(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.split(1)
		part := f.claim("Upload")
		f.NoError(f.inspector.RunTask("upload", id))
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
		f.NoError(admin.Of(f.store).RunNow(f.ctx, id))
		f.Equal(runs.QueueEmpty, f.noJob(claimOf("Upload")))
		f.finish(part, completed)
		f.Equal(tasks.Completed, f.get(id).Status)
	})
}

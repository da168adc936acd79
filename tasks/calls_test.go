package tasks_test

import (
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/legacy"
	"github.com/jobgate/jobgate/tasks/runs"
)

// A call is checked against its script's legend when it runs. These are the calls
// that no other test of this package makes.

// orFail panics at an error, which fails the test and shows the line.
func orFail[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheFirstAdminTokenAndIdentityStay(t *testing.T) {
	conform(t, func(f *fixture) {
		store := admin.Of(f.store)
		f.Equal("a", orFail(store.ShareAdminToken(f.ctx, "a", false)))
		f.Equal("a", orFail(store.ShareAdminToken(f.ctx, "b", false)))
		f.Equal("c", orFail(store.ShareAdminToken(f.ctx, "c", true)))
		identity := orFail(legacy.Of(f.store).Identity(f.ctx))
		f.NotEmpty(identity)
		f.Equal(identity, orFail(legacy.Of(f.store).Identity(f.ctx)))
	})
}

func TestIDsAreLockedAllOrNone(t *testing.T) {
	conform(t, func(f *fixture) {
		lock := func(ids ...string) func() { return orFail(legacy.Of(f.store).LockIDs(f.ctx, time.Hour, ids...)) }
		unlock := lock("a", "b")
		f.Nil(lock("c", "b"))
		unlock()
		f.NotNil(lock("c", "b"))
	})
}

func TestAsynqsListIsReadInTheOrderOfTheLine(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(3, tasks.NewJob{Type: new("Ocr")})
		f.Equal(ids, orFail(admin.Of(f.store).ListedIDs(f.ctx, admin.AsynqList{Queue: "ocr", State: "pending"})))
	})
}

func TestARunIsFoundByItsJobAndListedOnceItMustStop(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(2, tasks.NewJob{Type: new("Ocr")})
		store, kept, aborted := runs.Of(f.store), f.claim("Ocr"), f.claim("Ocr")
		f.Equal(kept.Token, orFail(store.TokenOf(f.ctx, kept.Job.ID, "Worker1")))
		f.Empty(orFail(store.TokenOf(f.ctx, kept.Job.ID, "Worker2")))
		f.True(orFail(f.store.Abort(f.ctx, aborted.Job.ID, nil)))
		f.Equal([]string{aborted.Token}, orFail(store.RunsToStop(f.ctx, []string{kept.Token, aborted.Token})))
	})
}

func TestAFileIsOpenFromItsJobUntilItIsForgotten(t *testing.T) {
	conform(t, func(f *fixture) {
		lock, files := f.reserveFiles(time.Hour, 1, "a")
		f.NoError(lock.Add(f.ctx, files, nil))
		store, run := filejobs.Of(f.store), f.claim("Ocr")
		f.Equal(filejobs.RunFile{State: filejobs.Claimed, Folder: scansFolder.Name(), Path: "a"}, orFail(store.OpenFile(f.ctx, run.Token)))
		f.finish(run, completed)
		ids, lock := orFail(store.OpenFiles(f.ctx, scansFolder)), store.NewLock(scansFolder, time.Hour)
		f.Len(orFail(lock.Due(f.ctx, ids)), 1)
		f.NoError(lock.Forget(f.ctx, ids))
		f.Empty(orFail(store.OpenFiles(f.ctx, scansFolder)))
	})
}

func TestANextFiringThatIsTooFarAheadIsBroughtForward(t *testing.T) {
	conform(t, func(f *fixture) {
		f.publish(f.store, nightly, func(after time.Time) time.Time { return after.AddDate(1, 0, 0) })
		f.publish(f.store, nightly, inAnHour)
		f.WithinDuration(time.Now(), orFail(f.store.Schedule(f.ctx, nightly.Name)).NextAt, 2*time.Hour)
	})
}

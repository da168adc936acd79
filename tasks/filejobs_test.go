package tasks_test

import (
	"errors"
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
)

var scansFolder = filejobs.Folder{Share: "SHARE", Type: "Ocr"}

func (f *fixture) reserveFiles(lease time.Duration, capacity int, paths ...string) (*filejobs.Lock, []filejobs.File) {
	lock := filejobs.Of(f.store).NewLock(scansFolder, lease)
	files, err := lock.Reserve(f.ctx, capacity, paths)
	f.NoError(err)
	return lock, files
}

func TestAFileHasOneOwnerAndOneJob(t *testing.T) {
	conform(t, func(f *fixture) {
		// Other jobs of the type do not starve the folder.
		f.addMany(5, tasks.NewJob{Type: new("Ocr")})
		lock, ours := f.reserveFiles(time.Hour, 2, "a", "b", "c")
		f.Len(ours, 2)
		_, theirs := f.reserveFiles(time.Hour, 1, "a", "c")
		f.Empty(theirs[0].JobID)
		f.True(filejobs.IsFileJob(theirs[1].JobID))

		for range 2 {
			f.NoError(lock.Add(f.ctx, ours[:1], ours[1:]))
		}
		_, again := f.reserveFiles(time.Hour, 2, "b", "d")
		f.Len(again, 1, "a's job takes up capacity")
		f.NotEmpty(again[0].JobID)
		f.Equal("a", string(f.task("ocr", ours[0].JobID).Payload))
		f.Equal(ours[0].JobID, f.drain("Ocr")[5])
		f.gone(ours[1].JobID)
		f.Empty(f.listed(""))
	})
}

func TestALockThatRanOutChangesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		frozen, files := f.reserveFiles(10*time.Millisecond, 1, "a")
		f.until("a sweep has the file", func() bool {
			due, err := filejobs.Of(f.store).NewLock(scansFolder, time.Hour).Due(f.ctx, []string{files[0].JobID})
			return err == nil && len(due) == 1 && due[0].Disposition == filejobs.Orphaned
		})
		f.until("the holder hears of it", func() bool { return errors.Is(frozen.Renew(f.ctx), filejobs.ErrLockLost) })
		f.NoError(frozen.Add(f.ctx, files, nil))
		f.gone(files[0].JobID)
	})
}

func TestARefundedRunCostsNoAttemptAndALostOneProcessesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		lock, files := f.reserveFiles(time.Hour, 1, "a")
		f.NoError(lock.Add(f.ctx, files, nil))
		id := files[0].JobID
		due := func() []filejobs.DueFile {
			due, err := filejobs.Of(f.store).NewLock(scansFolder, time.Hour).Due(f.ctx, []string{id})
			f.NoError(err)
			return due
		}
		run := f.claim("Ocr")
		for range 2 {
			f.NoError(filejobs.Of(f.store).RefundAttempt(f.ctx, run.Token))
		}
		f.finish(run, failed)
		f.Zero(f.get(id).Attempts)

		run = f.claim("Ocr")
		f.NoError(filejobs.Of(f.store).CloseFile(f.ctx, run.Token, tasks.RunCompleted, "1-1"))
		f.finish(run, failed)
		f.Empty(due())
		f.NoError(f.store.Delete(f.ctx, id))
		f.Equal([]filejobs.DueFile{{File: files[0], Disposition: filejobs.Unprocessed}}, due())
	})
}

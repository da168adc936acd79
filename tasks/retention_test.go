package tasks_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
)

func (f *fixture) retention(folder string) *backup.Retention {
	return &backup.Retention{Store: f.store, Age: 24 * time.Hour, Folder: folder, Log: slog.New(slog.DiscardHandler)}
}

// archived reads every file in a folder of retention's.
func (f *fixture) archived(folder string) (jobs []*backup.Snapshot) {
	entries, err := os.ReadDir(folder)
	f.NoError(err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		f.NoError(err)
		for row, err := range backup.Read(strings.NewReader(string(content))) {
			f.NoError(err)
			jobs = append(jobs, row.Job)
		}
	}
	return jobs
}

func TestRetentionWritesOldFinishedJobsAndRemovesThem(t *testing.T) {
	conform(t, func(f *fixture) {
		waiting, justEnded := oldJob(tasks.New, 4), oldJob(tasks.New, 3)
		f.restore(oldJob(tasks.Completed, 0), oldJob(tasks.Failed, 1), oldJob(tasks.Aborted, 2), waiting, justEnded)
		f.finish(f.claim("Ocr"), completed)
		old, folder := f.dump(backup.Selection{})[:3], f.t.TempDir()

		var gateways sync.WaitGroup
		for range 3 {
			gateways.Go(func() {
				_, err := f.retention(folder).RunOnce(f.ctx)
				assert.NoError(f.t, err)
			})
		}
		gateways.Wait()
		f.Equal(old, f.archived(folder))
		f.Equal([]string{justEnded.ID, waiting.ID}, f.listed("user"))
	})
}

func TestRetentionRemovesNothingThatItCouldNotWrite(t *testing.T) {
	conform(t, func(f *fixture) {
		f.restore(oldJob(tasks.Completed, 0))
		_, err := f.retention(filepath.Join(f.t.TempDir(), "unmounted")).RunOnce(f.ctx)
		f.ErrorIs(err, os.ErrNotExist)
		f.Len(f.listed("user"), 1)

		removed, err := f.retention("").RunOnce(f.ctx)
		f.NoError(err)
		f.Equal(1, removed, "the failed pass released its lock")
	})
}

func TestAJobThatChangedAfterItWasWrittenStays(t *testing.T) {
	conform(t, func(f *fixture) {
		ranAgain, waitsAgain, same := oldJob(tasks.Completed, 0), oldJob(tasks.Completed, 1), oldJob(tasks.Completed, 2)
		f.restore(ranAgain, waitsAgain, same)
		var written []backup.Version
		for _, job := range f.dump(backup.Expired(time.Now())) {
			written = append(written, job.Version())
		}
		f.reset(ranAgain.ID, tasks.Changes{})
		f.drain("Ocr")
		f.reset(waitsAgain.ID, tasks.Changes{})
		removed, err := backup.Of(f.store).RemoveUnchanged(f.ctx, written)
		f.NoError(err)
		f.Equal(1, removed)
		f.Equal([]string{ranAgain.ID, waitsAgain.ID}, f.listed("user"))
	})
}

func TestRetentionFreesMemoryInAFullRedis(t *testing.T) {
	testbed.Slow(t)
	t.Parallel()
	f := newFixture(t, startRedis(t))
	jobs := make([]*backup.Snapshot, 10_001)
	for i := range jobs {
		jobs[i] = oldJob(tasks.Completed, i)
	}
	f.restore(jobs...)
	f.NoError(f.store.Redis().ConfigSet(f.ctx, "maxmemory", "1").Err())
	_, err := backup.Of(f.open(tasks.DefaultLimits)).Restore(f.ctx, []*backup.Snapshot{oldJob(tasks.Completed, 0)})
	f.ErrorIs(err, tasks.ErrFull)

	folder := t.TempDir()
	removed, err := f.retention(folder).RunOnce(f.ctx)
	f.NoError(err)
	f.Equal(len(jobs), removed)
	f.Equal(countEach(idsOfSnapshots(jobs)), countEach(idsOfSnapshots(f.archived(folder))))
	files, _ := os.ReadDir(folder)
	f.Len(files, 2)
}

package cutover

import (
	"cmp"
	"context"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/legacy"
)

const moveReason = "Reset, to run on the other server."

// Reset makes a job New on the side that has its type, moving it if need be: the
// side that holds it may have no workers for that type.
func (f *Front) Reset(ctx context.Context, id string, changes tasks.Changes) (jobType *string, err error) {
	err = f.withLock(ctx, []string{id}, func(ctx context.Context) error {
		job, from, err := f.find(ctx, id)
		if err != nil {
			return err
		}
		to := f.sideOf(afterReset(job, changes).Type)
		if to != from && !mustStay(job, changes) {
			jobType, err = f.move(ctx, job, changes, from, to)
		} else if jobType, err = from.Reset(ctx, id, changes); err == nil && from == f.old {
			err = f.outdate(ctx, job, newRow(afterReset(job, changes)))
		}
		return err
	})
	if err == nil {
		f.record(ctx, "job reset", id)
	}
	return jobType, err
}

// mustStay holds for a job that a worker of its side is running and can run again,
// and for one that only the store can hold.
func mustStay(job *tasks.Job, changes tasks.Changes) bool {
	keepsType := changes.Type == "" || tasks.Fold(changes.Type) == tasks.Fold(job.TypeName())
	return isRunning(job) && keepsType || !isGUID(job.ID) || job.Parent != "" || !utf8.ValidString(orEmpty(job.Metadata))
}

func isRunning(job *tasks.Job) bool {
	return job.Status == tasks.Queried || job.Status == tasks.Started
}

// hasEnded leaves out Failed, which the old server shows between attempts too.
func hasEnded(job *tasks.Job) bool {
	return job.Status == tasks.Completed || job.Status == tasks.Aborted
}

func afterReset(job *tasks.Job, changes tasks.Changes) tasks.NewJob {
	return tasks.NewJob{
		ID: job.ID, UserToken: job.UserToken,
		Type: cmp.Or(unlessEmpty(changes.Type), job.Type), Metadata: cmp.Or(unlessEmpty(changes.Metadata), job.Metadata),
	}
}

// move stops a job, adds it to the other side, and only then deletes it. So a
// failure at any step leaves it on some side, and able to run on at most one.
func (f *Front) move(ctx context.Context, job *tasks.Job, changes tasks.Changes, from, to side) (jobType *string, err error) {
	// What can be known to fail does so before the job is touched.
	if _, err := f.store.Limits().CheckJobs(afterReset(job, changes)); err != nil {
		return nil, err
	}
	oldCopy, err := to.Get(ctx, job.ID)
	if err := unlessNotFound(err); err != nil {
		return nil, err
	}
	stopped, err := f.stop(ctx, job, from)
	if err != nil {
		return nil, err
	}
	fresh := afterReset(stopped, changes)
	if to == f.old {
		err = f.sendBack(ctx, fresh, oldCopy)
	} else {
		err = f.bringOver(ctx, fresh, addedAt(job))
	}
	if err != nil && !job.Status.Final() {
		return nil, f.halfDone("a job was aborted to be reset on the other server, which failed; reset it again", err, job.ID)
	} else if err != nil {
		return nil, err
	}
	if from == f.old {
		err = f.dropRow(ctx, stopped)
	} else if err = unlessNotFound(f.store.Delete(ctx, job.ID)); err != nil {
		err = f.halfDone("a job was reset on the old server, but its copy here still answers; reset it again", err, job.ID)
	}
	if err != nil {
		return nil, err
	}
	return fresh.Type, nil
}

// dropRow deletes from the old server a job that has come over.
func (f *Front) dropRow(ctx context.Context, row *tasks.Job) error {
	recordErr := legacy.Of(f.store).RecordRowChange(ctx, row, nil)
	if err := unlessNotFound(f.old.Delete(ctx, row.ID)); err != nil {
		// It may have refused the abort of a Failed job that it will try again.
		if !hasEnded(row) && !row.MustAbort {
			return f.halfDone("a job was reset here, but the old server keeps a copy that it may run again; delete that one there", err, row.ID)
		}
		f.log.Warn("the old server keeps a stopped copy of a job that has come over", "job", row.ID, "error", err)
	}
	return recordErr
}

// stop returns the job as its last run left it.
func (f *Front) stop(ctx context.Context, job *tasks.Job, on side) (last *tasks.Job, err error) {
	if hasEnded(job) {
		return job, nil
	}
	last = job
	stopped, err := f.await(ctx, func() (_ bool, err error) {
		// The old server forgets an abort when a run starts or fails, so it may need another.
		aborted := false
		if !last.MustAbort {
			if aborted, err = f.abortOn(ctx, on, last, new(moveReason)); err != nil {
				return false, err
			}
		}
		wasRefused := !last.MustAbort && !aborted
		last, err = on.Get(ctx, job.ID)
		return err == nil && !isRunning(last) && (last.MustAbort || hasEnded(last) || wasRefused), err
	})
	if stopped || errors.Is(err, tasks.ErrNotFound) {
		return last, err
	}
	return nil, f.halfDone("a job was told to stop, to be reset on the other server; reset it again once it is Aborted",
		cmp.Or(err, errors.New("it still ran after legacy.timeout")), job.ID)
}

// sendBack uses the old server's row, if it has one. The job may have been taken over
// once, and may have to be again, so only its earlier rows stay outdated.
func (f *Front) sendBack(ctx context.Context, job tasks.NewJob, row *tasks.Job) error {
	err := legacy.Of(f.store).RecordRowChange(ctx, row, newRow(job))
	if err == nil && row == nil {
		_, err = f.old.Add(ctx, job)
	} else if err == nil {
		_, err = f.old.Reset(ctx, job.ID, tasks.Changes{Type: orEmpty(job.Type), Metadata: orEmpty(job.Metadata)})
	}
	return err
}

func (f *Front) bringOver(ctx context.Context, job tasks.NewJob, added time.Time) error {
	now := time.Now()
	results, err := backup.Of(f.store).Restore(ctx, []*backup.Snapshot{{Job: tasks.Job{
		ID: job.ID, Type: job.Type, UserToken: job.UserToken, Metadata: job.Metadata,
		Status: tasks.New, AddedAt: cmp.Or(added, now), UpdatedAt: now,
	}}})
	if err != nil {
		return err
	}
	// An import does not wait for the lock, and may just have brought the job.
	if errors.Is(results[0], tasks.ErrDuplicateID) {
		_, err = f.store.Reset(ctx, job.ID, tasks.Changes{Type: orEmpty(job.Type), Metadata: orEmpty(job.Metadata)})
		return err
	}
	return results[0]
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

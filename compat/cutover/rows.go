package cutover

import (
	"context"

	"github.com/jobgate/jobgate/tasks"
)

// newRow is what the old server's table holds for a job that was just added or reset.
func newRow(job tasks.NewJob) *tasks.Job {
	return &tasks.Job{ID: job.ID, Type: job.Type, Metadata: job.Metadata}
}

// abortedRow is what the table holds for a job that was just aborted.
func abortedRow(row tasks.Job) *tasks.Job {
	row.MustAbort = true
	return &row
}

// outdate keeps a changed row's past out of the store, since a saved table may be on its way
// there. It also deletes the store's copy: an import does not wait for the lock, and may
// just have brought one. Without the lock, it could delete a job that has come over.
func (f *Front) outdate(ctx context.Context, before, after *tasks.Job) error {
	if err := f.store.RecordRowChange(ctx, before, after); err != nil {
		return err
	}
	return unlessNotFound(f.store.Delete(ctx, before.ID))
}

package cutover

import (
	"context"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/legacy"
	"github.com/jobgate/jobgate/wsdl"
)

// newRow is what the old server's table holds for a job that was just added or reset.
func newRow(job tasks.NewJob) *tasks.Job {
	return &tasks.Job{ID: job.ID, Type: job.Type, Metadata: job.Metadata}
}

// addedAt makes an instant of an AddedTime without a zone. A row that has ended shows the
// old server's offset, since it has that moment in UTC too. Otherwise this machine's is likeliest.
func addedAt(row *tasks.Job) time.Time {
	if row.AddedAt.Location() != wsdl.NoZone {
		return row.AddedAt
	}
	_, seconds := row.AddedAt.Local().Zone()
	offset := time.Duration(seconds) * time.Second
	ended := map[tasks.Status]time.Time{tasks.Completed: row.CompletedAt, tasks.Failed: row.FailedAt}[row.Status]
	if !ended.IsZero() && !row.UpdatedAt.IsZero() {
		offset = ended.Sub(row.UpdatedAt).Round(15 * time.Minute)
	}
	return row.AddedAt.Add(-offset).UTC()
}

// outdate keeps a changed row's past out of the store, since a saved table may be on its way
// there. It also deletes the store's copy: an import does not wait for the lock, and may
// just have brought one. Without the lock, it could delete a job that has come over.
func (f *Front) outdate(ctx context.Context, before, after *tasks.Job) error {
	if err := legacy.Of(f.store).RecordRowChange(ctx, before, after); err != nil {
		return err
	}
	return unlessNotFound(f.store.Delete(ctx, before.ID))
}

// ConfirmRow lets an import take a job's row as the old server has it now. Without it, a row
// would count as outdated for ever once that server's own workers or tools reset it to what it was.
func (f *Front) ConfirmRow(ctx context.Context, id string) error {
	return f.withLock(ctx, []string{id}, func(ctx context.Context) error {
		row, holder, err := f.find(ctx, id)
		if err != nil || holder != f.old {
			return unlessNotFound(err)
		}
		return legacy.Of(f.store).RecordRowChange(ctx, nil, row)
	})
}

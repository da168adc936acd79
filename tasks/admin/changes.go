package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

var runNowScript = conn.NewScript(scripts, "run_now", conn.Durable)

// Change changes one job. It passes on its context, which can narrow the jobs that the store finds.
type Change func(ctx context.Context, id string) error

// Apply makes a change to one page of about size jobs that match a filter, and
// returns the ids that it changed, also with an error, and the cursor of the next
// page. A job whose status has left the filter meanwhile is not touched.
func (s *Store) Apply(ctx context.Context, change Change, filter tasks.Filter, cursor string, size int) (changed []string, next string, err error) {
	page, err := s.jobs.Search(ctx, filter, cursor, size)
	if err != nil {
		return nil, "", err
	}
	var ids []string
	for _, job := range page.Jobs {
		ids = append(ids, job.ID)
	}
	statuses, _ := conn.StatusList(filter.Statuses, tasks.Statuses) // Search has checked them
	changed, err = ApplyTo(conn.WithGuard(ctx, statuses), change, ids)
	return changed, page.Next, err
}

// ApplyTo makes a change to each of the jobs, and returns the ids that it changed,
// also with an error. It passes over ErrNotFound, and stops at any other error.
func ApplyTo(ctx context.Context, change Change, ids []string) (changed []string, err error) {
	// Calls at once share the store's disk writes.
	const atOnce = 8
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(atOnce)
	changed = make([]string, len(ids))
	for i, id := range ids {
		calls.Go(func() error {
			err := change(ctx, id)
			if err == nil {
				changed[i] = id
			} else if errors.Is(err, tasks.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	err = calls.Wait()
	return slices.DeleteFunc(changed, func(id string) bool { return id == "" }), err
}

// AbortUnfinished is Abort for a caller that must know whether it changed anything.
// It returns the status of a job that had ended already, and otherwise none.
func (s *Store) AbortUnfinished(ctx context.Context, id string, reason *string) (ended tasks.Status, err error) {
	unfinished, _ := conn.StatusList([]tasks.Status{tasks.New, tasks.Queried, tasks.Started}, tasks.Statuses)
	guard := conn.Guard(ctx)
	for {
		aborted, err := s.jobs.Abort(conn.WithGuard(ctx, cmp.Or(guard, unfinished)), id, reason)
		if aborted || err != nil && (guard != "" || !errors.Is(err, tasks.ErrNotFound)) {
			return "", err
		}
		job, err := s.jobs.Get(ctx, id)
		if err != nil {
			return "", err
		}
		// Otherwise it has been reset between the two calls.
		if job.Status.Final() {
			return job.Status, nil
		}
	}
}

// RunNow ends the wait of a job that is delayed, backing off or grouped, and
// keeps its attempts. It leaves any other job as it is. An unknown id is ErrNotFound.
func (s *Store) RunNow(ctx context.Context, id string) error {
	_, err := s.conn.ChangeJob(ctx, runNowScript, id)
	return err
}

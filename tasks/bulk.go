package tasks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/tasks/internal/conn"
)

var runNowScript = conn.NewScript(scripts, "run_now", conn.Durable)

// Action is a change that Apply makes to many jobs.
type Action func(ctx context.Context, s *Store, id string) (changed bool, err error)

// Aborting aborts each job.
func Aborting(reason *string) Action {
	return func(ctx context.Context, s *Store, id string) (bool, error) {
		return s.Abort(ctx, id, reason)
	}
}

// Resetting resets each job.
func Resetting(changes Changes) Action {
	return func(ctx context.Context, s *Store, id string) (bool, error) {
		_, err := s.Reset(ctx, id, changes)
		return err == nil, err
	}
}

// Deleting deletes each job.
func Deleting() Action {
	return func(ctx context.Context, s *Store, id string) (bool, error) {
		err := s.Delete(ctx, id)
		return err == nil, err
	}
}

// Apply makes a change to one page of about size jobs that match a filter, and
// returns the ids that it changed, also with an error, and the cursor of the next
// page. A job whose status has left the filter meanwhile is not touched.
func (s *Store) Apply(ctx context.Context, action Action, filter Filter, cursor string, size int) (changed []string, next string, err error) {
	var ids []string
	var page Page
	if filter.AsOf.IsZero() {
		ids, page, err = s.searchIDs(ctx, filter, cursor, size)
	} else {
		page, err = s.Search(ctx, filter, cursor, size)
	}
	if err != nil {
		return nil, "", err
	}
	for _, job := range page.Jobs {
		ids = append(ids, job.ID)
	}
	statuses, _ := filter.statusList()
	guarded := &Store{shared: s.shared, guard: statuses}
	changed, err = guarded.ApplyTo(ctx, action, ids)
	return changed, page.Next, err
}

// ApplyTo makes a change to each of the jobs, and returns the ids that it changed,
// also with an error. It passes over ErrNotFound, and stops at any other error.
func (s *Store) ApplyTo(ctx context.Context, action Action, ids []string) (changed []string, err error) {
	// Calls at once share the store's disk writes.
	const atOnce = 8
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(atOnce)
	changed = make([]string, len(ids))
	for i, id := range ids {
		calls.Go(func() error {
			done, err := action(ctx, s, id)
			if done {
				changed[i] = id
			}
			if errors.Is(err, ErrNotFound) {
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
func (s *Store) AbortUnfinished(ctx context.Context, id string, reason *string) (ended Status, err error) {
	unfinished, _ := Filter{Statuses: []Status{New, Queried, Started}}.statusList()
	guarded := &Store{shared: s.shared, guard: cmp.Or(s.guard, unfinished)}
	for {
		aborted, err := guarded.Abort(ctx, id, reason)
		if aborted || err != nil && (s.guard != "" || !errors.Is(err, ErrNotFound)) {
			return "", err
		}
		job, err := s.Get(ctx, id)
		if err != nil {
			return "", err
		}
		// Otherwise it has been reset between the two calls.
		if job.Status.Final() {
			return job.Status, nil
		}
	}
}

// Within returns a view of the store whose Abort, Reset, Delete and RunNow find
// a job only while it is in a queue with an Asynq state, such as "pending". Do not close the view.
func (s *Store) Within(queue, state string) *Store {
	return &Store{shared: s.shared, guard: state + "/" + queue}
}

// RunNow ends the wait of a job that is delayed, backing off or grouped, and
// keeps its attempts. It leaves any other job as it is. An unknown id is ErrNotFound.
func (s *Store) RunNow(ctx context.Context, id string) error {
	_, err := s.conn.RunOnJob(ctx, s.conn.RunOnce, runNowScript, id, "statuses", s.guard)
	return err
}

package cutover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/legacy"
)

// callsAtOnce bounds the calls for the ids of one batch, which are one for each.
const callsAtOnce = 8

// batchPart is the part of a batch that goes to one side.
type batchPart struct {
	jobs   []tasks.NewJob
	chosen []tasks.NewJob // those whose ids the caller gave
}

// Add sends each job to the side that has its type, and returns the ids in order.
// The store's limits hold for both sides, since any job may come over later.
func (f *Front) Add(ctx context.Context, jobs ...tasks.NewJob) ([]string, error) {
	ids, err := f.store.Limits().CheckJobs(jobs...)
	if err != nil {
		return nil, err
	}
	var here, there batchPart
	for i, job := range jobs {
		s := &here
		if f.sideOf(job.Type) == f.old {
			s = &there
		}
		isChosen := job.ID != ""
		// With the ids known ahead, half a batch can be taken back even after a lost reply.
		job.ID = ids[i]
		if s.jobs = append(s.jobs, job); isChosen {
			s.chosen = append(s.chosen, job)
		}
	}
	// Both sides are checked, or taking the batch back could delete somebody else's job.
	check, add := []side{f.store, f.old}, func(ctx context.Context) error { return f.addToBoth(ctx, here.jobs, there.jobs) }
	if len(here.jobs) == 0 || len(there.jobs) == 0 {
		to, other := side(f.store), side(f.old)
		if len(there.jobs) > 0 {
			to, other = other, to
		}
		check, add = []side{other}, func(ctx context.Context) (err error) {
			ids, err = to.Add(ctx, jobs...)
			return err
		}
		if len(here.chosen)+len(there.chosen) == 0 {
			err = add(ctx)
			return ids, err
		}
	}
	if err := f.addLocked(ctx, here.chosen, there.chosen, check, add); err != nil {
		return nil, err
	}
	return ids, nil
}

// addLocked calls add once the ids that the caller chose for each side are locked,
// and known to be unused on the sides to check.
func (f *Front) addLocked(ctx context.Context, here, there []tasks.NewJob, check []side, add func(context.Context) error) error {
	chosen := idsOf(slices.Concat(here, there))
	return f.withLock(ctx, chosen, func(ctx context.Context) error {
		if err := checkUnused(ctx, chosen, check...); err != nil {
			return err
		}
		// An earlier job with such an id may have been deleted, but this is a new one.
		for _, job := range there {
			if err := legacy.Of(f.store).RecordRowChange(ctx, nil, newRow(job)); err != nil {
				return err
			}
		}
		return add(ctx)
	})
}

// addToBoth starts with the old server, which is the likelier to refuse.
func (f *Front) addToBoth(ctx context.Context, here, there []tasks.NewJob) error {
	_, err := f.old.Add(ctx, there...)
	if failure, ok := errors.AsType[*Error](err); ok && !failure.inDoubt {
		return err
	}
	if err == nil {
		if _, err = f.store.Add(ctx, here...); err == nil {
			return nil
		}
	}
	// Even after a fault, for the old server may have stored the jobs before the one at fault.
	left, undoErr := idsOf(there), takeBack(ctx, f.old, there)
	if errors.Is(err, tasks.ErrUnavailable) {
		left, undoErr = append(left, idsOf(here)...), errors.Join(undoErr, takeBack(ctx, f.store, here))
	}
	// A request that got no answer may yet be carried out.
	if undoErr != nil || is[*Error](err) {
		return f.halfDone("a batch for both servers failed, and some of its jobs may remain", errors.Join(err, undoErr), left...)
	}
	return err
}

func takeBack(ctx context.Context, from side, jobs []tasks.NewJob) error {
	return forEach(ctx, idsOf(jobs), func(ctx context.Context, id string) error { return unlessNotFound(from.Delete(ctx, id)) })
}

func checkUnused(ctx context.Context, ids []string, sides ...side) error {
	return forEach(ctx, ids, func(ctx context.Context, id string) error {
		for _, s := range sides {
			if _, err := s.Get(ctx, id); err == nil {
				return fmt.Errorf("%w: %s", tasks.ErrDuplicateID, id)
			} else if !errors.Is(err, tasks.ErrNotFound) {
				return err
			}
		}
		return nil
	})
}

// forEach stops at the first error.
func forEach(ctx context.Context, ids []string, call func(context.Context, string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for _, id := range ids {
		group.Go(func() error { return call(ctx, id) })
	}
	return group.Wait()
}

func idsOf(jobs []tasks.NewJob) []string {
	ids := make([]string, len(jobs))
	for i, job := range jobs {
		ids[i] = job.ID
	}
	return ids
}

// Package cutover presents jobgate's store and an old server to SOAP clients as one.
//
// A new job goes to the side that has its type. After that it belongs to the side
// that holds it, and to the store if both do.
package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/legacy"
)

// pollEvery paces the waits for a lock and for a run to stop.
const pollEvery = 50 * time.Millisecond

// side is the store or the old server.
type side interface {
	Add(ctx context.Context, jobs ...tasks.NewJob) ([]string, error)
	Get(ctx context.Context, id string) (*tasks.Job, error)
	Abort(ctx context.Context, id string, reason *string) (bool, error)
	Delete(ctx context.Context, id string) error
	Reset(ctx context.Context, id string, changes tasks.Changes) (jobType *string, err error)
}

// Front has the methods of tasks.Store that JobService.svc needs. Besides that
// store's errors, they give the old server's own *wsdl.Fault, or an *Error.
type Front struct {
	legacy settings.Legacy
	store  *tasks.Store
	old    *oldServer
	log    *slog.Logger
	caller func(context.Context) any
}

// New calls nobody yet. caller says who is behind a call, for the log.
func New(legacy settings.Legacy, store *tasks.Store, storeIdentity string, log *slog.Logger, caller func(context.Context) any) (*Front, error) {
	link, err := newLink(legacy, storeIdentity, log)
	if err != nil {
		return nil, err
	}
	return &Front{legacy, store, &oldServer{link}, log, caller}, nil
}

// Greet makes one harmless call, so that the log says whether the old server answers.
func (f *Front) Greet(ctx context.Context) {
	const nobody = "00000000-0000-0000-0000-000000000000"
	if _, err := f.old.Get(ctx, nobody); !is[*Error](err) {
		f.log.Info("the old server answers", "url", f.old.address)
	}
}

// Close closes the idle connections. Calls in progress go on.
func (f *Front) Close() { f.old.close() }

// Get returns a job of either side.
func (f *Front) Get(ctx context.Context, id string) (*tasks.Job, error) {
	job, _, err := f.find(ctx, id)
	return job, err
}

// find asks the store twice, because a job may come over between the first two
// looks. It is always on its new side before it leaves the other.
func (f *Front) find(ctx context.Context, id string) (*tasks.Job, side, error) {
	job, err := f.store.Get(ctx, id)
	if !errors.Is(err, tasks.ErrNotFound) {
		return job, f.store, err
	}
	if job, err = f.old.Get(ctx, id); err == nil {
		// The row of an imported job must not stand in for it once it is deleted here.
		if gone, err := legacy.Of(f.store).RowsGone(ctx, job.ID); !gone[job.ID] {
			return job, f.old, err
		}
	} else if !errors.Is(err, tasks.ErrNotFound) {
		return nil, f.old, err
	}
	job, err = f.store.Get(ctx, id)
	return job, f.store, err
}

// ClientJobs lists the old server's jobs, then those that only the store has.
func (f *Front) ClientJobs(ctx context.Context, userToken string) (ids []string, err error) {
	// The store is asked before and after, so that a job that changes sides is not missed.
	before, err := f.store.ClientJobs(ctx, userToken)
	if err != nil {
		return nil, err
	}
	rows, err := f.old.ClientJobs(ctx, userToken)
	if err != nil {
		return nil, err
	}
	skip, err := legacy.Of(f.store).RowsGone(ctx, rows...)
	if err != nil {
		return nil, err
	}
	after, err := f.store.ClientJobs(ctx, userToken)
	for _, id := range slices.Concat(before, after) {
		delete(skip, id)
	}
	for _, id := range slices.Concat(rows, before, after) {
		if !skip[id] {
			skip[id], ids = true, append(ids, id)
		}
	}
	return ids, err
}

// Abort aborts a job on the side that it belongs to.
func (f *Front) Abort(ctx context.Context, id string, reason *string) (aborted bool, err error) {
	if aborted, err = f.store.Abort(ctx, id, reason); errors.Is(err, tasks.ErrNotFound) {
		err = f.withLock(ctx, []string{id}, func(ctx context.Context) error {
			job, holder, err := f.find(ctx, id)
			if err == nil {
				aborted, err = f.abortOn(ctx, holder, job, reason)
			}
			return err
		})
	}
	if aborted {
		f.record(ctx, "job aborted", id)
	}
	return aborted, err
}

func (f *Front) abortOn(ctx context.Context, holder side, job *tasks.Job, reason *string) (aborted bool, err error) {
	aborted, err = holder.Abort(ctx, job.ID, reason)
	// A second abort may leave the row as it is, and then it is not outdated.
	if aborted && holder == f.old && !job.MustAbort && job.Status != tasks.Aborted {
		after := *job
		after.MustAbort = true
		err = f.outdate(ctx, job, &after)
	}
	return aborted, err
}

// Delete removes a job from both sides. The old server goes first, or a failure
// would bring its copy to light.
func (f *Front) Delete(ctx context.Context, id string) error {
	err := f.withLock(ctx, []string{id}, func(ctx context.Context) error {
		// It is asked first because what it answers to the delete of an unknown id is not known.
		row, err := f.old.Get(ctx, id)
		if errors.Is(err, tasks.ErrNotFound) {
			return f.store.Delete(ctx, id)
		} else if err != nil {
			return err
		}
		if err := f.old.Delete(ctx, id); err != nil {
			return err
		}
		return f.outdate(ctx, row, nil)
	})
	if err == nil {
		f.record(ctx, "job deleted", id)
	}
	return err
}

// withLock makes a change that takes several steps, while no gateway makes another to
// those ids. A caller who hangs up does not leave it half done.
func (f *Front) withLock(ctx context.Context, ids []string, change func(context.Context) error) error {
	ids = guidsAmong(ids)
	// The lock outlasts the change, and the change two slow steps.
	lock, work := 4*f.legacy.Timeout, 3*f.legacy.Timeout
	var unlock func()
	locked, err := f.await(ctx, func() (_ bool, err error) {
		unlock, err = legacy.Of(f.store).LockIDs(ctx, lock, ids...)
		return unlock != nil, err
	})
	if err != nil {
		return err
	} else if !locked {
		return &Error{text: "another call on this job is waiting for the old server; try again"}
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), work)
	defer cancel()
	return change(ctx)
}

// await asks until the answer is yes or legacy.timeout has passed.
func (f *Front) await(ctx context.Context, ask func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(f.legacy.Timeout); ; time.Sleep(pollEvery) {
		if yes, err := ask(); yes || err != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return yes, err
		}
	}
}

func (f *Front) sideOf(jobType *string) side {
	if f.legacy.Takes(orEmpty(jobType)) {
		return f.old
	}
	return f.store
}

func (f *Front) record(ctx context.Context, what, id string) {
	f.log.InfoContext(ctx, what, "via", "soap", "job", id, "by", f.caller(ctx))
}

// halfDone is the error of a change that failed after its first step. The cause
// goes to the log, with the jobs that somebody may have to look at.
func (f *Front) halfDone(what string, cause error, ids ...string) error {
	f.log.Error(what, "jobs", ids, "error", cause)
	return &Error{text: fmt.Sprintf("%s; %s", what, seeLog), inDoubt: true}
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }

package workerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/folders"
)

// fileRetryDelay lets other machines try a file, a share come back, or a writer go on.
const fileRetryDelay = 5 * time.Second

// withInput runs a job's program on what it is to read.
func (r *run) withInput(program func(stdin *string) tasks.Result) tasks.Result {
	if !tasks.IsFileJob(r.Job.ID) {
		return program(r.Job.Metadata)
	}
	if r.daemon.direct == nil {
		return r.fileFailure(errors.New("a worker with workerd.gateway_url cannot read shared folders"))
	}
	var local *folders.Copy
	var failure *tasks.Result
	stopped := r.attend(func(ctx context.Context) { local, failure = r.fetchFile(ctx) })
	if local != nil {
		defer local.Remove()
	}
	switch {
	case stopped != "":
		return tasks.Result{Outcome: stopped}
	case failure != nil:
		return *failure
	case local == nil:
		return r.closeFile(program(r.Job.Metadata))
	}
	r.file = local
	return r.closeFile(program(&local.Stdin))
}

// attend keeps the lease during some work, and cancels that when the run must stop.
// It then returns the run's outcome.
func (r *run) attend(work func(context.Context)) (stopped tasks.Outcome) {
	orders, stopRenewing := r.keepLease(&account{}, "")
	ctx, cancel := context.WithCancel(context.Background())
	obey := func(order tasks.Order) {
		if stopped = tasks.RunReturned; order == tasks.StopForAbort {
			stopped = tasks.RunAborted
		}
	}
	var listening sync.WaitGroup
	listening.Go(func() {
		defer cancel()
		select {
		case order := <-orders:
			obey(order)
		case <-r.daemon.shutdown:
			stopped = tasks.RunReturned
		case <-ctx.Done():
		}
	})
	work(ctx)
	stopRenewing()
	cancel()
	listening.Wait()
	if len(orders) > 0 {
		obey(<-orders)
	}
	return stopped
}

// fetchFile returns neither a copy nor a failure if the job no longer needs its file.
func (r *run) fetchFile(ctx context.Context) (*folders.Copy, *tasks.Result) {
	var file tasks.RunFile
	r.insist(ctx, func(ctx context.Context) (done bool) {
		var err error
		file, err = r.daemon.direct.OpenFile(ctx, r.token)
		return err == nil && file.State != tasks.FileBusy
	})
	switch {
	case ctx.Err() != nil || file.State == tasks.FileNotNeeded:
		return nil, nil
	case file.State == tasks.FileUnknown:
		return nil, new(r.fileFailure(errors.New("the store knows of no file for this job")))
	}
	local, err := r.daemon.intake.folders.Fetch(ctx, file.Folder, tasks.File{JobID: r.Job.ID, Path: file.Path})
	if err == nil || ctx.Err() != nil {
		return local, nil
	}
	failure := r.fileFailure(err)
	failure.NoRetry = folders.IsGone(err) && file.State == tasks.FilePutAway
	r.refundIfBlameless(ctx, &failure, err)
	return nil, &failure
}

func (r *run) fileFailure(cause error) tasks.Result {
	return r.folderFailure("read the job's file", cause)
}

func (r *run) folderFailure(what string, cause error) tasks.Result {
	return tasks.Result{
		Outcome: tasks.RunFailed, ErrorID: tasks.FailureFile, RetryDelay: max(r.assignment.DelayAfter(r.Job.Attempts), fileRetryDelay),
		Error: fmt.Sprintf("Worker %s cannot %s: %v.", r.daemon.config.Workerd.Name, what, cause),
	}
}

// refundIfBlameless keeps a job's attempts for failures that are its own.
func (r *run) refundIfBlameless(ctx context.Context, failure *tasks.Result, cause error) {
	if !folders.IsMachineFault(cause) && !errors.Is(cause, folders.ErrStillWritten) {
		return
	}
	failure.RetryDelay = fileRetryDelay
	r.insist(ctx, func(ctx context.Context) bool { return r.daemon.direct.RefundAttempt(ctx, r.token) == nil })
	if folders.IsMachineFault(cause) {
		// Or this machine would empty the queue, and the others would take ever more files.
		sleep(ctx, fileRetryDelay/10)
	}
}

// closeFile keeps a successful run's results, and tells the store that it had the
// file, without which that would go to the error folder. Finished work still counts
// when the run is told to stop, so this goes on for a lease after that.
func (r *run) closeFile(result tasks.Result) tasks.Result {
	if result.Outcome != tasks.RunCompleted && result.Outcome != tasks.RunPassedOn {
		return result
	}
	isOver := false
	stopped := r.attend(func(running context.Context) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(running))
		defer cancel()
		defer context.AfterFunc(running, func() { time.AfterFunc(r.daemon.config.Workerd.Lease, cancel) })()

		stamp := ""
		if r.file != nil {
			stamp = r.file.Stamp
			if failure := r.keepResults(running, ctx); failure != nil {
				failure.Progress = result.Progress
				result, isOver = *failure, ctx.Err() == nil
				return
			}
		}
		r.insist(ctx, func(ctx context.Context) bool {
			isOver = r.daemon.direct.CloseFile(ctx, r.token, result.Outcome, stamp) == nil
			return isOver
		})
	})
	if !isOver {
		return tasks.Result{Outcome: cmp.Or(stopped, tasks.RunReturned)}
	}
	return result
}

// keepResults returns nil unless the run has failed after all. While the run is not
// told to stop, it waits up to a lease for a share that is away, to save the work.
func (r *run) keepResults(running, ctx context.Context) *tasks.Result {
	if err := r.file.CheckUnchanged(running); err != nil {
		failure := r.fileFailure(err)
		r.refundIfBlameless(ctx, &failure, err)
		failure.RetryDelay = r.file.InputDelay
		return &failure
	}
	confirm := func() error {
		isCurrent := false
		r.insist(ctx, func(ctx context.Context) bool {
			var err error
			isCurrent, err = r.daemon.direct.IsCurrentRun(ctx, r.token)
			return err == nil
		})
		if !isCurrent {
			return errors.New("the job was deleted, reset or taken over")
		}
		return nil
	}
	for began := time.Now(); ; {
		err := r.file.KeepResults(ctx, r.Job.Attempts > 1, confirm)
		if err == nil {
			return nil
		}
		if !folders.IsMachineFault(err) || time.Since(began) > r.daemon.config.Workerd.Lease || !sleep(running, fileRetryDelay/20) {
			failure := r.folderFailure("keep the job's results", err)
			r.refundIfBlameless(ctx, &failure, err)
			return &failure
		}
	}
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/folders"
)

// fileRetryDelay lets other machines try a file, a share come back, or a writer go on.
const fileRetryDelay = 5 * time.Second

// withFolderFile runs a job's program on its metadata, or on a copy of its file from a shared folder.
func (r *Run) withFolderFile(program func(stdin *string) runs.Result) runs.Result {
	if !filejobs.IsFileJob(r.Job.ID) {
		return program(r.Job.Metadata)
	}
	if r.runner().Direct == nil {
		return r.fileFailure(errors.New("a worker with workerd.gateway_url cannot read shared folders"))
	}
	var local *folders.Copy
	var failure *runs.Result
	stopped := r.whileRenewing(func(ctx context.Context) { local, failure = r.fetchFile(ctx) })
	if local != nil {
		defer local.Remove()
	}
	switch {
	case stopped != "":
		return runs.Result{Outcome: stopped}
	case failure != nil:
		return *failure
	case local == nil:
		return r.closeFile(program(r.Job.Metadata))
	}
	r.file = local
	return r.closeFile(program(&local.Stdin))
}

// fetchFile returns neither a copy nor a failure if the job no longer needs its file.
func (r *Run) fetchFile(ctx context.Context) (*folders.Copy, *runs.Result) {
	var file filejobs.RunFile
	r.runner().retryUntilDone(ctx, func(ctx context.Context) (done bool) {
		var err error
		file, err = filejobs.Of(r.runner().Direct).OpenFile(ctx, r.Token)
		return err == nil && file.State != filejobs.Busy
	})
	switch {
	case ctx.Err() != nil || file.State == filejobs.NotNeeded:
		return nil, nil
	case file.State == filejobs.Unknown:
		return nil, new(r.fileFailure(errors.New("the store knows of no file for this job")))
	}
	local, err := r.runner().Folders.Fetch(ctx, file.Folder, filejobs.File{JobID: r.Job.ID, Path: file.Path})
	if err == nil || ctx.Err() != nil {
		return local, nil
	}
	failure := r.fileFailure(err)
	failure.NoRetry = folders.IsGone(err) && file.State == filejobs.PutAway
	r.refundIfBlameless(ctx, &failure, err)
	return nil, &failure
}

func (r *Run) fileFailure(cause error) runs.Result {
	return r.folderFailure("read the job's file", cause)
}

func (r *Run) folderFailure(what string, cause error) runs.Result {
	return runs.Result{
		Outcome: tasks.RunFailed, ErrorID: tasks.FailureFile, RetryDelay: max(r.JobType.DelayAfter(r.Job.Attempts), fileRetryDelay),
		Error: fmt.Sprintf("Worker %s cannot %s: %v.", r.runner().Settings.Name, what, cause),
	}
}

// refundIfBlameless keeps a job's attempts for failures that are its own.
func (r *Run) refundIfBlameless(ctx context.Context, failure *runs.Result, cause error) {
	if !folders.IsMachineFault(cause) && !errors.Is(cause, folders.ErrStillWritten) {
		return
	}
	failure.RetryDelay = fileRetryDelay
	r.runner().retryUntilDone(ctx, func(ctx context.Context) bool {
		return filejobs.Of(r.runner().Direct).RefundAttempt(ctx, r.Token) == nil
	})
	if folders.IsMachineFault(cause) {
		// Or this machine would empty the queue, and the others would take ever more files.
		backoff.Sleep(ctx, fileRetryDelay/10)
	}
}

// stillWritten is the failure of a run whose file has changed since it was copied.
func (r *Run) stillWritten(ctx context.Context, cause error) runs.Result {
	failure := r.fileFailure(cause)
	r.refundIfBlameless(ctx, &failure, cause)
	failure.RetryDelay = r.file.InputDelay
	return failure
}

// closeFile keeps a successful run's results, and tells the store that it had the
// file, without which that would go to the error folder.
func (r *Run) closeFile(result runs.Result) runs.Result {
	if result.Outcome != tasks.RunCompleted && result.Outcome != tasks.RunPassedOn {
		return result
	}
	isOver := false
	stopped := r.whileFinishing(func(running, ctx context.Context) {
		stamp := ""
		if r.file != nil {
			stamp = r.file.Stamp
			if failure := r.keepResults(running, ctx); failure != nil {
				failure.Progress = result.Progress
				result, isOver = *failure, ctx.Err() == nil
				return
			}
		}
		r.runner().retryUntilDone(ctx, func(ctx context.Context) bool {
			isOver = filejobs.Of(r.runner().Direct).CloseFile(ctx, r.Token, result.Outcome, stamp) == nil
			return isOver
		})
	})
	if !isOver {
		return runs.Result{Outcome: cmp.Or(stopped, tasks.RunReturned)}
	}
	return result
}

// keepResults returns nil unless the run has failed after all. While the run is not
// told to stop, it waits up to a lease for a share that is away, to save the work.
func (r *Run) keepResults(running, ctx context.Context) *runs.Result {
	if err := r.file.CheckUnchanged(running); err != nil {
		return new(r.stillWritten(ctx, err))
	}
	confirm := func() error {
		isCurrent := false
		r.runner().retryUntilDone(ctx, func(ctx context.Context) bool {
			var err error
			isCurrent, err = filejobs.Of(r.runner().Direct).IsCurrentRun(ctx, r.Token)
			return err == nil
		})
		if !isCurrent {
			return errSuperseded
		}
		return nil
	}
	for began := time.Now(); ; {
		err := r.file.KeepResults(ctx, r.Job.Attempts > 1, confirm)
		if err == nil {
			return nil
		}
		if !folders.IsMachineFault(err) || time.Since(began) > r.runner().Settings.Lease || !backoff.Sleep(running, fileRetryDelay/20) {
			failure := r.folderFailure("keep the job's results", err)
			r.refundIfBlameless(ctx, &failure, err)
			return &failure
		}
	}
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/fields"
	"github.com/jobgate/jobgate/workerd/folders"
	"github.com/jobgate/jobgate/workerd/jobfiles"
	"github.com/jobgate/jobgate/workerd/paths"
)

// notMountedPause keeps a machine from spinning on jobs whose share it lacks, while it serves those of its other shares.
const notMountedPause = 250 * time.Millisecond

// withFields runs a job's program under a copy of its handler that has the job's values filled in.
func (r *Run) withFields(metadata string, program func(filled *settings.Handler) runs.Result) runs.Result {
	handler := r.Program.handler
	if len(handler.Fields) == 0 {
		return program(handler)
	}
	copyDir := ""
	if r.file != nil {
		copyDir = r.file.Dir
	}
	values, err := fields.Read(handler, metadata, copyDir)
	if err != nil {
		return r.fieldFailure(runs.Result{}, err)
	}
	fillAndRun := func() runs.Result {
		filled, err := values.Fill(handler)
		if err != nil {
			return r.fieldFailure(runs.Result{}, err)
		}
		return program(filled)
	}
	if !handler.HasFiles() {
		return fillAndRun()
	}

	files := jobfiles.New(r.Job.ID, handler, r.runner().Paths, copyDir, r.runner().Supervisor.Track)
	defer func() {
		if _, err := r.onShare(files.Close); err != nil {
			r.Log().Warn("cannot remove the run's partial files yet", "error", err)
		}
	}()
	if stopped, err := r.onShare(func() error { return files.Prepare(values) }); stopped != "" {
		return runs.Result{Outcome: stopped}
	} else if err != nil {
		return r.fieldFailure(runs.Result{}, err)
	}
	return r.publish(files, fillAndRun(), metadata)
}

// publish gives a successful run's outputs their names, and puts those in its metadata.
func (r *Run) publish(files *jobfiles.Set, result runs.Result, metadata string) runs.Result {
	var published jobfiles.Published
	var stopped tasks.Outcome
	var err error
	switch result.Outcome {
	case tasks.RunCompleted, tasks.RunPassedOn:
		metadata = *cmp.Or(result.Metadata, &metadata)
		stopped, err = r.onShare(func() (err error) {
			published, err = files.Publish(metadata, r.confirmSuccess)
			return err
		})
	case tasks.RunFailed:
		// A share that went away during the run is not the job's fault either.
		stopped, err = r.onShare(files.CheckMounted)
	}
	switch {
	case errors.Is(err, errNoAnswer):
		return runs.Result{Outcome: stopped, Progress: result.Progress}
	case errors.Is(err, errSuperseded):
		return runs.Result{Outcome: tasks.RunReturned}
	case errors.Is(err, folders.ErrStillWritten):
		r.whileRenewing(func(ctx context.Context) { result = r.stillWritten(ctx, err) })
		return result
	case err != nil:
		return r.fieldFailure(result, err)
	}
	result.Metadata, result.Note = cmp.Or(published.Metadata, result.Metadata), cmp.Or(published.Note, result.Note)
	return result
}

var errSuperseded = errors.New("the job was deleted, reset or taken over")

// confirmSuccess keeps an output from its final name if the run is not going to count. Work
// that is finished counts after an abort too, and is not thrown away because the store is away.
func (r *Run) confirmSuccess() error {
	ctx, cancel := context.WithTimeout(context.Background(), r.runner().CallTimeout(0))
	defer cancel()
	if r.file != nil {
		if err := r.file.CheckUnchanged(ctx); err != nil {
			return err
		}
	}
	if reason, err := r.runner().Store.Renew(ctx, r.Token, runs.Progress{}); err == nil && reason != "" && reason != runs.StopForAbort {
		return errSuperseded
	}
	return nil
}

func (r *Run) fieldFailure(result runs.Result, cause error) runs.Result {
	result.Metadata, result.NextType, result.Parts = nil, "", 0
	if errors.Is(cause, paths.ErrNotMounted) {
		if _, all := r.runner().Paths.Problem(); !all {
			r.Log().Warn("returning the job to its queue", "error", cause)
			result.ToBack = true
			time.Sleep(notMountedPause)
		}
		result.Outcome, result.Error = tasks.RunReturned, cause.Error()
		return result
	}
	result.Outcome, result.ErrorID, result.Error, result.NoRetry = tasks.RunFailed, tasks.FailureField, cause.Error(), true
	if errors.Is(cause, jobfiles.ErrFile) {
		result.ErrorID, result.NoRetry = tasks.FailureFile, false
	}
	return result
}

var errNoAnswer = errors.New("the share does not answer")

// onShare is for work that a dead file server can block for ever, and which is then left behind.
func (r *Run) onShare(work func() error) (stopped tasks.Outcome, err error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	stopped = r.whileFinishing(func(_, ctx context.Context) {
		select {
		case err = <-done:
		case <-ctx.Done():
			err = errNoAnswer
		}
	})
	return stopped, err
}

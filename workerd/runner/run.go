package runner

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/folders"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

// Run is one attempt at one job.
type Run struct {
	*runs.Run
	Token   string
	Program *Program
	JobType settings.JobType
	// Cores is how many the job may use, or 0.
	Cores int
	// RenewNow is for the notices that the store sends about this run.
	RenewNow <-chan struct{}
	// RenewedAt starts as the time of the claim.
	RenewedAt time.Time
	// Termination is set by Execute if the process crashed or passed a limit.
	Termination job.Termination

	// file is the copy of the job's file, if it came from a shared folder.
	file *folders.Copy
}

func (r *Run) runner() *Runner { return r.Program.runner }

// Log returns a logger whose lines name the run.
func (r *Run) Log() *slog.Logger {
	return r.runner().Log.With("job", r.Job.ID, "type", r.Job.TypeName(), "attempt", r.Job.Attempts)
}

// Execute runs the job, and returns the result to store. By then its processes and partial files are gone.
func (r *Run) Execute() runs.Result {
	if r.Job.MustAbort {
		return runs.Result{Outcome: tasks.RunAborted}
	}
	result := r.withFolderFile(func(metadata *string) runs.Result {
		stdin := *cmp.Or(metadata, new(""))
		if r.Job.Part == 0 {
			stdin = cmp.Or(stdin, r.Program.handler.Metadata)
		}
		return r.withFields(stdin, func(filled *settings.Handler) runs.Result { return r.runProgram(filled, stdin) })
	})
	return r.JobType.WithRetryDelay(result, r.Job.Attempts)
}

func (r *Run) runProgram(filled *settings.Handler, stdin string) runs.Result {
	breaker, parts := r.Program.breaker, r.newPartWriter()
	c, err := r.startProgram(filled, stdin, parts)
	if err != nil {
		breaker.failedToStart(err.Error())
		return runs.Result{Outcome: tasks.RunReturned, Error: err.Error()}
	}
	end := r.supervise(c, r.limits(), "")
	result, termination := end.decide()
	result, r.Termination = parts.conclude(result), termination
	if termination == job.Crashed && end.looksUnstartable() {
		if breaker.suspect(r.Job.ID, result.Error) {
			// To the back, so that jobs that really are bad cannot keep the breaker open.
			return runs.Result{Outcome: tasks.RunReturned, ToBack: true, Progress: result.Progress}
		}
		// Other jobs go first, and show whether the machine is to blame.
		result.RetryDelay = max(r.JobType.RetryDelay, firstCooldown)
	} else {
		breaker.worked()
	}
	if termination != "" && len(filled.OnTerminated) > 0 {
		return r.afterTermination(filled, stdin, result)
	}
	return result
}

func (r *Run) facts() job.Facts {
	return job.Facts{
		ID: r.Job.ID, Type: r.Job.TypeName(), UserToken: r.Job.UserToken,
		Attempt: r.Job.Attempts, ProgressRate: int(r.JobType.ProgressRate / time.Second),
		Cores: r.Cores, Parent: r.Job.Parent, Part: r.Job.Part, Terminated: r.Termination,
	}
}

func (r *Run) startProgram(filled *settings.Handler, stdin string, parts *partWriter) (*child, error) {
	prepare := func(c *child) { c.parts.Store(parts) }
	if c := r.Program.pool.take(); c != nil {
		prepare(c)
		sendJob(c.Input, r.facts(), stdin)
		return c, nil
	}
	// A prestart program gets its facts as it would have, had it been waiting.
	return r.start(filled, filled.Command, stdin, !filled.Prestart, prepare)
}

func (r *Run) start(filled *settings.Handler, command []string, stdin string, withVariables bool, prepare func(*child)) (*child, error) {
	facts := r.facts()
	var inEnvironment *job.Facts
	if withVariables {
		inEnvironment = &facts
	}
	if show := r.runner().Starting; show != nil {
		show(command, filled.Env)
	}
	spec := r.Program.spec(filled, command, inEnvironment)
	spec.Begin = func(in process.Input) { sendJob(in, facts, stdin) }
	return r.Program.startChild(spec, prepare)
}

// afterTermination runs the handler's on_terminated command, which may replace the failure.
func (r *Run) afterTermination(filled *settings.Handler, stdin string, failure runs.Result) runs.Result {
	c, err := r.start(filled, filled.OnTerminated, stdin, true, func(c *child) { c.percent = failure.Percent })
	if err != nil {
		r.Log().Error("cannot start on_terminated", "error", err)
		return failure
	}
	return r.supervise(c, r.afterTerminationLimits(), *cmp.Or(failure.Messages, new(""))).revise(failure)
}

package workerd

import (
	"errors"
	"log/slog"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/folders"
	"github.com/jobgate/jobgate/workerd/job"
)

// run is one attempt at one job. It exists before its claim, so that no notice
// for its token is missed.
type run struct {
	daemon *Daemon
	lane   *lane
	token  string
	series tasks.TokenSeries
	// nudged asks for a renewal now.
	nudged signal

	// These are set by the claim.
	*tasks.Run
	assignment assignment
	renewedAt  time.Time
	// file is the copy of the job's file, if it came from a shared folder.
	file *folders.Copy
	// successor is the run that has taken over this one's slot.
	successor *run
}

func (d *Daemon) newRun(l *lane) *run {
	r := &run{daemon: d, lane: l, nudged: newSignal()}
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idleSeries) - 1; last >= 0 {
		r.series, d.idleSeries = d.idleSeries[last], d.idleSeries[:last]
	}
	r.token = r.series.Next()
	d.runs[r.token] = r
	return r
}

func (r *run) take(claimed *tasks.Run) {
	r.daemon.mu.Lock()
	defer r.daemon.mu.Unlock()
	r.Run, r.renewedAt = claimed, time.Now()
}

func (d *Daemon) dropRun(r *run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.runs, r.token)
	d.idleSeries = append(d.idleSeries, r.series)
}

func (r *run) log() *slog.Logger {
	return r.daemon.log.With("job", r.Job.ID, "type", r.Job.TypeName(), "attempt", r.Job.Attempts)
}

// execute runs the job and stores its outcome. Its process is gone before its
// slot is free or the job is back in the queue.
func (r *run) execute() {
	began := time.Now()
	r.daemon.metrics.started(r)
	result := r.assignment.WithRetryDelay(r.produce(), r.Job.Attempts)
	ran := time.Since(began)
	stored, err := r.finish(result)
	if errors.Is(err, tasks.ErrInvalid) {
		// A gateway's limits can be tighter than this daemon's.
		result = badReport(tasks.Result{}, err)
		stored, err = r.finish(result)
	}
	r.daemon.metrics.ended(r, result, stored, ran)
	took := time.Since(began).Round(time.Millisecond)
	switch {
	case err != nil:
		r.log().Error("the run's outcome is not stored, so the job will run again", "outcome", result.Outcome, "error", err)
	case !stored:
		r.log().Info("run ended after its job was deleted, reset or taken over", "took", took)
	case result.Outcome == tasks.RunFailed:
		r.log().Warn("run failed", "took", took, "error_id", result.ErrorID, "error", result.Error)
	default:
		r.log().Info("run ended", "outcome", result.Outcome, "took", took)
	}
}

func (r *run) produce() tasks.Result {
	if r.Job.MustAbort {
		return tasks.Result{Outcome: tasks.RunAborted}
	}
	return r.withInput(r.runProgram)
}

func (r *run) runProgram(stdin *string) tasks.Result {
	if preset := r.lane.handler.Metadata; preset != "" && r.Job.Part == 0 && (stdin == nil || *stdin == "") {
		stdin = &preset
	}
	parts := r.newSplitter()
	c, err := r.startProgram(stdin, parts)
	if err != nil {
		r.lane.health.failedToStart(err.Error())
		return tasks.Result{Outcome: tasks.RunReturned}
	}
	end := r.supervise(c, r.limits(), "")
	result, termination := end.decide()
	result = parts.conclude(result)
	r.daemon.metrics.terminated(r, termination)
	if termination == job.Crashed && end.looksUnstartable() {
		if r.lane.health.suspect(r.Job.ID, result.Error) {
			// To the back, so that jobs that really are bad cannot keep the lane shut.
			return tasks.Result{Outcome: tasks.RunReturned, ToBack: true, Progress: result.Progress}
		}
		// Other jobs go first, and show whether the machine is to blame.
		result.RetryDelay = max(r.assignment.RetryDelay, firstRest)
	} else {
		r.lane.health.worked()
	}
	if termination != "" && len(r.lane.handler.OnTerminated) > 0 {
		return r.afterTermination(result, termination, stdin)
	}
	return result
}

func (r *run) facts() job.Facts {
	return job.Facts{
		ID: r.Job.ID, Type: r.Job.TypeName(), UserToken: r.Job.UserToken,
		Attempt: r.Job.Attempts, ProgressRate: int(r.assignment.ProgressRate / time.Second),
		Cores: r.daemon.coresFor(r.assignment), Parent: r.Job.Parent, Part: r.Job.Part,
	}
}

func (r *run) startProgram(stdin *string, parts *splitter) (*child, error) {
	facts, handler := r.facts(), r.lane.handler
	prepare, begin := func(c *child) { c.splitter.Store(parts) }, handOver(facts, stdin)
	if c := r.lane.spares.take(); c != nil {
		prepare(c)
		begin(c.Input)
		return c, nil
	}
	inEnvironment := &facts
	if handler.Prestart {
		// It gets its facts as it would have, had it been waiting.
		inEnvironment = nil
	}
	spec := r.daemon.spec(handler, handler.Command, inEnvironment)
	spec.Begin = begin
	return r.daemon.startChild(handler, spec, prepare)
}

// afterTermination runs the handler's on_terminated command, which may replace the failure.
func (r *run) afterTermination(failure tasks.Result, termination job.Termination, stdin *string) tasks.Result {
	facts, handler := r.facts(), r.lane.handler
	facts.Terminated = termination
	spec := r.daemon.spec(handler, handler.OnTerminated, &facts)
	spec.Begin = handOver(facts, stdin)
	c, err := r.daemon.startChild(handler, spec, func(c *child) { c.percent = failure.Percent })
	if err != nil {
		r.log().Error("cannot start on_terminated", "error", err)
		return failure
	}
	earlier := ""
	if failure.Messages != nil {
		earlier = *failure.Messages
	}
	return r.supervise(c, r.afterTerminationLimits(), earlier).revise(failure)
}

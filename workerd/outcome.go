package workerd

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

// ending is all that is known of a process that has ended.
type ending struct {
	child    *child
	exit     process.Exit
	verdict  verdict
	progress tasks.Progress
	took     time.Duration

	// Why it was asked to stop, if it was.
	disowned bool // its job was deleted, reset or given to another worker
	shutdown bool
	aborted  bool
	breach   *breach
}

// breach is a limit that a process passed.
type breach struct {
	how     job.Termination
	errorID int32
	message string
}

var outcomes = map[job.Outcome]tasks.Outcome{
	job.Completed: tasks.RunCompleted, job.Failed: tasks.RunFailed, job.Aborted: tasks.RunAborted, job.Reset: tasks.RunPassedOn,
}

// decide gives a run's result by the first case that fits. The termination is set
// when on_terminated is due.
func (e ending) decide() (tasks.Result, job.Termination) {
	v := e.verdict
	result := tasks.Result{Progress: e.progress, Report: v.report, CPUTime: e.exit.CPUTime, PeakMemory: e.exit.PeakMemory}
	succeeded := e.exit.Code == 0 && e.exit.Signal == ""
	switch {
	case e.disowned:
		// The store refuses it, and only frees the run's seats.
		return tasks.Result{Outcome: tasks.RunReturned}, ""
	case v.invalid != nil:
		return badReport(result, v.invalid), ""
	case v.decides():
		return e.withStdout(e.reported(result)), ""
	case e.shutdown:
		result.Outcome = tasks.RunReturned
	case e.aborted && v.outcome == job.Reset:
		// Its metadata is for a stage that will not come, and a reset would give it to this one.
		result.Outcome = tasks.RunAborted
	case e.aborted:
		result.Outcome, result.Metadata = tasks.RunAborted, v.metadata
	case e.breach != nil:
		result.Outcome, result.ErrorID, result.Error = tasks.RunFailed, e.breach.errorID, e.breach.message
		return result, e.breach.how
	case succeeded && v.torn != nil:
		return badReport(result, v.torn), ""
	case succeeded:
		result.Outcome, result.Metadata = tasks.RunCompleted, v.metadata
		result = e.withStdout(result)
	default:
		return v.explain(e.crash(result)), job.Crashed
	}
	return result, ""
}

// withStdout applies `result: stdout` to a run that has succeeded and reported no metadata.
func (e ending) withStdout(result tasks.Result) tasks.Result {
	succeeded := result.Outcome == tasks.RunCompleted || result.Outcome == tasks.RunPassedOn
	if e.child.result == nil || !succeeded || result.Metadata != nil {
		return result
	}
	printed, err := e.child.result.Text()
	if err != nil {
		// Another attempt would print the same.
		result.Outcome, result.NextType, result.ErrorID, result.NoRetry = tasks.RunFailed, "", tasks.FailureBadReport, true
		result.Error = fmt.Sprintf("What the job printed on stdout cannot be its result: %v.", err)
		return result
	}
	result.Metadata = &printed
	return result
}

// revise lets an on_terminated command have its say about a failure.
func (e ending) revise(failure tasks.Result) tasks.Result {
	failure.Note, failure.Messages = cmp.Or(e.progress.Note, failure.Note), cmp.Or(e.progress.Messages, failure.Messages)
	v := e.verdict
	failure.Report = cmp.Or(v.report, failure.Report)
	if v.invalid != nil {
		return failure
	}
	if v.decides() {
		failure.Outcome, failure.NextType, failure.Metadata = outcomes[v.outcome], v.nextType, v.metadata
	} else if e.aborted {
		failure.Outcome = tasks.RunAborted
	}
	return v.explain(failure)
}

// decides reports whether the process's own outcome stands. After a request to
// stop, only finished work still counts.
func (v verdict) decides() bool { return v.outcome == job.Completed || v.outcome != "" && !v.late }

func (e ending) reported(result tasks.Result) tasks.Result {
	v := e.verdict
	if v.outcome == job.Failed {
		result = e.crash(result)
		result.Error = e.child.causeOr("The job reported that it failed.")
	}
	result.Outcome, result.NextType, result.Metadata = outcomes[v.outcome], v.nextType, v.metadata
	return v.explain(result)
}

func (e ending) crash(result tasks.Result) tasks.Result {
	result.Outcome, result.ErrorID, result.Error = tasks.RunFailed, int32(e.exit.Code), e.child.describe(e.exit)
	if e.exit.Signal != "" {
		result.ErrorID = tasks.FailureSignal
	}
	return result
}

// explain puts the process's own account of a failure in place of the default one.
func (v verdict) explain(result tasks.Result) tasks.Result {
	result.ErrorID = *cmp.Or(v.errorID, &result.ErrorID)
	result.Error = *cmp.Or(v.message, &result.Error)
	result.NoRetry = result.NoRetry || v.noRetry
	return result
}

func badReport(result tasks.Result, cause error) tasks.Result {
	result.Outcome, result.ErrorID = tasks.RunFailed, tasks.FailureBadReport
	result.Error = fmt.Sprintf("The job wrote a line that is no valid report: %.1000s.", cause)
	return result
}

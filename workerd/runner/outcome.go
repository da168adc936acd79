package runner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

// processEnd is all that is known of a process that has ended.
type processEnd struct {
	child    *child
	exit     process.Exit
	reports  endReports
	progress runs.Progress
	took     time.Duration

	// Why it was asked to stop, if it was.
	superseded bool // its job was deleted, reset or given to another worker
	shutdown   bool
	aborted    bool
	exceeded   *exceededLimit
}

// exceededLimit is a limit that a process passed.
type exceededLimit struct {
	how     job.Termination
	errorID int32
	message string
}

var outcomes = map[job.Outcome]tasks.Outcome{
	job.Completed: tasks.RunCompleted, job.Failed: tasks.RunFailed, job.Aborted: tasks.RunAborted, job.Reset: tasks.RunPassedOn,
}

// decide gives a run's result by the first case that fits. The termination is set
// when on_terminated is due.
func (e processEnd) decide() (runs.Result, job.Termination) {
	v := e.reports
	result := runs.Result{Progress: e.progress, Report: v.report, CPUTime: e.exit.CPUTime, PeakMemory: e.exit.PeakMemory}
	succeeded := e.exit.Code == 0 && e.exit.Signal == ""
	switch {
	case e.superseded:
		// The store refuses it, and only frees the run's slots.
		return runs.Result{Outcome: tasks.RunReturned}, ""
	case v.invalid != nil:
		return BadReport(result, v.invalid), ""
	case v.decides():
		return e.withStdout(e.reported(result)), ""
	case e.shutdown:
		result.Outcome = tasks.RunReturned
	case e.aborted && v.outcome == job.Reset:
		// Its metadata is for a stage that will not come, and a reset would give it to this one.
		result.Outcome = tasks.RunAborted
	case e.aborted:
		result.Outcome, result.Metadata = tasks.RunAborted, v.metadata
	case e.exceeded != nil:
		result.Outcome, result.ErrorID, result.Error = tasks.RunFailed, e.exceeded.errorID, e.exceeded.message
		return result, e.exceeded.how
	case succeeded && v.truncated != nil:
		return BadReport(result, v.truncated), ""
	case succeeded:
		result.Outcome, result.Metadata = tasks.RunCompleted, v.metadata
		result = e.withStdout(result)
	default:
		return v.explain(e.crash(result)), job.Crashed
	}
	return result, ""
}

// withStdout applies `result: stdout` to a run that has succeeded and reported no metadata.
func (e processEnd) withStdout(result runs.Result) runs.Result {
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
func (e processEnd) revise(failure runs.Result) runs.Result {
	failure.Note, failure.Messages = cmp.Or(e.progress.Note, failure.Note), cmp.Or(e.progress.Messages, failure.Messages)
	v := e.reports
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
func (v endReports) decides() bool { return v.outcome == job.Completed || v.outcome != "" && !v.late }

func (e processEnd) reported(result runs.Result) runs.Result {
	v := e.reports
	if v.outcome == job.Failed {
		result = e.crash(result)
		result.Error = e.child.causeOr("The job reported that it failed.")
	}
	result.Outcome, result.NextType, result.Metadata = outcomes[v.outcome], v.nextType, v.metadata
	return v.explain(result)
}

func (e processEnd) crash(result runs.Result) runs.Result {
	result.Outcome, result.ErrorID, result.Error = tasks.RunFailed, int32(e.exit.Code), e.child.describe(e.exit)
	if e.exit.Signal != "" {
		result.ErrorID = tasks.FailureSignal
	}
	return result
}

// explain puts the process's own description of a failure in place of the default one.
func (v endReports) explain(result runs.Result) runs.Result {
	result.ErrorID = *cmp.Or(v.errorID, &result.ErrorID)
	result.Error = *cmp.Or(v.message, &result.Error)
	result.NoRetry = result.NoRetry || v.noRetry
	return result
}

// BadReport makes a result the failure of a job that has reported what cannot be stored.
func BadReport(result runs.Result, cause error) runs.Result {
	result.Outcome, result.ErrorID = tasks.RunFailed, tasks.FailureBadReport
	result.Error = fmt.Sprintf("The job wrote a line that is no valid report: %.1000s.", cause)
	return result
}

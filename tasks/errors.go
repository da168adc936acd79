package tasks

import "github.com/jobgate/jobgate/tasks/internal/conn"

// The causes that callers tell apart, with errors.Is.
var (
	// ErrNotFound means that no job has the id.
	ErrNotFound = conn.ErrNotFound
	// ErrForeign comes with ErrNotFound when the id is that of an Asynq task that is no job.
	ErrForeign = conn.ErrForeign
	// ErrBadID means that the id given to a new job is not a GUID.
	ErrBadID = conn.ErrBadID
	// ErrDuplicateID means that a job of some type has the id already.
	ErrDuplicateID = conn.ErrDuplicateID
	// ErrInvalid means that a value cannot be stored or understood.
	ErrInvalid = conn.ErrInvalid
	// ErrUnavailable means that the store did not answer, or cannot work for now.
	// A write that got no answer may still have happened, as a whole.
	ErrUnavailable = conn.ErrUnavailable
	// ErrRefused means that the store answered with an error that waiting will not end, such
	// as a wrong password, a missing permission, or a key that another program has overwritten.
	ErrRefused = conn.ErrRefused
	// ErrFull means that new work was refused for lack of memory. It comes with a LimitError.
	ErrFull = conn.ErrFull
)

// LimitError is the refusal of input past one of the [Limits]. Its fields are What, such
// as "bytes of metadata", the Limit, and the Setting that sets the limit.
type LimitError = conn.LimitError

// Error ids of the failures that jobgate itself records. They are negative, so
// that they differ from exit codes and from the ids that job programs choose.
const (
	FailureWorkerLost  int32 = -1  // the worker's lease ran out
	FailureSignal      int32 = -2  // a signal ended the process
	FailureHang        int32 = -3  // no progress for AssumeHangAfter
	FailureTimeout     int32 = -4  // the run passed its timeout, or the task its deadline
	FailureMemory      int32 = -5  // the run passed its memory limit
	FailureBadReport   int32 = -6  // the job wrote a line that is no valid report, or a result that cannot be stored
	FailureOtherTool   int32 = -7  // a stock Asynq Server failed the task
	FailureNotPassedOn int32 = -8  // the job could not change to the type that it asked for
	FailureParts       int32 = -9  // parts of a fleet job failed
	FailureFile        int32 = -10 // the run could not have its input file, or keep its output
	FailureField       int32 = -11 // the metadata lacks a field of the handler, or has a value that it refuses
)

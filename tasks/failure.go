package tasks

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

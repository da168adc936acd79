package job

// Names of the environment variables that a job program gets.
const (
	EnvID           = "JOB_ID"
	EnvType         = "JOB_TYPE"
	EnvUserToken    = "JOB_USER_TOKEN"
	EnvAttempt      = "JOB_ATTEMPT"
	EnvProgressRate = "JOB_PROGRESS_RATE"
	EnvTerminated   = "JOB_TERMINATED"
	EnvCores        = "JOB_CORES"
	EnvParent       = "JOB_PARENT"
	EnvPart         = "JOB_PART"
	// EnvChannel names the report channel: a Unix socket, or on Windows a named pipe.
	EnvChannel = "JOB_CHANNEL"
)

// Facts is the first line that a job gets on its report channel.
type Facts struct {
	ID        string  `json:"id"`
	Type      string  `json:"type"`
	UserToken *string `json:"user_token"` // nil: the job has none
	Attempt   int     `json:"attempt"`    // from 1
	// ProgressRate is how often the job should report, in seconds.
	ProgressRate int `json:"progress_rate"`
	// Cores is how many cores are the job's own, if its handler declares any.
	Cores int `json:"cores,omitempty"`
	// Parent and Part, its number from 1, are set for a part of a fleet job.
	Parent string `json:"parent,omitempty"`
	Part   int    `json:"part,omitempty"`
	// Terminated is set only for a handler's on_terminated command.
	Terminated Termination `json:"terminated,omitempty"`
}

// Termination says how the run before an on_terminated command ended.
type Termination string

// The ways a run is terminated.
const (
	Crashed     Termination = "crash"
	Hung        Termination = "hang"
	TimedOut    Termination = "timeout"
	OutOfMemory Termination = "memory"
)

// Stop is the line that asks a job to end.
type Stop struct {
	Reason StopReason `json:"stop"`
}

// StopReason says why a job is asked to end.
type StopReason string

// The reasons to stop. A job that passes its total timeout is told StopHang.
const (
	StopAbort    StopReason = "abort"
	StopDelete   StopReason = "delete"
	StopReset    StopReason = "reset"
	StopHang     StopReason = "hang"
	StopShutdown StopReason = "shutdown"
)

// Report is one line from a job. Absent keys change nothing.
type Report struct {
	Percent *float64 `json:"percent,omitempty"` // 0 to 100; rounded down
	Note    *string  `json:"note,omitempty"`
	// Metadata replaces the job's metadata when the outcome is stored.
	Metadata *string `json:"metadata,omitempty"`
	ErrorID  *int32  `json:"error_id,omitempty"`
	Error    *string `json:"error,omitempty"`
	// Retry set to false makes a failure final.
	Retry *bool `json:"retry,omitempty"`
	// Outcome decides the run; the first one reported wins.
	Outcome Outcome `json:"outcome,omitempty"`
	// Type goes with Reset, and passes the job on to another job type.
	Type string `json:"type,omitempty"`
	// Report is a long text about the run, which is kept with it. The last one counts.
	Report *string `json:"report,omitempty"`
	// Part is the metadata of one more part of a fleet job.
	Part *string `json:"part,omitempty"`
}

// Outcome is a job's own verdict on its run.
type Outcome string

// The outcomes that a job can report.
const (
	Completed Outcome = "completed"
	Failed    Outcome = "failed"
	Aborted   Outcome = "aborted"
	Reset     Outcome = "reset"
)

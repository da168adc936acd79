package tasks

import (
	"iter"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// Status is where a job stands.
type Status string

// The statuses. Completed, Failed and Aborted are final until a reset.
const (
	NotFound  Status = "NotFound" // only in events: the job was deleted
	New       Status = "New"
	Queried   Status = "Queried" // handed to a worker that has not started it yet
	Started   Status = "Started"
	Completed Status = "Completed"
	Failed    Status = "Failed"
	Aborted   Status = "Aborted"
)

// Statuses lists those that a stored job can have.
var Statuses = []Status{New, Queried, Started, Completed, Failed, Aborted}

// StatusNamed finds one of Statuses by its name in any letter case. It is empty if there is none.
func StatusNamed(name string) Status {
	for _, status := range Statuses {
		if strings.EqualFold(string(status), name) {
			return status
		}
	}
	return ""
}

// Final reports whether a job with this status will not run again by itself.
func (s Status) Final() bool { return s == Completed || s == Failed || s == Aborted }

// Job is a job's record. A nil text is unset, which SOAP clients tell from an
// empty one; so is a zero time.
type Job struct {
	ID        string  `json:"id"`
	Type      *string `json:"type"`
	UserToken *string `json:"user_token"`
	Metadata  *string `json:"metadata"`

	Status   Status  `json:"status"`
	Percent  int     `json:"percent"`
	Note     *string `json:"note"` // WorkerMetadata in SOAP
	Worker   *string `json:"worker"`
	Attempts int     `json:"attempts"` // runs since the job was added or reset

	// The last failure, which stays when a later run succeeds.
	ErrorID int32   `json:"error_id"`
	Error   *string `json:"error"`

	MustAbort   bool    `json:"must_abort"`
	AbortReason *string `json:"abort_reason"`

	AddedAt     time.Time `json:"added_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	FailedAt    time.Time `json:"failed_at,omitzero"`

	// Parent and Part, its number from 1, are set on a part of a fleet job.
	Parent string `json:"parent,omitempty"`
	Part   int    `json:"part,omitempty"`
	// Parts is set on a job that has split itself.
	Parts *PartCounts `json:"parts,omitempty"`
}

// TypeName returns the job's type, which is empty for an untyped job.
func (j *Job) TypeName() string { return resp.OrEmpty(j.Type) }

// jobIn reads a reply of record() in the scripts.
func jobIn(reply any) *Job {
	var job Job
	job.Decode(layout.RecordFields(reply))
	return &job
}

// Decode fills an empty job from the fields of its hash. It is for the packages under this one.
func (j *Job) Decode(fields iter.Seq2[string, string]) *layout.Details {
	var details layout.Details
	var running, wasReset bool
	j.Status, j.Type, j.Metadata = New, &details.Type, &details.Payload
	for name, value := range fields {
		switch name {
		case "msg":
			details.Message = layout.DecodeMessage(value)
		case "no_type":
			j.Type = nil
		case "no_metadata":
			j.Metadata = nil
		case "run":
			running = true
		case "reset_to":
			wasReset = true
		case "runs":
			details.Runs = int(resp.ParseInt(value))
		default:
			j.setField(name, value)
		}
	}
	details.RunIsOpen, j.UserToken = running && !wasReset, details.UserToken
	if j.UpdatedAt.Before(j.AddedAt) {
		j.UpdatedAt = j.AddedAt
	}
	return &details
}

func (j *Job) setField(name, value string) {
	switch name {
	case "id":
		j.ID = value
	case "status":
		j.Status = Status(value)
	case "percent":
		j.Percent = int(resp.ParseInt(value))
	case "note":
		j.Note = new(value)
	case "worker":
		j.Worker = new(value)
	case "attempts":
		j.Attempts = int(resp.ParseInt(value))
	case "error_id":
		j.ErrorID = int32(resp.ParseInt(value))
	case "error":
		j.Error = new(value)
	case "abort":
		j.MustAbort = true
	case "abort_reason":
		j.AbortReason = new(value)
	case "parent":
		j.Parent = value
	case "part":
		j.Part = int(resp.ParseInt(value))
	case "parts":
		j.Parts = decodePartCounts(value)
	case "added":
		j.AddedAt = resp.Time(resp.ParseInt(value) / 1000)
	case "updated":
		j.UpdatedAt = resp.Time(resp.ParseInt(value))
	case "started":
		j.StartedAt = resp.Time(resp.ParseInt(value))
	case "completed":
		j.CompletedAt = resp.Time(resp.ParseInt(value))
	case "failed":
		j.FailedAt = resp.Time(resp.ParseInt(value))
	}
}

const (
	// UntypedQueue holds the jobs that have no type.
	UntypedQueue = layout.UntypedQueue
	// UserTokenHeader is the Asynq task header that holds a job's user token.
	UserTokenHeader = layout.UserTokenHeader
)

// Queue returns the Asynq queue of a job type.
func Queue(jobType string) string { return layout.Queue(jobType) }

// Fold gives the form in which job types, user tokens and machine names are
// compared: as in SQL Server, letter case and trailing blanks do not count.
func Fold(name string) string { return layout.Fold(name) }

// StoredID gives a GUID in lower case with hyphens, as jobs have it, and any other id as it is.
func StoredID(id string) string { return layout.StoredID(id) }

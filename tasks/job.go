package tasks

import (
	"iter"
	"strconv"
	"strings"
	"time"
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
func (j *Job) TypeName() string { return orEmpty(j.Type) }

// record is a job with the parts of its hash that only this package uses.
type record struct {
	Job
	message   message
	runs      int
	runIsOpen bool // the latest run has no history entry yet
}

// recordFields name what record() in the scripts returns after its verdict.
var recordFields = strings.Fields(`id msg added status updated no_type no_metadata run runs attempts reset_to
	started completed failed worker percent note error_id error abort abort_reason parent part parts`)

func decodeRecord(reply any) *record {
	return decodeJob(func(yield func(string, string) bool) {
		for i, name := range recordFields {
			if value, isSet := item(reply, i+1).(string); isSet && !yield(name, value) {
				return
			}
		}
	})
}

// decodeJob reads the fields of a job's hash.
func decodeJob(fields iter.Seq2[string, string]) *record {
	r := &record{Job: Job{Status: New}}
	var noType, noMetadata, running, wasReset bool
	for name, value := range fields {
		switch name {
		case "msg":
			r.message = decodeMessage(value)
		case "no_type":
			noType = true
		case "no_metadata":
			noMetadata = true
		case "run":
			running = true
		case "reset_to":
			wasReset = true
		case "runs":
			r.runs = int(number(value))
		default:
			r.setField(name, value)
		}
	}
	r.runIsOpen = running && !wasReset
	r.UserToken = r.message.userToken
	if !noType {
		r.Type = &r.message.jobType
	}
	if !noMetadata {
		r.Metadata = &r.message.payload
	}
	if r.UpdatedAt.Before(r.AddedAt) {
		r.UpdatedAt = r.AddedAt
	}
	return r
}

func (j *Job) setField(name, value string) {
	switch name {
	case "id":
		j.ID = value
	case "status":
		j.Status = Status(value)
	case "percent":
		j.Percent = int(number(value))
	case "note":
		j.Note = new(value)
	case "worker":
		j.Worker = new(value)
	case "attempts":
		j.Attempts = int(number(value))
	case "error_id":
		j.ErrorID = int32(number(value))
	case "error":
		j.Error = new(value)
	case "abort":
		j.MustAbort = true
	case "abort_reason":
		j.AbortReason = new(value)
	case "parent":
		j.Parent = value
	case "part":
		j.Part = int(number(value))
	case "parts":
		j.Parts = decodePartCounts(value)
	case "added":
		j.AddedAt = instant(number(value) / 1000)
	case "updated":
		j.UpdatedAt = instant(number(value))
	case "started":
		j.StartedAt = instant(number(value))
	case "completed":
		j.CompletedAt = instant(number(value))
	case "failed":
		j.FailedAt = instant(number(value))
	}
}

// number reads an integer that a script wrote.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func instant(unixMilli int64) time.Time {
	if unixMilli == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMilli).UTC()
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

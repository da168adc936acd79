package tasks

import (
	"context"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	historyScript = conn.NewScript(scripts, "history", conn.Transient)
	runTextScript = conn.NewScript(scripts, "run_text", conn.Transient)
)

// RunRecord is one run in a job's history.
type RunRecord struct {
	Number     int           `json:"number"` // from 1, across resets
	Attempt    int           `json:"attempt"`
	Worker     string        `json:"worker"`
	StartedAt  time.Time     `json:"started_at,omitzero"`
	EndedAt    time.Time     `json:"ended_at,omitzero"`
	Outcome    Outcome       `json:"outcome,omitempty"` // empty while it runs
	ErrorID    int32         `json:"error_id,omitempty"`
	Error      string        `json:"error,omitempty"`
	CPUTime    time.Duration `json:"cpu_time_ns"`
	PeakMemory int64         `json:"peak_memory"` // bytes
	// Note is the start of the job's note when the run ended: its status in a few words.
	Note        string `json:"note,omitempty"`
	ReportBytes int    `json:"report_bytes,omitempty"`
}

// Runs returns a job's last 100 runs, oldest first, or ErrNotFound.
func (s *Store) Runs(ctx context.Context, id string) ([]RunRecord, error) {
	reply, err := s.conn.ReadJob(ctx, historyScript, id)
	if err != nil {
		return nil, err
	}
	runs := []RunRecord{}
	for n, entry := range resp.Pairs(resp.Item(reply, 2)) {
		runs = append(runs, RunRecord{Number: int(resp.ParseInt(n))}.Decoded(entry))
	}
	var job Job
	if details := job.Decode(layout.RecordFields(resp.Item(reply, 1))); details.RunIsOpen {
		runs = append(runs, RunRecord{Number: details.Runs, Attempt: job.Attempts, Worker: resp.OrEmpty(job.Worker), StartedAt: job.StartedAt})
	}
	return runs, nil
}

// Decoded adds to a run's number what write_history() stores. It is for the packages under this one.
func (r RunRecord) Decoded(entry string) RunRecord {
	var fields [12]layout.ProtoValue
	for field, value := range layout.ProtoFields(entry) {
		if int(field) < len(fields) {
			fields[field] = value
		}
	}
	return RunRecord{
		Number:      r.Number,
		Worker:      fields[1].Text,
		Attempt:     int(fields[2].Int),
		StartedAt:   resp.Time(fields[3].Int),
		EndedAt:     resp.Time(fields[4].Int),
		Outcome:     Outcome(fields[5].Text),
		ErrorID:     int32(resp.ParseInt(fields[6].Text)),
		Error:       fields[7].Text,
		CPUTime:     time.Duration(fields[8].Int) * time.Millisecond,
		PeakMemory:  fields[9].Int,
		Note:        strings.ToValidUTF8(fields[10].Text, ""),
		ReportBytes: int(fields[11].Int),
	}
}

// Messages returns what one run of a job has written to stdout and stderr, or
// ErrNotFound. Run 0 is the latest.
func (s *Store) Messages(ctx context.Context, id string, run int) (string, error) {
	return s.runText(ctx, id, "log", run)
}

// Report returns the long report that one run of a job left, or ErrNotFound. Run 0 is the latest.
func (s *Store) Report(ctx context.Context, id string, run int) (string, error) {
	return s.runText(ctx, id, "report", run)
}

func (s *Store) runText(ctx context.Context, id, kind string, run int) (string, error) {
	reply, err := s.conn.ReadJob(ctx, runTextScript, id, "kind", kind, "run", run)
	if err != nil {
		return "", err
	}
	return layout.ReadOutput(resp.Text(reply, 1), resp.Text(reply, 2))
}

// Outcome is how a run ended.
type Outcome string

// The outcomes that a worker reports.
const (
	RunCompleted Outcome = "completed"
	RunFailed    Outcome = "failed"
	RunAborted   Outcome = "aborted"
	RunPassedOn  Outcome = "passed_on" // the job starts over, perhaps under another type
	RunReturned  Outcome = "returned"  // the job goes back to the queue with its attempt
)

// The outcomes that only the store records.
const (
	RunLost  Outcome = "lost"  // the lease ran out
	RunReset Outcome = "reset" // a client reset the job during the run
)

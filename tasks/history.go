package tasks

import (
	"context"
	"strings"
	"time"
)

var (
	historyScript = newScript("history")
	runTextScript = newScript("run_text")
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
	reply, err := s.runOnJob(ctx, s.run, historyScript, id)
	if err != nil {
		return nil, err
	}
	runs := []RunRecord{}
	for n, entry := range pairs(item(reply, 2)) {
		runs = append(runs, decodeRun(int(number(n)), entry))
	}
	if job := decodeRecord(item(reply, 1)); job.runIsOpen {
		runs = append(runs, RunRecord{Number: job.runs, Attempt: job.Attempts, Worker: orEmpty(job.Worker), StartedAt: job.StartedAt})
	}
	return runs, nil
}

// decodeRun reads what write_history() in the scripts stores.
func decodeRun(n int, entry string) RunRecord {
	var fields [12]protoValue
	for field, value := range protoFields(entry) {
		if int(field) < len(fields) {
			fields[field] = value
		}
	}
	return RunRecord{
		Number:      n,
		Worker:      fields[1].text,
		Attempt:     int(fields[2].number),
		StartedAt:   instant(fields[3].number),
		EndedAt:     instant(fields[4].number),
		Outcome:     Outcome(fields[5].text),
		ErrorID:     int32(number(fields[6].text)),
		Error:       fields[7].text,
		CPUTime:     time.Duration(fields[8].number) * time.Millisecond,
		PeakMemory:  fields[9].number,
		Note:        strings.ToValidUTF8(fields[10].text, ""),
		ReportBytes: int(fields[11].number),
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
	reply, err := s.runOnJob(ctx, s.run, runTextScript, id, "kind", kind, "run", run)
	if err != nil {
		return "", err
	}
	return readOutput(textAt(reply, 1), textAt(reply, 2))
}

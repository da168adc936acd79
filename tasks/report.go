package tasks

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/text"
)

var (
	runOfScript     = newScript("run_of")
	checkRunsScript = newScript("check_runs")
	renewScript     = newScript("renew")
	finishScript    = newScript("finish")
)

// Progress is what a run has to say so far. A nil field changes nothing.
type Progress struct {
	Percent  *int
	Note     *string
	Messages *string // all of the run's output that is kept, not only the new part
}

// MessageGap is the line that stands for output that was not kept.
func MessageGap(bytes int64) string {
	return fmt.Sprintf("\n[%d bytes left out (limits.messages)]\n", bytes)
}

// arguments cuts what is too long rather than refuse it, which would cost the run its lease.
func (p Progress) arguments(limits Limits) []any {
	if p.Note != nil {
		p.Note = new(text.Clean(*p.Note))
	}
	if len(orEmpty(p.Note)) > limits.Metadata {
		p.Note = new(strings.ToValidUTF8((*p.Note)[:limits.Metadata], ""))
	}
	// There is room for a daemon's own mark of a gap, and for an on_terminated command.
	if all := orEmpty(p.Messages); len(all) > 2*limits.Messages+1024 {
		half := limits.Messages / 2
		p.Messages = new(all[:half] + MessageGap(int64(len(all)-2*half)) + all[len(all)-half:])
	}
	var percent *string
	if p.Percent != nil {
		percent = new(strconv.Itoa(min(max(*p.Percent, 0), 100)))
	}
	compressed, isGzip := compressOutput(orEmpty(p.Messages))
	if isGzip {
		p.Messages = &compressed
	}
	return []any{"percent", percent, "note", p.Note, "output", p.Messages, "is_gzip", isGzip}
}

// Order is the store's answer to a run that renews its lease.
type Order string

// The orders. A run that is told to stop keeps renewing until its process has ended.
const (
	Continue      Order = ""
	StopForAbort  Order = "abort"
	StopForDelete Order = "delete"
	StopForReset  Order = "reset"
	// StopAtOnce means that the lease ran out, so another worker may have the job.
	StopAtOnce Order = "lost"
)

// Renew extends a run's lease and stores its progress.
func (s *Store) Renew(ctx context.Context, token string, progress Progress) (Order, error) {
	reply, err := s.run(ctx, renewScript, "token", token, "progress", progress.arguments(s.limits))
	order, _ := reply.(string)
	return Order(order), err
}

// RunsToStop returns those of the tokens that Renew would tell to stop. It is for
// workers that cannot Listen.
func (s *Store) RunsToStop(ctx context.Context, tokens []string) ([]string, error) {
	reply, err := s.run(ctx, checkRunsScript, "tokens", tokens)
	return texts(reply), err
}

// TokenOf returns the token of a machine's run of a job, for workers that keep
// none. It is empty if the job's latest run is not that machine's. An unknown id
// is ErrNotFound.
func (s *Store) TokenOf(ctx context.Context, id, machine string) (string, error) {
	reply, err := s.runOnJob(ctx, s.run, runOfScript, id, "machine", digest(machine))
	return textAt(reply, 1), err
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

// longestError keeps a failure's message well below the 8,192 characters that WCF clients accept.
const longestError = 6000

// Result is the end of a run.
type Result struct {
	Outcome Outcome
	Progress
	Metadata *string // replaces the job's
	Report   string  // a long account of the run, kept with it
	// Parts goes with RunCompleted, and is how many parts the run has added. The job then waits for them.
	Parts int

	// For RunFailed.
	ErrorID    int32
	Error      string
	NoRetry    bool
	RetryDelay time.Duration

	// ToBack goes with RunReturned, and gives up the job's place in the queue.
	ToBack bool
	// NextType goes with RunPassedOn. Empty keeps the type.
	NextType string

	CPUTime    time.Duration
	PeakMemory int64
}

// Finish ends a run, and reports whether its result is stored. It is not when
// the job was deleted, reset or given to another worker meanwhile. After an
// error that is ErrUnavailable, call it again. An empty jobID stands for whichever
// job the token has.
func (s *Store) Finish(ctx context.Context, token, jobID string, r Result) (stored bool, err error) {
	reply, err := s.finish(ctx, token, jobID, r, nil)
	return numberAt(reply, 0) == 1, err
}

// Relayed is what Finish and Claim would have returned.
type Relayed struct {
	Stored bool
	Next   *Run
	// TokenSpent says that an earlier copy of the call may have taken a job, which has been
	// reset or deleted since. Finish the claim's token then, as after any call without an answer.
	TokenSpent bool
}

// Relay is Finish and then Claim, in one round trip. Without a next run, only Claim
// can say why there is none.
func (s *Store) Relay(ctx context.Context, token, jobID string, r Result, c Claim) (Relayed, error) {
	// The outcome must not wait for a reading of the memory that fails.
	isFull, err := s.isTooFullToRun(ctx)
	reply, err := s.finish(ctx, token, jobID, r, c.arguments(0, isFull || err != nil))
	claimed := item(reply, 1)
	relayed := Relayed{Stored: numberAt(reply, 0) == 1, TokenSpent: Miss(textAt(claimed, 0)) == TokenSpent}
	if textAt(claimed, 0) == "ok" {
		relayed.Next, err = s.startRun(ctx, c.Token, claimed)
	}
	return relayed, err
}

func (s *Store) finish(ctx context.Context, token, jobID string, r Result, claim []any) (reply any, err error) {
	switch r.Outcome {
	case RunCompleted, RunFailed, RunAborted, RunPassedOn, RunReturned:
	default:
		return nil, fmt.Errorf("%w: outcome %s", ErrInvalid, excerpt(string(r.Outcome)))
	}
	if err := s.limits.CheckType(r.NextType); err != nil {
		return nil, err
	}
	if err := s.limits.CheckMetadata(orEmpty(r.Metadata)); err != nil {
		return nil, err
	}
	if len(r.Report) > s.limits.Metadata {
		return nil, &LimitError{"bytes in a report", s.limits.Metadata, "limits.metadata"}
	}
	// Asynq cannot decode a task whose error is not UTF-8, nor most SOAP clients one with control characters.
	message := text.Shorten(text.Clean(r.Error), longestError)
	s.headroom.charge(len(orEmpty(r.Messages)) + len(r.Report) + len(orEmpty(r.Metadata)))
	return s.run(ctx, finishScript, "token", token, "progress", r.arguments(s.limits), "id", StoredID(jobID), "spelling", jobID,
		"outcome", string(r.Outcome), "metadata", r.Metadata, "report", unlessEmpty(r.Report),
		"cpu_ms", max(r.CPUTime.Milliseconds(), 0), "peak_memory", max(r.PeakMemory, 0), "parts", r.Parts,
		"error_id", r.ErrorID, "error", message, "no_retry", r.NoRetry, "retry_delay_ms", r.RetryDelay.Milliseconds(),
		"next_type", unlessEmpty(r.NextType), "next_queue", Queue(r.NextType), "max_types", s.limits.Types,
		"to_back", r.ToBack, "next_claim", claim)
}

package runs

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
	"github.com/jobgate/jobgate/text"
)

var (
	runOfScript     = conn.NewScript(scripts, "run_of", conn.Transient)
	checkRunsScript = conn.NewScript(scripts, "check_runs", conn.Transient)
	renewScript     = conn.NewScript(scripts, "renew", conn.Transient)
	finishScript    = conn.NewScript(scripts, "finish", conn.Durable)
	addPartsScript  = conn.NewScript(scripts, "add_parts", conn.NewWork)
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
func (p Progress) arguments(limits tasks.Limits) []any {
	if p.Note != nil {
		p.Note = new(text.Clean(*p.Note))
	}
	if len(resp.OrEmpty(p.Note)) > limits.Metadata {
		p.Note = new(strings.ToValidUTF8((*p.Note)[:limits.Metadata], ""))
	}
	// This allows for a daemon's own mark of a gap, and for an on_terminated command.
	if all := resp.OrEmpty(p.Messages); len(all) > 2*limits.Messages+1024 {
		half := limits.Messages / 2
		p.Messages = new(all[:half] + MessageGap(int64(len(all)-2*half)) + all[len(all)-half:])
	}
	var percent *string
	if p.Percent != nil {
		percent = new(strconv.Itoa(min(max(*p.Percent, 0), 100)))
	}
	compressed, isGzip := layout.CompressOutput(resp.OrEmpty(p.Messages))
	if isGzip {
		p.Messages = &compressed
	}
	return []any{"percent", percent, "note", p.Note, "output", p.Messages, "is_gzip", isGzip}
}

// StopReason tells a run that renews its lease whether to stop, and why.
type StopReason string

// The reasons. A run that is told to stop keeps renewing until its process has ended.
const (
	Continue      StopReason = ""
	StopForAbort  StopReason = "abort"
	StopForDelete StopReason = "delete"
	StopForReset  StopReason = "reset"
	// StopAtOnce means that the lease ran out, so another worker may have the job.
	StopAtOnce StopReason = "lost"
)

// Renew extends a run's lease and stores its progress.
func (s *Store) Renew(ctx context.Context, token string, progress Progress) (StopReason, error) {
	reply, err := s.conn.Run(ctx, renewScript, "token", token, "progress", progress.arguments(s.limits))
	reason, _ := reply.(string)
	return StopReason(reason), err
}

// RunsToStop returns those of the tokens that Renew would tell to stop. It is for
// workers that cannot Listen.
func (s *Store) RunsToStop(ctx context.Context, tokens []string) ([]string, error) {
	reply, err := s.conn.Run(ctx, checkRunsScript, "tokens", tokens)
	return resp.Texts(reply), err
}

// TokenOf returns the token of a machine's run of a job, for workers that keep
// none. It is empty if the job's latest run is not that machine's. An unknown id
// is ErrNotFound.
func (s *Store) TokenOf(ctx context.Context, id, machine string) (string, error) {
	reply, err := s.conn.ReadJob(ctx, runOfScript, id, "machine", layout.Digest(machine))
	return resp.Text(reply, 1), err
}

// longestError keeps a failure's message well below the 8,192 characters that WCF clients accept.
const longestError = 6000

// Result is the end of a run.
type Result struct {
	Outcome tasks.Outcome
	Progress
	Metadata *string // replaces the job's
	Report   string  // a long text about the run, kept with it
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
	return resp.Int(reply, 0) == 1, err
}

// FinishAndClaimReply is what Finish and Claim would have returned.
type FinishAndClaimReply struct {
	Stored bool
	Next   *Run
	// TokenSpent says that an earlier copy of the call may have taken a job, which has been
	// reset or deleted since. Finish the claim's token then, as after any call without an answer.
	TokenSpent bool
}

// FinishAndClaim is Finish and then Claim, in one round trip. Without a next run, only Claim
// can say why there is none.
func (s *Store) FinishAndClaim(ctx context.Context, token, jobID string, r Result, c Claim) (FinishAndClaimReply, error) {
	// The outcome must not wait for a reading of the memory that fails.
	isFull, err := s.conn.IsTooFullToRun(ctx)
	reply, err := s.finish(ctx, token, jobID, r, c.arguments(0, isFull || err != nil))
	claimed := resp.Item(reply, 1)
	result := FinishAndClaimReply{Stored: resp.Int(reply, 0) == 1, TokenSpent: NoJobReason(resp.Text(claimed, 0)) == TokenSpent}
	if resp.Text(claimed, 0) == "ok" {
		result.Next, err = s.startRun(ctx, c.Token, claimed)
	}
	return result, err
}

func (s *Store) finish(ctx context.Context, token, jobID string, r Result, claim []any) (reply any, err error) {
	switch r.Outcome {
	case tasks.RunCompleted, tasks.RunFailed, tasks.RunAborted, tasks.RunPassedOn, tasks.RunReturned:
	default:
		return nil, fmt.Errorf("%w: outcome %s", tasks.ErrInvalid, conn.Excerpt(string(r.Outcome)))
	}
	if err := s.limits.CheckType(r.NextType); err != nil {
		return nil, err
	}
	if err := s.limits.CheckMetadata(resp.OrEmpty(r.Metadata)); err != nil {
		return nil, err
	}
	if len(r.Report) > s.limits.Metadata {
		return nil, conn.OverLimit("bytes in a report", s.limits.Metadata, "limits.metadata")
	}
	// Asynq cannot decode a task whose error is not UTF-8, nor most SOAP clients one with control characters.
	message := text.Shorten(text.Clean(r.Error), longestError)
	s.conn.Headroom.Charge(len(resp.OrEmpty(r.Messages)) + len(r.Report) + len(resp.OrEmpty(r.Metadata)))
	return s.conn.Run(ctx, finishScript, "token", token, "progress", r.arguments(s.limits), "id", tasks.StoredID(jobID), "spelling", jobID,
		"outcome", string(r.Outcome), "metadata", r.Metadata, "report", resp.UnlessEmpty(r.Report),
		"cpu_ms", max(r.CPUTime.Milliseconds(), 0), "peak_memory", max(r.PeakMemory, 0), "parts", r.Parts,
		"error_id", r.ErrorID, "error", message, "no_retry", r.NoRetry, "retry_delay_ms", r.RetryDelay.Milliseconds(),
		"next_type", resp.UnlessEmpty(r.NextType), "next_queue", tasks.Queue(r.NextType), "max_types", s.limits.Types,
		"to_back", r.ToBack, "next_claim", claim)
}

// AddParts stores the metadata of more parts for a run, which has stored so many
// before. None is queued until the run completes with their number in Result.Parts.
// After an error that is ErrUnavailable, call it again.
func (s *Store) AddParts(ctx context.Context, token string, before int, parts []string) error {
	bytes := 0
	for _, part := range parts {
		bytes += len(part)
	}
	if err := s.conn.CheckHeadroom(ctx, bytes); err != nil {
		return err
	}
	_, err := s.conn.Run(ctx, addPartsScript, "token", token, "parts_before", before, "metadata", parts)
	return err
}

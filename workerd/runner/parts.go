package runner

import (
	"context"
	"errors"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// A batch of parts is sent when it has this many, or this many bytes.
const batchParts, batchBytes = 1000, 256 << 10

// partWriter passes the parts that a fleet job reports on to the store. It works on
// the goroutine that reads the reports, so a job that outruns the store waits for it.
type partWriter struct {
	run    *Run
	stored int
	batch  []string
	bytes  int
	err    error // why the store does not have every part
}

// newPartWriter returns nil for a run that may not add parts.
func (r *Run) newPartWriter() *partWriter {
	if r.runner().AddParts == nil || r.Program.handler.Cores != settings.FleetCores || r.Job.Part > 0 {
		return nil
	}
	return &partWriter{run: r}
}

func (s *runState) addPart(metadata string) error {
	w := s.parts.Load()
	if w == nil {
		return errors.New("only a job whose handler has `cores: fleet` can add parts, and a part cannot")
	}
	w.batch, w.bytes = append(w.batch, metadata), w.bytes+len(metadata)
	s.resetHangTimer()
	if len(w.batch) >= batchParts || w.bytes >= batchBytes {
		s.sendParts()
	}
	return nil
}

// sendParts outlasts an outage, unless the run is to end.
func (s *runState) sendParts() {
	w := s.parts.Load()
	if w == nil || len(w.batch) == 0 {
		return
	}
	if runner := w.run.runner(); w.err == nil {
		runner.retry(context.Background(), func(ctx context.Context) bool {
			w.err = runner.AddParts(ctx, w.run.Token, w.stored, w.batch)
			return !errors.Is(w.err, tasks.ErrUnavailable) || !s.resetHangTimer()
		}, func(failures int) bool {
			select {
			case <-time.After(runner.retryDelay(failures)):
				return true
			case <-runner.Shutdown:
				return false
			}
		})
	}
	w.stored, w.batch, w.bytes = w.stored+len(w.batch), w.batch[:0], 0
}

// resetHangTimer also reports whether the process is to go on.
func (s *runState) resetHangTimer() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.advancedAt.IsZero() || s.parts.Load().run.JobType.AssumeHangAfter != nil {
		s.advancedAt = time.Now()
	}
	return !s.askedToEnd
}

// conclude makes a completed run wait for its parts. Call it once the reports are read.
func (w *partWriter) conclude(result runs.Result) runs.Result {
	switch {
	case w == nil || result.Outcome != tasks.RunCompleted:
	case w.err == nil:
		result.Parts = w.stored
	case errors.Is(w.err, tasks.ErrUnavailable):
		result.Outcome = tasks.RunReturned
	default:
		result.Outcome, result.Metadata = tasks.RunFailed, nil
		result.ErrorID, result.Error = tasks.FailureParts, "The job's parts could not be stored: "+w.err.Error()+"."
	}
	return result
}

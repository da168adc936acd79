package runner

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/internal/wake"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/output"
	"github.com/jobgate/jobgate/workerd/progress"
)

// runState collects what one process says about its job.
type runState struct {
	watch   settings.Progress
	limits  tasks.Limits
	finder  *progress.Finder
	printed func([]byte) // Runner.Printed
	// progressed, wrote and rejected are raised for new progress, new output and a bad report.
	progressed, wrote, rejected wake.Signal
	// parts is nil unless the process may add parts.
	parts atomic.Pointer[partWriter]

	mu         sync.Mutex
	exact      float64
	percent    *int
	note       *string
	advancedAt time.Time // zero until the first sign of progress
	printedAt  time.Time
	messages   output.Transcript
	reports    endReports
	askedToEnd bool
}

// endReports is what a process has reported about its end.
type endReports struct {
	outcome job.Outcome
	// late says that the outcome came after a request to stop.
	late     bool
	nextType string
	metadata *string
	errorID  *int32
	message  *string
	noRetry  bool
	report   string
	// any says that the process wrote any report at all.
	any bool
	// invalid says why a line was no report. It came before any outcome or request to stop.
	invalid error
	// truncated says why an unfinished last line is no report. A crash explains such a line.
	truncated error
}

func newRunState(watch settings.Progress, limits tasks.Limits) *runState {
	watch = watch.WithPreset()
	return &runState{
		watch: watch, limits: limits, progressed: wake.New(), wrote: wake.New(), rejected: wake.New(),
		finder: progress.NewFinder(watch), messages: output.Transcript{Limit: limits.Messages},
	}
}

// advance records progress. Repeating the last percentage and note is none. The caller holds the lock.
func (s *runState) advance(percent *float64, note *string) {
	changed := false
	if percent != nil {
		// A fraction counts as progress, though only whole percentages are stored.
		changed = s.percent == nil || s.exact != *percent
		s.exact, s.percent = *percent, new(int(min(max(*percent, 0), 100)))
	}
	if note != nil && (s.note == nil || *s.note != *note) {
		s.note, changed = note, true
	}
	if changed {
		s.advancedAt = time.Now()
		s.progressed.Raise()
	}
}

// lastActive returns when the process last showed progress, and when it last printed.
func (s *runState) lastActive() (advanced, printed time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.advancedAt, s.printedAt
}

// progress returns the state so far, with the messages if they are wanted and there are any.
func (s *runState) progress(withMessages bool) runs.Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := runs.Progress{Percent: s.percent, Note: s.note}
	if withMessages && !s.messages.IsEmpty() {
		progress.Messages = new(s.messages.String())
	}
	return progress
}

// noteRequestToEnd marks the moment after which only "completed" still decides the outcome.
func (s *runState) noteRequestToEnd() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.askedToEnd = true
}

func (s *runState) finalReports() endReports {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reports
}

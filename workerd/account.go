package workerd

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/output"
	"github.com/jobgate/jobgate/workerd/progress"
)

// account collects what one process says about its job.
type account struct {
	watch  settings.Progress
	limits tasks.Limits
	finder *progress.Finder
	// progressed, wrote and broke are raised for new progress, new output and a bad report.
	progressed, wrote, broke signal
	// splitter is nil unless the process may add parts.
	splitter atomic.Pointer[splitter]

	mu         sync.Mutex
	exact      float64
	percent    *int
	note       *string
	advancedAt time.Time // zero until the first sign of progress
	printedAt  time.Time
	messages   output.Transcript
	verdict    verdict
	askedToEnd bool
}

// verdict is what a process has reported about its end.
type verdict struct {
	outcome job.Outcome
	// late says that the outcome came after a request to stop.
	late     bool
	nextType string
	metadata *string
	errorID  *int32
	message  *string
	noRetry  bool
	report   string
	// reported says that the process wrote any report at all.
	reported bool
	// invalid says why a line was no report. It came before any outcome or request to stop.
	invalid error
	// torn says why an unfinished last line is no report. A crash explains such a line.
	torn error
}

func newAccount(watch settings.Progress, limits tasks.Limits) *account {
	watch = watch.WithPreset()
	return &account{
		watch: watch, limits: limits, progressed: newSignal(), wrote: newSignal(), broke: newSignal(),
		finder: progress.NewFinder(watch), messages: output.Transcript{Limit: limits.Messages},
	}
}

// advance records progress. Repeating the last percentage and note is none. The caller holds the lock.
func (a *account) advance(percent *float64, note *string) {
	changed := false
	if percent != nil {
		// A fraction counts as progress, though only whole percentages are stored.
		changed = a.percent == nil || a.exact != *percent
		a.exact, a.percent = *percent, new(int(min(max(*percent, 0), 100)))
	}
	if note != nil && (a.note == nil || *a.note != *note) {
		a.note, changed = note, true
	}
	if changed {
		a.advancedAt = time.Now()
		a.progressed.raise()
	}
}

// lastActive returns when the process last showed progress, and when it last printed.
func (a *account) lastActive() (advanced, printed time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.advancedAt, a.printedAt
}

// progress returns the state so far, with the messages if they are wanted and there are any.
func (a *account) progress(withMessages bool) tasks.Progress {
	a.mu.Lock()
	defer a.mu.Unlock()
	progress := tasks.Progress{Percent: a.percent, Note: a.note}
	if withMessages && !a.messages.IsEmpty() {
		progress.Messages = new(a.messages.String())
	}
	return progress
}

// noteRequestToEnd marks the moment after which only "completed" still decides the outcome.
func (a *account) noteRequestToEnd() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.askedToEnd = true
}

func (a *account) finalVerdict() verdict {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.verdict
}

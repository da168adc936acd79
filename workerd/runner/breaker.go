package runner

import (
	"log/slog"
	"sync"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/workerd/process"
)

const (
	firstCooldown   = time.Second
	longestCooldown = 30 * time.Second
	// provenAfter is how long a process must live to show that its program starts.
	provenAfter = 5 * time.Second
	// suspectsToBlame is how many different jobs must end as if the program could
	// not start before the machine is blamed, not the jobs.
	suspectsToBlame = 3
	// mostRefunds ends the reruns of jobs that really are at fault.
	mostRefunds = 10
)

// breaker is a circuit breaker for a program that does not start, so that a broken
// machine cannot use up the attempts of a whole queue. After a cooldown, it lets one
// job at a time try again.
type breaker struct {
	spec   process.Spec
	log    *slog.Logger
	closed func() // called when the program works again

	mu           sync.Mutex
	found        bool // the program was there when last looked for
	cause        string
	failures     int
	cooldownEnds time.Time
	probing      bool           // a job is trying the program after a cooldown
	suspects     map[string]int // how often each job has looked unstartable since the last good run
}

func newBreaker(spec process.Spec, log *slog.Logger, closed func()) *breaker {
	return &breaker{spec: spec, log: log, closed: closed, suspects: map[string]int{}}
}

func (b *breaker) ready() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.found {
		if _, err := process.Find(b.spec); err != nil {
			b.setCause(err.Error())
			return false
		}
		b.found = true
		if b.failures == 0 {
			b.setCause("")
		}
	}
	return b.failures == 0 || !b.probing && time.Now().After(b.cooldownEnds)
}

func (b *breaker) beginProbe() (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures == 0 {
		return func() {}
	}
	b.probing = true
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.probing = false
	}
}

func (b *breaker) recheckIn() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := time.Until(b.cooldownEnds); left > 0 {
		return left
	}
	return firstCooldown
}

func (b *breaker) problem() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cause
}

// failedToStart records that the system refused to start the program.
func (b *breaker) failedToStart(cause string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trip(cause)
}

// suspect records a run that ended as a program does that cannot load, and reports
// whether the job gets its attempt back because the machine is to blame.
func (b *breaker) suspect(jobID, cause string) (refunded bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.suspects[jobID]++; len(b.suspects) < suspectsToBlame {
		return false
	}
	b.trip(cause)
	return b.suspects[jobID] <= mostRefunds
}

// worked records that the program has started well.
func (b *breaker) worked() {
	b.mu.Lock()
	wasOpen := b.failures > 0
	b.failures, b.probing = 0, false
	clear(b.suspects)
	b.setCause("")
	b.mu.Unlock()
	if wasOpen {
		b.closed()
	}
}

func (b *breaker) trip(cause string) {
	if time.Now().After(b.cooldownEnds) || b.failures == 0 {
		b.failures++
		b.cooldownEnds = time.Now().Add(backoff.Delay(firstCooldown, longestCooldown, b.failures))
	}
	b.found = false
	b.setCause(cause)
}

func (b *breaker) setCause(cause string) {
	switch cause {
	case b.cause:
	case "":
		b.log.Info("the handler's program is back")
	default:
		b.log.Error("taking no jobs until the handler's program starts", "error", cause)
	}
	b.cause = cause
}

// looksUnstartable reports whether a process ended as a shell or a loader does that
// cannot run the program or find a library: at once, and with no sign of work.
func (e processEnd) looksUnstartable() bool {
	if e.reports.any || !e.child.stdout.IsEmpty() || e.took > provenAfter {
		return false
	}
	const notExecutable, notFound, cmdNotFound, dllNotFound, dllEntryNotFound = 126, 127, 9009, 0xC0000135, 0xC0000139
	switch uint32(e.exit.Code) {
	case notExecutable, notFound, cmdNotFound, dllNotFound, dllEntryNotFound:
		return true
	}
	return false
}

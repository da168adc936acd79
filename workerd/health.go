package workerd

import (
	"sync"
	"time"

	"github.com/jobgate/jobgate/workerd/process"
)

const (
	firstRest   = time.Second
	longestRest = 30 * time.Second
	// provenAfter is how long a process must live to show that its program starts.
	provenAfter = 5 * time.Second
	// suspectsToBlame is how many different jobs must end as if the program could
	// not start before the machine is blamed, not the jobs.
	suspectsToBlame = 3
	// mostPardons ends the reruns of jobs that really are at fault.
	mostPardons = 10
)

// health stops a lane whose program does not start, so that a broken machine
// cannot use up the attempts of a whole queue. After a rest, it lets one job at
// a time try again.
type health struct {
	lane *lane

	mu       sync.Mutex
	found    bool // the program was there when last looked for
	cause    string
	failures int
	restEnds time.Time
	onTrial  bool           // a job is trying the program after a rest
	suspects map[string]int // how often each job has looked unstartable since the last good run
}

func newHealth(l *lane) *health { return &health{lane: l, suspects: map[string]int{}} }

// ready reports whether the lane may take another job.
func (h *health) ready() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.found {
		if _, err := process.Find(h.lane.daemon.spec(h.lane.handler, h.lane.handler.Command, nil)); err != nil {
			h.complain(err.Error())
			return false
		}
		h.found = true
		if h.failures == 0 {
			h.recover()
		}
	}
	return h.failures == 0 || !h.onTrial && time.Now().After(h.restEnds)
}

// beginTrial notes a job that starts while the program is in doubt. Call end when its run has ended.
func (h *health) beginTrial() (end func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failures == 0 {
		return func() {}
	}
	h.onTrial = true
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.onTrial = false
	}
}

func (h *health) recheckIn() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if rest := time.Until(h.restEnds); rest > 0 {
		return rest
	}
	return firstRest
}

func (h *health) problem() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.cause
}

// failedToStart records that the system refused to start the program.
func (h *health) failedToStart(cause string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rest(cause)
}

// suspect records a run that ended as a program does that cannot load, and reports
// whether the job gets its attempt back because the machine is to blame.
func (h *health) suspect(jobID, cause string) (pardoned bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.suspects[jobID]++; len(h.suspects) < suspectsToBlame {
		return false
	}
	h.rest(cause)
	return h.suspects[jobID] <= mostPardons
}

// worked records that the program has started well.
func (h *health) worked() {
	h.mu.Lock()
	wasBroken := h.failures > 0
	h.failures, h.onTrial = 0, false
	clear(h.suspects)
	h.recover()
	h.mu.Unlock()
	if wasBroken {
		h.lane.stir()
	}
}

func (h *health) rest(cause string) {
	if time.Now().After(h.restEnds) || h.failures == 0 {
		h.failures++
		h.restEnds = time.Now().Add(backOff(firstRest, longestRest, h.failures))
	}
	h.found = false
	h.complain(cause)
}

func (h *health) complain(cause string) {
	if h.cause != cause {
		h.cause = cause
		h.lane.daemon.log.Error("taking no jobs until the handler's program starts", "type", h.lane.typeName(), "error", cause)
	}
}

func (h *health) recover() {
	if h.cause != "" {
		h.cause = ""
		h.lane.daemon.log.Info("the handler's program is back", "type", h.lane.typeName())
	}
}

// looksUnstartable reports whether a process ended as a shell or a loader does that
// cannot run the program or find a library: at once, and with no sign of work.
func (e ending) looksUnstartable() bool {
	if e.verdict.reported || !e.child.stdout.IsEmpty() || e.took > provenAfter {
		return false
	}
	const notExecutable, notFound, cmdNotFound, dllNotFound, dllEntryNotFound = 126, 127, 9009, 0xC0000135, 0xC0000139
	switch uint32(e.exit.Code) {
	case notExecutable, notFound, cmdNotFound, dllNotFound, dllEntryNotFound:
		return true
	}
	return false
}

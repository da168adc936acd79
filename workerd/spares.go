package workerd

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// settledAfter is the age from which a waiting process counts as sound, so that
// its exit is no sign of a broken handler.
const settledAfter = 30 * time.Second

// spares keeps the processes of a prestart handler waiting for their jobs.
type spares struct {
	lane   *lane
	resize signal

	// These belong to Run.
	failures  int
	retryAt   time.Time
	provenAge time.Duration // a process older than this has outlived the last one that died

	mu      sync.Mutex
	waiting []*child // oldest first
	cause   string
}

func newSpares(l *lane) *spares { return &spares{lane: l, resize: newSignal()} }

// Run keeps the right number waiting until ctx ends, and then kills them.
func (s *spares) Run(ctx context.Context) {
	if !s.lane.handler.Prestart {
		return
	}
	defer s.shrinkTo(0)
	for {
		s.buryDead()
		s.checkRecovery()
		wanted, most := s.wanted()
		s.shrinkTo(most)
		if s.count() < wanted && time.Now().After(s.retryAt) && ctx.Err() == nil {
			s.startOne()
			continue
		}
		var recheck <-chan time.Time
		if s.problem() != "" {
			recheck = time.After(100 * time.Millisecond)
		}
		select {
		case <-s.resize:
		case <-recheck:
		case <-ctx.Done():
			return
		}
	}
}

// wanted is one process for each free slot, and one for the job after those running.
// More may wait, up to one for each slot, since a run may not have taken its own yet.
func (s *spares) wanted() (wanted, most int) {
	l := s.lane
	l.mu.Lock()
	a, running := l.assignment, l.running
	l.mu.Unlock()
	switch slots := l.daemon.slots(a); {
	case !a.listed || slots == 0 || l.daemon.isPaused():
		return 0, 0
	case a.UseCPUThreshold || s.problem() != "":
		return 1, 1
	default:
		return max(slots-running, 1), slots
	}
}

// take returns a waiting process, or nil if there is none.
func (s *spares) take() *child {
	defer s.resize.raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.waiting, func(c *child) bool { return !c.hasExited() })
	if i < 0 {
		return nil
	}
	taken := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return taken
}

func (s *spares) startOne() {
	l := s.lane
	c, err := l.daemon.startChild(l.handler, l.daemon.spec(l.handler, l.handler.Command, nil), func(c *child) {
		c.pipes.Go(func() {
			<-c.Exited()
			s.resize.raise()
		})
	})
	if err != nil {
		s.fail(err.Error(), 0)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, c)
}

// remove takes out the waiting processes that a function picks, given each one's place.
func (s *spares) remove(picked func(place int, c *child) bool) (removed []*child) {
	s.mu.Lock()
	defer s.mu.Unlock()
	place := -1
	s.waiting = slices.DeleteFunc(s.waiting, func(c *child) bool {
		if place++; !picked(place, c) {
			return false
		}
		removed = append(removed, c)
		return true
	})
	return removed
}

func (s *spares) shrinkTo(count int) {
	for _, c := range s.remove(func(place int, _ *child) bool { return place >= count }) {
		// Killed before its stdin closes, or it would run an empty job.
		c.Kill()
		c.wait()
	}
}

func (s *spares) buryDead() {
	for _, c := range s.remove(func(_ int, c *child) bool { return c.hasExited() }) {
		exit := c.wait()
		if age := time.Since(c.startedAt); age < settledAfter {
			s.fail(fmt.Sprintf("a prestarted process ended before it got a job: %s", c.describe(exit)), age)
		}
	}
}

func (s *spares) fail(cause string, age time.Duration) {
	if time.Now().Before(s.retryAt) {
		return
	}
	s.failures++
	s.retryAt = time.Now().Add(backOff(firstRest/4, longestRest, s.failures))
	s.provenAge = 2*age + firstRest/2
	s.lane.daemon.log.Error("taking no jobs until a prestarted process stays up", "type", s.lane.typeName(), "error", cause)
	s.setProblem(cause)
}

func (s *spares) checkRecovery() {
	s.mu.Lock()
	proven := len(s.waiting) > 0 && time.Since(s.waiting[0].startedAt) > s.provenAge
	s.mu.Unlock()
	if proven && s.problem() != "" {
		s.setProblem("")
	}
	if s.problem() == "" && time.Since(s.retryAt) > settledAfter {
		s.failures = 0
	}
}

func (s *spares) setProblem(cause string) {
	s.mu.Lock()
	s.cause = cause
	s.mu.Unlock()
	s.lane.stir()
}

// problem is set from a waiting process's early exit until another stays up.
func (s *spares) problem() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause
}

func (s *spares) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting)
}

package runner

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/workerd/internal/wake"
)

// stableAfter is the age from which a waiting process counts as sound, so that
// its exit is no sign of a broken handler.
const stableAfter = 30 * time.Second

// warmPool keeps the processes of a prestart handler waiting for their jobs.
type warmPool struct {
	program *Program
	log     *slog.Logger
	changed func() // called when there is a problem, or no longer
	resize  wake.Signal

	// These belong to run.
	failures  int
	retryAt   time.Time
	provenAge time.Duration // a process older than this has outlived the last one that died

	mu      sync.Mutex
	waiting []*child // oldest first
	cause   string
}

func newWarmPool(program *Program, log *slog.Logger, changed func()) *warmPool {
	return &warmPool{program: program, log: log, changed: changed, resize: wake.New()}
}

// run keeps the right number waiting until ctx ends, and then kills them.
func (p *warmPool) run(ctx context.Context, size func() (wanted, most int)) {
	defer p.shrinkTo(0)
	for {
		p.removeExited()
		p.checkRecovery()
		wanted, most := size()
		var recheck <-chan time.Time
		if p.problem() != "" {
			wanted, most, recheck = min(wanted, 1), min(most, 1), time.After(100*time.Millisecond)
		}
		p.shrinkTo(most)
		if p.count() < wanted && time.Now().After(p.retryAt) && ctx.Err() == nil {
			p.startOne()
			continue
		}
		select {
		case <-p.resize:
		case <-recheck:
		case <-ctx.Done():
			return
		}
	}
}

// take returns a waiting process, or nil if there is none.
func (p *warmPool) take() *child {
	defer p.resize.Raise()
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.waiting, func(c *child) bool { return !c.hasExited() })
	if i < 0 {
		return nil
	}
	taken := p.waiting[i]
	p.waiting = slices.Delete(p.waiting, i, i+1)
	return taken
}

func (p *warmPool) startOne() {
	handler := p.program.handler
	c, err := p.program.startChild(p.program.spec(handler, handler.Command, nil), func(c *child) {
		c.pipes.Go(func() {
			<-c.Exited()
			p.resize.Raise()
		})
	})
	if err != nil {
		p.fail(err.Error(), 0)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, c)
}

// remove takes out the waiting processes that a function picks, given each one's place.
func (p *warmPool) remove(picked func(place int, c *child) bool) (removed []*child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	place := -1
	p.waiting = slices.DeleteFunc(p.waiting, func(c *child) bool {
		if place++; !picked(place, c) {
			return false
		}
		removed = append(removed, c)
		return true
	})
	return removed
}

func (p *warmPool) shrinkTo(count int) {
	for _, c := range p.remove(func(place int, _ *child) bool { return place >= count }) {
		// Killed before its stdin closes, or it would run an empty job.
		c.Kill()
		c.wait()
	}
}

func (p *warmPool) removeExited() {
	for _, c := range p.remove(func(_ int, c *child) bool { return c.hasExited() }) {
		exit := c.wait()
		if age := time.Since(c.startedAt); age < stableAfter {
			p.fail(fmt.Sprintf("a prestarted process ended before it got a job: %s", c.describe(exit)), age)
		}
	}
}

func (p *warmPool) fail(cause string, age time.Duration) {
	if time.Now().Before(p.retryAt) {
		return
	}
	p.failures++
	p.retryAt = time.Now().Add(backoff.Delay(firstCooldown/4, longestCooldown, p.failures))
	p.provenAge = 2*age + firstCooldown/2
	p.log.Error("taking no jobs until a prestarted process stays up", "error", cause)
	p.setProblem(cause)
}

func (p *warmPool) checkRecovery() {
	p.mu.Lock()
	proven := len(p.waiting) > 0 && time.Since(p.waiting[0].startedAt) > p.provenAge
	p.mu.Unlock()
	if proven && p.problem() != "" {
		p.setProblem("")
	}
	if p.problem() == "" && time.Since(p.retryAt) > stableAfter {
		p.failures = 0
	}
}

func (p *warmPool) setProblem(cause string) {
	p.mu.Lock()
	p.cause = cause
	p.mu.Unlock()
	p.changed()
}

// problem is set from a waiting process's early exit until another stays up.
func (p *warmPool) problem() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cause
}

func (p *warmPool) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting)
}

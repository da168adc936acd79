package workerd

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd/cpugate"
	"github.com/jobgate/jobgate/workerd/runner"
)

// dispatcher starts the jobs of one type. Each iteration checks admission, claims
// a job, and waits if either fails. A call of wake ends that wait.
type dispatcher struct {
	daemon *Daemon
	log    *slog.Logger

	// These belong to run.
	next      *claim
	uncertain bool // next got no answer, so it may hold a job
	abandoned bool // next is to be given up before any other claim
	drained   bool // the latest claim left the queue empty
	empty     int  // claims in a row that got no job
	errors    int

	mu           sync.Mutex
	assignment   assignment
	running      int
	hold         workers.Hold
	deciding     bool // this iteration's hold is not known yet
	endIteration context.CancelFunc
}

// run starts jobs until ctx ends.
func (p *dispatcher) run(ctx context.Context) {
	var warming sync.WaitGroup
	defer warming.Wait()
	var warm *runner.Program
	stopWarming := func() {}

	p.next = p.newClaim()
	for ctx.Err() == nil {
		iteration, end := context.WithCancel(ctx)
		p.mu.Lock()
		a, running := p.assignment, p.running
		p.endIteration, p.deciding = end, true
		p.mu.Unlock()
		if a.program != warm {
			stopWarming()
			warm, stopWarming = a.program, p.keepWarm(ctx, a.program, &warming)
		}
		p.iterate(iteration, a, running)
		end()
	}
	if err := p.release(); err != nil {
		p.log.Warn("a job that was claimed last may have to wait for its lease to run out", "error", err)
	}
	p.next.drop()
}

func (p *dispatcher) keepWarm(ctx context.Context, program *runner.Program, group *sync.WaitGroup) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if program != nil {
		group.Go(func() { program.KeepWarm(ctx, p.warmPoolSize) })
	}
	return stop
}

func (p *dispatcher) iterate(ctx context.Context, a assignment, running int) {
	if p.abandoned {
		if err := p.release(); err != nil {
			p.backOff(ctx, err)
		}
		return
	}
	drained := p.drained
	p.drained = false
	ticket, hold := p.admit(a, running)
	if hold != "" {
		p.setHold(hold)
		p.waitOut(ctx, a, hold)
		return
	}
	if drained {
		// A claim would only compete with the job that is starting.
		ticket.Unused()
		p.setHold("")
		p.awaitWork(ctx, a.Name, runs.QueueEmpty)
		return
	}
	p.claim(ctx, a, ticket)
}

func (p *dispatcher) claim(ctx context.Context, a assignment, ticket *cpugate.Ticket) {
	d := p.daemon
	// A claim is never abandoned midway, or its job would wait for the lease to run out.
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.runner.CallTimeout(p.errors))
	claimed, reason, err := d.store.Claim(bounded, d.claimRequest(p.next.token, a))
	cancel()
	if was := p.setHold(holdFor[reason]); reason != runs.CoresFull && (was == workers.HoldCores || claimed != nil && a.Handler.Cores != "") {
		// Others may have yielded to the job that was next in this queue.
		d.wakeDispatchers(workers.HoldCores)
	}
	// After a claim that got no job, an unanswered one could still arrive and take one.
	p.abandoned = reason == runs.TokenSpent || reason != "" && p.uncertain
	if p.uncertain = err != nil; p.uncertain {
		ticket.Unused()
		p.backOff(ctx, err)
		return
	}
	p.errors = 0
	if claimed == nil {
		ticket.Unused()
		if !p.abandoned {
			p.awaitWork(ctx, a.Name, reason)
		}
		return
	}
	p.empty, p.drained = 0, claimed.WasLast
	p.start(claimed, a, ticket)
}

func (p *dispatcher) waitOut(ctx context.Context, a assignment, hold workers.Hold) {
	switch {
	case p.uncertain:
		p.abandoned = true
	case hold == workers.HoldBroken:
		backoff.Sleep(ctx, a.program.RecheckIn())
	default:
		<-ctx.Done()
	}
}

func (p *dispatcher) awaitWork(ctx context.Context, jobType string, reason runs.NoJobReason) {
	began := time.Now()
	p.empty++
	runs.Pace(ctx, reason, p.empty)
	if reason == runs.QueueEmpty {
		p.daemon.store.AwaitWork(ctx, jobType)
	}
	if ctx.Err() != nil || reason == runs.QueueEmpty && time.Since(began) > time.Second {
		// It was woken or idle, not outrun by other workers.
		p.empty = 0
	}
}

func (p *dispatcher) backOff(ctx context.Context, err error) {
	if p.errors++; p.errors == 1 {
		p.log.Warn("cannot take jobs, and will keep trying", "error", err)
	}
	backoff.Sleep(ctx, backoff.Delay(50*time.Millisecond, time.Second, p.errors))
}

// release gives up the token of an unanswered claim. That is not
// used again, since a copy of this call could arrive late and end that run.
func (p *dispatcher) release() error {
	if !p.uncertain && !p.abandoned {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.daemon.runner.CallTimeout(0))
	defer cancel()
	err := p.next.giveBack(ctx)
	if err == nil {
		p.next.drop()
		p.next, p.uncertain, p.abandoned = p.newClaim(), false, false
	}
	return err
}

// start fills a slot, which stays taken while each run hands it on to another.
func (p *dispatcher) start(claimed *runs.Run, a assignment, ticket *cpugate.Ticket) {
	d, first := p.daemon, p.next
	first.granted(claimed, a)
	p.addRunning(1)
	end := a.program.Begin()
	d.running.Go(func() {
		for c := first; c != nil; c = c.successor {
			c.execute()
			c.drop()
		}
		end()
		ticket.Done()
		p.addRunning(-1)
		p.resizeWarmPool()
		p.wake(workers.HoldSlots, workers.HoldFleet, workers.HoldBroken)
		d.wakeDispatchers(workers.HoldMachine, workers.HoldCPU, workers.HoldCores)
	})
	// The job starts on this thread, which is awake, and the dispatcher goes on on another.
	runtime.Gosched()
	p.next = p.newClaim()
}

func (p *dispatcher) addRunning(change int) {
	p.mu.Lock()
	p.running += change
	p.mu.Unlock()
	p.daemon.heartbeatSoon.Raise()
}

// current returns what the dispatcher serves, how many of its jobs run, and why it takes no more.
func (p *dispatcher) current() (a assignment, running int, hold workers.Hold) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.assignment, p.running, p.hold
}

func (p *dispatcher) resizeWarmPool() {
	if a, _, _ := p.current(); a.program != nil {
		a.program.Resize()
	}
}

// wake ends the current iteration if it waits for one of the holds, or in any case if none is given.
func (p *dispatcher) wake(holds ...workers.Hold) {
	if len(holds) == 0 {
		p.resizeWarmPool()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(holds) == 0 || p.deciding || slices.Contains(holds, p.hold) {
		p.endIteration()
	}
}

func (p *dispatcher) setHold(hold workers.Hold) (was workers.Hold) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if hold != p.hold {
		p.daemon.heartbeatSoon.Raise()
	}
	was, p.hold, p.deciding = p.hold, hold, false
	return was
}

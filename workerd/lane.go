package workerd

import (
	"cmp"
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/cpugate"
)

// lane takes the jobs of one type. It works in rounds: admit, claim, and wait if
// either fails. A stir ends the round's wait.
type lane struct {
	daemon  *Daemon
	handler *settings.Handler
	health  *health
	spares  *spares

	// These belong to Run.
	next      *run // what the next claim will start
	uncertain bool // a claim for next got no answer, so it may hold a job
	abandoned bool // next's token is to be given up before any other claim
	drained   bool // the latest claim left the queue empty
	misses    int
	errors    int

	mu         sync.Mutex
	assignment assignment
	running    int
	hold       tasks.Hold
	deciding   bool // the round's hold is not known yet
	endRound   context.CancelFunc
}

func newLane(d *Daemon, handler *settings.Handler) *lane {
	l := &lane{daemon: d, handler: handler, endRound: func() {}}
	l.health = newHealth(l)
	l.spares = newSpares(l)
	return l
}

// Run takes jobs until ctx ends.
func (l *lane) Run(ctx context.Context) {
	var spares sync.WaitGroup
	defer spares.Wait()
	spares.Go(func() { l.spares.Run(ctx) })

	l.next = l.daemon.newRun(l)
	for ctx.Err() == nil {
		round, endRound := context.WithCancel(ctx)
		l.mu.Lock()
		a, running := l.assignment, l.running
		l.endRound, l.deciding = endRound, true
		l.mu.Unlock()
		l.play(round, a, running)
		endRound()
	}
	if err := l.release(); err != nil {
		l.daemon.log.Warn("a job that was claimed last may have to wait for its lease to run out", "type", l.typeName(), "error", err)
	}
	l.daemon.dropRun(l.next)
}

func (l *lane) play(round context.Context, a assignment, running int) {
	if l.abandoned {
		if err := l.release(); err != nil {
			l.pauseAfter(round, err)
		}
		return
	}
	drained := l.drained
	l.drained = false
	ticket, hold := l.admit(a, running)
	if hold != "" {
		l.setHold(hold)
		l.waitOut(round, hold)
		return
	}
	if drained {
		// A claim would only compete with the job that is starting.
		ticket.Unused()
		l.setHold("")
		l.awaitWork(round, a.Name, tasks.QueueEmpty)
		return
	}
	l.claim(round, a, ticket)
}

func (l *lane) claim(round context.Context, a assignment, ticket *cpugate.Ticket) {
	d := l.daemon
	// A claim is never abandoned midway, or its job would wait for the lease to run out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(round), d.callPatience(l.errors))
	claimed, miss, err := d.store.Claim(ctx, d.claim(l.next.token, a))
	cancel()
	if was := l.setHold(holdForMiss[miss]); miss != tasks.CoresFull && (was == tasks.HoldCores || claimed != nil && a.handler.Cores != "") {
		// Others may have yielded to the job that was next in this queue.
		d.stirLanes(tasks.HoldCores)
	}
	// After a miss, an unanswered claim could still arrive and take a job.
	l.abandoned = miss == tasks.TokenSpent || miss != "" && l.uncertain
	if l.uncertain = err != nil; l.uncertain {
		ticket.Unused()
		l.pauseAfter(round, err)
		return
	}
	l.errors = 0
	if claimed == nil {
		ticket.Unused()
		if !l.abandoned {
			l.awaitWork(round, a.Name, miss)
		}
		return
	}
	l.misses, l.drained = 0, claimed.WasLast
	l.start(claimed, a, ticket)
}

func (l *lane) waitOut(round context.Context, hold tasks.Hold) {
	switch {
	case l.uncertain:
		l.abandoned = true
	case hold == tasks.HoldBroken:
		sleep(round, l.health.recheckIn())
	default:
		<-round.Done()
	}
}

func (l *lane) awaitWork(round context.Context, jobType string, miss tasks.Miss) {
	began := time.Now()
	l.misses++
	tasks.Pace(round, miss, l.misses)
	if miss == tasks.QueueEmpty {
		l.daemon.store.AwaitWork(round, jobType)
	}
	if round.Err() != nil || miss == tasks.QueueEmpty && time.Since(began) > time.Second {
		// It was stirred or idle, not outrun by rivals.
		l.misses = 0
	}
}

func (l *lane) pauseAfter(round context.Context, err error) {
	if l.errors++; l.errors == 1 {
		l.daemon.log.Warn("cannot take jobs, and will keep trying", "type", l.typeName(), "error", err)
	}
	sleep(round, backOff(50*time.Millisecond, time.Second, l.errors))
}

// release gives up the token of an unanswered claim. That is not
// used again, since a copy of this call could arrive late and end that run.
func (l *lane) release() error {
	if !l.uncertain && !l.abandoned {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), l.daemon.callPatience(0))
	defer cancel()
	err := l.next.giveBack(ctx)
	if err == nil {
		l.daemon.dropRun(l.next)
		l.next, l.uncertain, l.abandoned = l.daemon.newRun(l), false, false
	}
	return err
}

// start fills a slot, which stays taken while each run hands it on to another.
func (l *lane) start(claimed *tasks.Run, a assignment, ticket *cpugate.Ticket) {
	d, first := l.daemon, l.next
	first.assignment = a
	first.take(claimed)
	l.addRunning(1)
	endTrial := l.health.beginTrial()
	d.running.Go(func() {
		for r := first; r != nil; r = r.successor {
			r.execute()
			d.dropRun(r)
		}
		endTrial()
		ticket.Done()
		l.addRunning(-1)
		l.spares.resize.raise()
		l.stir(tasks.HoldSlots, tasks.HoldFleet, tasks.HoldBroken)
		d.stirLanes(tasks.HoldMachine, tasks.HoldCPU, tasks.HoldCores)
	})
	// The job starts on this thread, which is awake, and the lane goes on on another.
	runtime.Gosched()
	l.next = d.newRun(l)
}

func (l *lane) addRunning(change int) {
	l.mu.Lock()
	l.running += change
	l.mu.Unlock()
	l.daemon.newState.raise()
}

// stir ends the current round if it waits for one of the holds, or in any case if none is given.
func (l *lane) stir(holds ...tasks.Hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(holds) == 0 {
		l.spares.resize.raise()
	}
	if len(holds) == 0 || l.deciding || slices.Contains(holds, l.hold) {
		l.endRound()
	}
}

func (l *lane) setHold(hold tasks.Hold) (was tasks.Hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if hold != l.hold {
		l.daemon.newState.raise()
	}
	was, l.hold, l.deciding = l.hold, hold, false
	return was
}

func (l *lane) assign(a assignment) {
	l.mu.Lock()
	before := l.assignment
	l.assignment = a
	l.mu.Unlock()
	if reflect.DeepEqual(a, before) {
		return
	}
	log := l.daemon.log.With("type", cmp.Or(a.Name, before.Name))
	switch {
	case a.listed && a.UseCPUThreshold:
		log.Info("serving", "cpu_threshold", a.CPUThreshold, "max_jobs", l.daemon.slots(a))
	case a.listed:
		log.Info("serving", "max_jobs", l.daemon.slots(a))
	default:
		log.Warn("taking no jobs: the worker settings do not list this type for this machine", "machine", l.daemon.config.Workerd.Name)
	}
	l.stir()
}

func (l *lane) typeName() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.assignment.Name
}

// problem says what is wrong with the handler or the CPU gate, if anything.
func (l *lane) problem() string {
	l.mu.Lock()
	gated := l.assignment.UseCPUThreshold
	l.mu.Unlock()
	if err := l.daemon.gate.Err(); gated && err != nil {
		return "CPU use cannot be measured: " + err.Error()
	}
	return cmp.Or(l.health.problem(), l.spares.problem())
}

package workerd

import (
	"cmp"
	"math"
	"slices"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/cpugate"
)

// jobsPerCore caps the CPU-gated types when workerd.max_jobs is unset. Jobs that
// wait on disks or networks use no CPU, so the gate alone would admit them all.
const jobsPerCore = 4

// admit decides, before any claim, whether a job of this lane's type could start.
// A job that could not stays in the queue for other machines.
func (l *lane) admit(a assignment, running int) (*cpugate.Ticket, tasks.Hold) {
	switch {
	case !a.listed:
		return nil, tasks.HoldNotListed
	case l.daemon.isPaused():
		return nil, tasks.HoldPaused
	case !l.health.ready() || l.spares.problem() != "":
		return nil, tasks.HoldBroken
	case a.handler.Cores != "":
		// The store decides, and keeps this type's turn while it asks.
		return nil, ""
	case a.IsFull(running):
		return nil, tasks.HoldSlots
	case !a.UseCPUThreshold:
		return nil, ""
	}
	if ticket := l.daemon.gate.Admit(a.CPUThreshold); ticket != nil {
		return ticket, ""
	}
	return nil, tasks.HoldCPU
}

// relayable reports whether the lane waits only for the slot or the cores of a run that
// ends, and nothing else competes for them. The run then claims the next job as it finishes.
func (l *lane) relayable() (assignment, bool) {
	d := l.daemon
	l.mu.Lock()
	a, running, hold := l.assignment, l.running, l.hold
	l.mu.Unlock()
	// Under max_jobs, another daemon of this machine may be waiting for the seat.
	isContested := a.UseCPUThreshold || d.config.Workerd.MaxJobs > 0 || slices.ContainsFunc(d.allLanes(), l.hasRivalIn)
	if hold != tasks.HoldSlots && hold != tasks.HoldCores || isContested || d.isStopping() {
		return a, false
	}
	_, hold = l.admit(a, running-1)
	return a, hold == "" && l.health.problem() == ""
}

func (l *lane) hasRivalIn(other *lane) bool {
	other.mu.Lock()
	defer other.mu.Unlock()
	return other != l && (other.hold == tasks.HoldMachine || other.hold == tasks.HoldCores)
}

func (d *Daemon) claim(token string, a assignment) tasks.Claim {
	return tasks.Claim{
		Token: token, Type: a.Name, Worker: d.config.Workerd.Name,
		Lease: d.config.Workerd.Lease, MaxAttempts: a.Attempts, Seats: d.seats(a),
	}
}

// seats are the limits that the store enforces, because other daemons count too.
func (d *Daemon) seats(a assignment) tasks.Seats {
	seats := a.SlotLimits()
	seats.Machine = d.config.Workerd.MaxJobs
	switch {
	case a.handler.Cores == settings.AllCores:
		seats.Type, seats.Cores = 0, tasks.Alone
	case a.handler.Cores != "":
		seats.Type, seats.Cores, seats.MachineCores = 0, d.coresFor(a), d.cores()
	case a.UseCPUThreshold && seats.Machine == 0:
		cores, _ := d.gate.Load()
		seats.Machine = int(math.Ceil(cores * jobsPerCore))
	}
	return seats
}

// cores is how many cores the jobs share. A quota of one and a half is kept busy by two.
func (d *Daemon) cores() int {
	allowed, _ := d.gate.Load()
	return cmp.Or(d.config.Workerd.Cores, max(int(math.Ceil(allowed)), 1))
}

func (d *Daemon) coresFor(a assignment) int { return a.handler.Cores.Of(d.cores()) }

// slots is the most jobs of a type that this machine runs at once.
func (d *Daemon) slots(a assignment) int {
	if a.handler == nil {
		return 0
	}
	seats := d.seats(a)
	if a.handler.Cores != "" {
		seats.Type = d.cores() / d.coresFor(a)
	}
	if a.UseCPUThreshold || seats.Machine > 0 && seats.Machine < seats.Type {
		return seats.Machine
	}
	return seats.Type
}

var holdForMiss = map[tasks.Miss]tasks.Hold{
	tasks.FleetFull:   tasks.HoldFleet,
	tasks.TypeFull:    tasks.HoldSlots,
	tasks.MachineFull: tasks.HoldMachine,
	tasks.CoresFull:   tasks.HoldCores,
	tasks.StoreFull:   tasks.HoldStore,
}

package workerd

import (
	"cmp"
	"math"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

// jobsPerCore caps the CPU-gated types when workerd.max_jobs is unset. Jobs that
// wait on disks or networks use no CPU, so the gate alone would admit them all.
const jobsPerCore = 4

// slotLimits are the limits that the store enforces, because other daemons count too.
func (d *Daemon) slotLimits(a assignment) runs.SlotLimits {
	limits := a.SlotLimits()
	limits.Machine = d.config.Workerd.MaxJobs
	switch {
	case a.Handler.Cores == settings.AllCores:
		limits.Type, limits.Cores = 0, runs.Alone
	case a.Handler.Cores != "":
		limits.Type, limits.Cores, limits.MachineCores = 0, d.coresFor(a), d.cores()
	case a.UseCPUThreshold && limits.Machine == 0:
		cores, _ := d.gate.Load()
		limits.Machine = int(math.Ceil(cores * jobsPerCore))
	}
	return limits
}

// cores is how many cores the jobs share. A quota of one and a half is kept busy by two.
func (d *Daemon) cores() int {
	allowed, _ := d.gate.Load()
	return cmp.Or(d.config.Workerd.Cores, max(int(math.Ceil(allowed)), 1))
}

func (d *Daemon) coresFor(a assignment) int { return a.Handler.Cores.Of(d.cores()) }

// slots is the most jobs of a type that this machine runs at once.
func (d *Daemon) slots(a assignment) int {
	if !a.Listed {
		return 0
	}
	limits := d.slotLimits(a)
	if a.Handler.Cores != "" {
		limits.Type = d.cores() / d.coresFor(a)
	}
	if a.UseCPUThreshold || limits.Machine > 0 && limits.Machine < limits.Type {
		return limits.Machine
	}
	return limits.Type
}

// warmPoolSize wants one prestarted process for each free slot, and one for the job after those
// running. More may wait, up to one for each slot, since a run may not have taken its own yet.
func (p *dispatcher) warmPoolSize() (wanted, most int) {
	a, running, _ := p.current()
	switch slots := p.daemon.slots(a); {
	case slots == 0 || p.daemon.isPaused():
		return 0, 0
	case a.UseCPUThreshold:
		return 1, 1
	default:
		return max(slots-running, 1), slots
	}
}

// folderCapacity is how many jobs from shared folders should wait for this machine: one for
// each free slot of their type, and one to follow each job that may run.
func (d *Daemon) folderCapacity(jobType string) int {
	d.mu.Lock()
	p := d.dispatchers[tasks.Queue(jobType)]
	d.mu.Unlock()
	if p == nil || d.isPaused() {
		return 0
	}
	switch a, running, hold := p.current(); hold {
	case workers.HoldNotListed, workers.HoldBroken, workers.HoldNotMounted:
		return 0
	case "", workers.HoldSlots:
		return 2*d.slots(a) - running
	default:
		// Something else than its slots is the limit.
		return min(max(running, 1), d.slots(a))
	}
}

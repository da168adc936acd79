package workerd

import (
	"slices"

	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd/cpugate"
)

// admit decides, before any claim, whether a job of this dispatcher's type could start.
// A job that could not stays in the queue for other machines.
func (p *dispatcher) admit(a assignment, running int) (*cpugate.Ticket, workers.Hold) {
	_, hasNoShare := p.daemon.shareProblem(a)
	switch {
	case !a.Listed:
		return nil, workers.HoldNotListed
	case p.daemon.isPaused():
		return nil, workers.HoldPaused
	case !a.program.Ready():
		return nil, workers.HoldBroken
	case hasNoShare:
		return nil, workers.HoldNotMounted
	case a.Handler.Cores != "":
		// The store decides, and reserves cores for this type while it asks.
		return nil, ""
	case a.IsFull(running):
		return nil, workers.HoldSlots
	case !a.UseCPUThreshold:
		return nil, ""
	}
	if ticket := p.daemon.gate.Admit(a.CPUThreshold); ticket != nil {
		return ticket, ""
	}
	return nil, workers.HoldCPU
}

// shareProblem says which of workerd.paths is out of reach for a handler that has files, and whether all are.
func (d *Daemon) shareProblem(a assignment) (problem string, all bool) {
	if a.Handler == nil || !a.Handler.HasFiles() {
		return "", false
	}
	return d.runner.Paths.Problem()
}

// mayClaimAtFinish reports whether the dispatcher waits only for the slot or the cores of a run
// that ends, and nothing else competes for them. That run then claims the next job as it finishes.
func (p *dispatcher) mayClaimAtFinish() (assignment, bool) {
	d := p.daemon
	a, running, hold := p.current()
	// Under max_jobs, another daemon of this machine may be waiting for the slot.
	isContested := a.UseCPUThreshold || d.config.Workerd.MaxJobs > 0 || slices.ContainsFunc(d.allDispatchers(), p.competesWith)
	if hold != workers.HoldSlots && hold != workers.HoldCores || isContested || d.isStopping() {
		return a, false
	}
	_, hold = p.admit(a, running-1)
	return a, hold == "" && a.program.Problem() == ""
}

func (p *dispatcher) competesWith(other *dispatcher) bool {
	_, _, hold := other.current()
	return other != p && (hold == workers.HoldMachine || hold == workers.HoldCores)
}

func (d *Daemon) claimRequest(token string, a assignment) runs.Claim {
	return runs.Claim{
		Token: token, Type: a.Name, Worker: d.config.Workerd.Name,
		Lease: d.config.Workerd.Lease, MaxAttempts: a.Attempts, Slots: d.slotLimits(a),
	}
}

var holdFor = map[runs.NoJobReason]workers.Hold{
	runs.FleetFull:   workers.HoldFleet,
	runs.TypeFull:    workers.HoldSlots,
	runs.MachineFull: workers.HoldMachine,
	runs.CoresFull:   workers.HoldCores,
	runs.StoreFull:   workers.HoldStore,
}

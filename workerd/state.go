package workerd

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/tasks/workers"
)

// State describes the daemon as it stands.
func (d *Daemon) State() workers.Worker {
	cores, cpu := d.gate.Load()
	state := workers.Worker{
		ID: d.id, Name: d.config.Workerd.Name, PID: os.Getpid(), StartedAt: d.startedAt,
		Cores: cores, CPU: math.Round(cpu), Types: []workers.WorkerType{}, Jobs: []workers.WorkerJob{},
	}
	for _, p := range d.allDispatchers() {
		if a, running, hold := p.current(); a.Handler != nil {
			state.Types = append(state.Types, d.typeState(a, running, hold))
		}
	}
	slices.SortFunc(state.Types, func(a, b workers.WorkerType) int { return strings.Compare(a.Name, b.Name) })

	d.mu.Lock()
	defer d.mu.Unlock()
	state.Paused, state.Stopping = d.paused, d.stopping
	for _, c := range d.claims {
		if c.run != nil {
			job := c.run.Job
			state.Jobs = append(state.Jobs, workers.WorkerJob{ID: job.ID, Type: job.TypeName(), StartedAt: job.StartedAt})
		}
	}
	slices.SortFunc(state.Jobs, func(a, b workers.WorkerJob) int { return a.StartedAt.Compare(b.StartedAt) })
	return state
}

func (d *Daemon) allDispatchers() []*dispatcher {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.dispatchers))
}

func (d *Daemon) typeState(a assignment, running int, hold workers.Hold) workers.WorkerType {
	shareProblem, _ := d.shareProblem(a)
	state := workers.WorkerType{
		Name: a.Name, Running: running, Slots: d.slots(a), Hold: hold, Problem: cmp.Or(a.program.Problem(), shareProblem),
		Cores: string(a.Handler.Cores), Title: a.Handler.Name, Description: a.Handler.Description, Metadata: a.Handler.Metadata,
	}
	if err := d.gate.Err(); a.UseCPUThreshold && err != nil {
		state.Problem = "CPU use cannot be measured: " + err.Error()
	}
	if a.Listed {
		state.Settings, _ = json.Marshal(a.JobType)
	}
	return state
}

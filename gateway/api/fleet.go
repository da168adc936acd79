package api

import (
	"net/http"
	"slices"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

// Queues lists the job types.
type Queues struct {
	Queues []admin.QueueInfo `json:"queues"`
}

// Throughput counts the runs of the last hour.
type Throughput struct {
	Minutes []admin.Minute `json:"minutes"`
}

// Fleet is the live worker daemons, and the machines that are paused, live or not.
type Fleet struct {
	Workers []Worker `json:"workers"`
	Paused  []string `json:"paused"`
}

// Worker is a daemon's record, with the state that clients show for it.
type Worker struct {
	workers.Worker
	State workers.State `json:"state"`
	Types []WorkerType  `json:"types"`
}

// WorkerType is one of a daemon's job types, with the state that clients show for it.
type WorkerType struct {
	workers.WorkerType
	State workers.State `json:"state"`
}

// Machine is the answer to a pause or a resume.
type Machine struct {
	Paused bool `json:"paused"`
	// Live is false if no daemon of that name is running. A pause applies when one starts.
	Live bool `json:"live"`
}

func (a *API) getQueues(_ http.ResponseWriter, r *http.Request) (any, error) {
	queues, err := admin.Of(a.store).Queues(r.Context())
	return Queues{queues}, err
}

func (a *API) getThroughput(_ http.ResponseWriter, r *http.Request) (any, error) {
	minutes, err := admin.Of(a.store).Throughput(r.Context())
	return Throughput{minutes}, err
}

func (a *API) getWorkers(_ http.ResponseWriter, r *http.Request) (any, error) {
	stored, err := workers.Of(a.store).Fleet(r.Context())
	fleet := Fleet{Workers: make([]Worker, len(stored.Workers)), Paused: stored.Paused}
	for i, w := range stored.Workers {
		fleet.Workers[i] = Worker{w, w.State(), make([]WorkerType, len(w.Types))}
		for j, t := range w.Types {
			fleet.Workers[i].Types[j] = WorkerType{t, w.TypeState(t)}
		}
	}
	return fleet, err
}

func (a *API) pauseMachine(paused bool) func(http.ResponseWriter, *http.Request) (any, error) {
	return func(_ http.ResponseWriter, r *http.Request) (any, error) {
		name := r.PathValue("name")
		if err := a.control.SetPaused(r.Context(), name, paused); err != nil {
			return nil, err
		}
		fleet, err := workers.Of(a.store).Fleet(r.Context())
		live := slices.ContainsFunc(fleet.Workers, func(w workers.Worker) bool { return tasks.Fold(w.Name) == tasks.Fold(name) })
		return Machine{Paused: paused, Live: live}, err
	}
}

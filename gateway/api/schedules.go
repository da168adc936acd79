package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/jobgate/jobgate/tasks"
)

// Schedules lists the schedules of the running gateways.
type Schedules struct {
	Schedules []Schedule `json:"schedules"`
}

// Schedule is a schedule, how it stands, and its latest job.
type Schedule struct {
	tasks.ScheduleState
	Latest *Firing `json:"latest,omitempty"`
}

// History is one page of a schedule's firings; see tasks.History.
type History struct {
	Firings []Firing `json:"firings"`
	Next    string   `json:"next,omitempty"`
}

// Firing is a job that a schedule made, and why it waits if it is New.
type Firing struct {
	tasks.Firing
	Job Job `json:"job"`
}

func (a *API) getSchedules(_ http.ResponseWriter, r *http.Request) (any, error) {
	states, err := a.store.Schedules(r.Context())
	if err != nil {
		return nil, err
	}
	schedules, err := a.explainSchedules(r.Context(), states...)
	return Schedules{schedules}, err
}

func (a *API) getSchedule(_ http.ResponseWriter, r *http.Request) (any, error) {
	state, err := a.store.Schedule(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	schedules, err := a.explainSchedules(r.Context(), state)
	return schedules[0], err
}

func (a *API) explainSchedules(ctx context.Context, states ...tasks.ScheduleState) ([]Schedule, error) {
	// One that has not fired gets the zero job, which does not wait.
	latest := make([]tasks.Firing, len(states))
	for i, state := range states {
		latest[i] = *cmp.Or(state.Latest, &tasks.Firing{})
	}
	firings, err := a.explainFirings(ctx, latest)
	schedules := make([]Schedule, len(states))
	for i, state := range states {
		if schedules[i].ScheduleState = state; state.Latest != nil {
			schedules[i].Latest = &firings[i]
		}
	}
	return schedules, err
}

func (a *API) explainFirings(ctx context.Context, found []tasks.Firing) ([]Firing, error) {
	jobs := make([]Job, len(found))
	for i, firing := range found {
		jobs[i].Job = firing.Job
	}
	err := a.explainWaits(ctx, jobs)
	firings := make([]Firing, len(found))
	for i, job := range jobs {
		firings[i] = Firing{found[i], job}
	}
	return firings, err
}

func (a *API) getHistory(_ http.ResponseWriter, r *http.Request) (any, error) {
	size, err := readNumber(r.URL.Query(), "limit", defaultPageSize)
	if err != nil {
		return nil, err
	}
	found, err := a.store.ScheduleHistory(r.Context(), r.PathValue("name"), r.URL.Query().Get("cursor"), size)
	if err != nil {
		return nil, err
	}
	firings, err := a.explainFirings(r.Context(), found.Firings)
	return History{firings, found.Next}, err
}

func (a *API) runSchedule(w http.ResponseWriter, r *http.Request) (any, error) {
	// Metadata sent in the body must be refused, not ignored.
	if err := a.readOptions(w, r, &struct{}{}); err != nil {
		return nil, err
	}
	id, err := a.control.RunSchedule(r.Context(), r.PathValue("name"))
	if err == nil {
		send(w, http.StatusCreated, Added{[]string{id}})
	}
	return nil, err
}

func (a *API) pauseSchedule(paused bool) func(http.ResponseWriter, *http.Request) (any, error) {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if err := a.control.SetSchedulePaused(r.Context(), r.PathValue("name"), paused); err != nil {
			return nil, err
		}
		return a.getSchedule(w, r)
	}
}

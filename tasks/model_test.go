package tasks_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// model is the state machine of docs/store-design.md, in memory. Its methods return
// what the store's should.
type model struct {
	jobs map[string]*modelJob
	runs []*modelRun // all that were ever started
	age  int
	// shuffled names the types in whose queue a job has gone last whatever its age.
	shuffled map[string]bool
}

// shown is what a client sees of a job.
type shown struct {
	Status         tasks.Status
	Type, Metadata string
	Attempts       int
	Percent        int
	MustAbort      bool
}

type modelJob struct {
	shown
	id          string
	age         int
	maxAttempts int
	delayed     bool
	run         *modelRun // holds the job, even after a reset
	wasReset    bool      // during that run
	lastStored  *modelRun
}

type modelRun struct {
	claim runs.Claim
	jobID string
	open  bool
}

func (m *model) add(jobType, metadata string, ids ...string) error {
	for i, id := range ids {
		if m.jobs[id] != nil || slices.Contains(ids[:i], id) {
			return tasks.ErrDuplicateID
		}
	}
	for _, id := range ids {
		m.age++
		m.jobs[id] = &modelJob{id: id, age: m.age, shown: shown{Status: tasks.New, Type: jobType, Metadata: metadata}}
	}
	return nil
}

func (m *model) oldestFirst() []*modelJob {
	return slices.SortedFunc(maps.Values(m.jobs), func(a, b *modelJob) int { return a.age - b.age })
}

// candidates returns the jobs of which a claim must get one, or why it gets none.
func (m *model) candidates(claim runs.Claim) (ids []string, noJob runs.NoJobReason) {
	for _, job := range m.oldestFirst() {
		if job.Type == claim.Type && job.Status == tasks.New && job.run == nil && !job.delayed {
			ids = append(ids, job.id)
		}
	}
	slotted := 0
	for _, run := range m.runs {
		if run.open && run.claim.Type == claim.Type {
			slotted++
		}
	}
	switch {
	case len(ids) == 0:
		delete(m.shuffled, claim.Type)
		return nil, runs.QueueEmpty
	case claim.Slots.Fleet > 0 && slotted >= claim.Slots.Fleet:
		return nil, runs.FleetFull
	case m.shuffled[claim.Type]:
		return ids, ""
	}
	return ids[:1], ""
}

func (m *model) start(claim runs.Claim, id string) {
	job, run := m.jobs[id], &modelRun{claim: claim, jobID: id, open: true}
	m.runs = append(m.runs, run)
	job.run, job.Status, job.Attempts, job.maxAttempts = run, tasks.Started, job.Attempts+1, claim.MaxAttempts
	if claim.Queried {
		job.Status = tasks.Queried
	}
}

// renew returns the reasons that are right. The id of a deleted job may name a new
// one, and then the run may be told either way to stop.
func (m *model) renew(run *modelRun, percent int) []runs.StopReason {
	job := m.jobs[run.jobID]
	switch {
	case !run.open:
		return []runs.StopReason{runs.StopAtOnce}
	case job == nil:
		return []runs.StopReason{runs.StopForDelete}
	case job.run != run:
		return []runs.StopReason{runs.StopForDelete, runs.StopAtOnce}
	case job.wasReset:
		return []runs.StopReason{runs.StopForReset}
	}
	if job.Status, job.Percent = tasks.Started, percent; job.MustAbort {
		return []runs.StopReason{runs.StopForAbort}
	}
	return []runs.StopReason{runs.Continue}
}

// release ends a run, and returns its job if the run still decides what becomes of it.
func (m *model) release(run *modelRun) *modelJob {
	run.open = false
	job := m.jobs[run.jobID]
	if job == nil || job.run != run {
		return nil
	}
	wasReset := job.wasReset
	if job.run, job.wasReset = nil, false; wasReset {
		return nil
	}
	return job
}

func (m *model) finish(run *modelRun, result runs.Result) (stored bool) {
	job := m.release(run)
	if job == nil {
		return m.jobs[run.jobID] != nil && m.jobs[run.jobID].lastStored == run
	}
	if job.lastStored = run; result.Metadata != nil && result.Outcome != tasks.RunReturned {
		job.Metadata = *result.Metadata
	}
	switch result.Outcome {
	case tasks.RunCompleted:
		job.Status, job.Percent = tasks.Completed, 100
	case tasks.RunAborted:
		job.Status = tasks.Aborted
	case tasks.RunFailed:
		job.fail(result.NoRetry)
		job.delayed = job.Status == tasks.New && result.RetryDelay > 0
	case tasks.RunReturned:
		job.Attempts--
		job.requeue()
		m.shuffled[job.Type] = m.shuffled[job.Type] || result.ToBack
	case tasks.RunPassedOn:
		job.Type, job.Attempts, job.Percent = cmp.Or(result.NextType, job.Type), 0, 0
		job.requeue()
		m.shuffled[job.Type] = true
	}
	return true
}

func (m *model) lose(run *modelRun) {
	if job := m.release(run); job != nil && job.MustAbort {
		job.Status = tasks.Aborted
	} else if job != nil {
		job.fail(false)
	}
}

func (j *modelJob) fail(final bool) {
	if j.Percent = 0; final || j.Attempts >= j.maxAttempts {
		j.Status = tasks.Failed
	} else {
		j.requeue()
	}
}

func (j *modelJob) requeue() {
	if j.MustAbort {
		j.Status = tasks.Aborted
	} else {
		j.Status, j.Percent = tasks.New, 0
	}
}

func (j *modelJob) abort() (aborted bool) {
	if j.Status.Final() {
		return j.Status == tasks.Aborted
	}
	if j.MustAbort = true; j.Status == tasks.New {
		j.Status = tasks.Aborted
	}
	return true
}

func (j *modelJob) reset(changes tasks.Changes) {
	j.shown = shown{Status: tasks.New, Type: cmp.Or(changes.Type, j.Type), Metadata: cmp.Or(changes.Metadata, j.Metadata)}
	j.delayed, j.wasReset = false, j.run != nil
}

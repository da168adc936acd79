package tasks_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

var modelSeed = flag.Uint64("model-seed", 1, "chooses the steps of the model test; each kind of store takes others")

// After each random step, the store and the model must have given the same answer and hold the same jobs.
func TestStoreFollowsItsModelAtSize(t *testing.T) {
	conform(t, func(f *fixture) {
		w := &walk{
			fixture: f, model: model{jobs: map[string]*modelJob{}, shuffled: map[string]bool{}},
			dice: rand.New(rand.NewPCG(*modelSeed, uint64(crc32.ChecksumIEEE([]byte(f.t.Name()))))),
		}
		defer func() {
			if f.t.Failed() {
				f.t.Logf("-model-seed %d, step %d, after:\n%s", *modelSeed, len(w.steps), strings.Join(w.steps[max(len(w.steps)-40, 0):], "\n"))
			}
		}()
		steps := []func(){w.add, w.add, w.claim, w.claim, w.claim, w.claim, w.renew, w.renew, w.finish, w.finish, w.finish, w.abort, w.reset, w.reset, w.delete, w.replace}
		for step := range testbed.Size(250, 3000) {
			if step%50 == 49 {
				w.reap()
			} else {
				oneOf(w, steps...)()
			}
			w.compare()
		}
	})
}

type walk struct {
	*fixture
	model model
	dice  *rand.Rand
	steps []string
}

// instantLease has run out whenever maintenance looks, which it does only in reap.
const instantLease = time.Millisecond

func oneOf[T any](w *walk, choices ...T) T { return choices[w.dice.IntN(len(choices))] }

func (w *walk) note(format string, values ...any) {
	w.steps = append(w.steps, fmt.Sprintf(format, values...))
}

// There are few ids, so that steps meet the same jobs, and new jobs the runs of deleted ones.
func (w *walk) anyID() string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", 1+w.dice.IntN(6)) }

func (w *walk) anyType() string { return oneOf(w, "Ocr", "Video") }

func (w *walk) newText() string { return fmt.Sprint("text ", len(w.steps)) }

// anyRun is most often an open one.
func (w *walk) anyRun() *modelRun {
	runs := w.model.runs
	if open := slices.DeleteFunc(slices.Clone(runs), func(run *modelRun) bool { return !run.open }); len(open) > 0 && w.dice.IntN(5) > 0 {
		return oneOf(w, open...)
	}
	if len(runs) == 0 {
		return &modelRun{claim: claimOf("Ocr"), jobID: w.anyID()}
	}
	return oneOf(w, runs[max(len(runs)-5, 0):]...)
}

func (w *walk) add() { w.addAs(w.anyType(), []string{w.anyID(), w.anyID()}[:oneOf(w, 1, 1, 2)]...) }

func (w *walk) addAs(jobType string, ids ...string) {
	metadata := w.newText()
	w.note("add %v as %s", ids, jobType)
	var jobs []tasks.NewJob
	for _, id := range ids {
		jobs = append(jobs, tasks.NewJob{ID: id, Type: &jobType, UserToken: new("user"), Metadata: &metadata})
	}
	_, err := w.store.Add(w.ctx, jobs...)
	w.ErrorIs(err, w.model.add(jobType, metadata, ids...))
}

func (w *walk) claim() { w.claimFrom(w.anyType()) }

func (w *walk) claimFrom(jobType string) {
	claim := runs.Claim{
		Token: fmt.Sprint("run", len(w.steps)), Type: jobType, Worker: oneOf(w, "A", "B"), Lease: oneOf(w, time.Hour, instantLease),
		MaxAttempts: oneOf(w, 1, 2, 3), Queried: oneOf(w, true, false), Slots: runs.SlotLimits{Fleet: oneOf(w, 0, 1, 2)},
	}
	w.note("claim %+v", claim)
	candidates, wantNoJob := w.model.candidates(claim)
	if wantNoJob != "" {
		w.Equal(wantNoJob, w.noJob(claim))
		return
	}
	id := w.take(claim).Job.ID
	w.steps[len(w.steps)-1] += " got " + id
	w.Contains(candidates, id)
	if w.model.start(claim, id); oneOf(w, true, false, false) {
		w.Equal(id, w.take(claim).Job.ID, "the same claim again")
	}
}

func (w *walk) renew() {
	run, percent := w.anyRun(), w.dice.IntN(100)
	w.note("renew %s at %d%%", run.claim.Token, percent)
	w.Contains(w.model.renew(run, percent), w.fixture.renew(&runs.Run{Token: run.claim.Token}, runs.Progress{Percent: &percent}))
}

func (w *walk) finish() {
	run, result := w.anyRun(), oneOf(w, completed, failed, failed, failedNow,
		runs.Result{Outcome: tasks.RunFailed, RetryDelay: time.Hour}, runs.Result{Outcome: tasks.RunAborted},
		runs.Result{Outcome: tasks.RunReturned, ToBack: oneOf(w, true, false, false)},
		runs.Result{Outcome: tasks.RunPassedOn, NextType: oneOf(w, "", w.anyType())})
	result.Metadata = oneOf(w, nil, new(w.newText()))
	w.note("finish %s with %+v", run.claim.Token, result)
	w.Equal(w.model.finish(run, result), w.fixture.finish(&runs.Run{Token: run.claim.Token, Job: tasks.Job{ID: run.jobID}}, result))
}

// found checks the error of a call on a job, and returns the model's job if there is one.
func (w *walk) found(id string, err error) *modelJob {
	job := w.model.jobs[id]
	if job == nil {
		w.ErrorIs(err, tasks.ErrNotFound)
	} else {
		w.NoError(err)
	}
	return job
}

func (w *walk) abort() {
	id := w.anyID()
	w.note("abort %s", id)
	aborted, err := w.store.Abort(w.ctx, id, nil)
	if job := w.found(id, err); job != nil {
		w.Equal(job.abort(), aborted)
	}
}

func (w *walk) reset() {
	id, changes := w.anyID(), tasks.Changes{Type: oneOf(w, "", w.anyType()), Metadata: oneOf(w, "", w.newText())}
	w.note("reset %s with %+v", id, changes)
	jobType, err := w.store.Reset(w.ctx, id, changes)
	if job := w.found(id, err); job != nil {
		job.reset(changes)
		w.Equal(job.Type, *jobType)
	}
}

// replace gives a run's id to another job and tries to start it, which single steps seldom do.
func (w *walk) replace() {
	run := w.anyRun()
	w.deleteID(run.jobID)
	w.addAs(run.claim.Type, run.jobID)
	w.claimFrom(run.claim.Type)
}

func (w *walk) delete() { w.deleteID(w.anyID()) }

func (w *walk) deleteID(id string) {
	w.note("delete %s", id)
	w.found(id, w.store.Delete(w.ctx, id))
	delete(w.model.jobs, id)
}

func (w *walk) reap() {
	w.note("reap")
	for _, run := range w.model.runs {
		if run.open && run.claim.Lease == instantLease {
			w.model.lose(run)
		}
	}
	w.until("the runs whose leases ran out are over", func() bool {
		w.tickOnTime()
		// No call tells whether the run of a deleted job is over without renewing it.
		open := w.store.Redis().HKeys(w.ctx, "jobgate:runs").Val()
		return !slices.ContainsFunc(w.model.runs, func(run *modelRun) bool { return !run.open && slices.Contains(open, run.claim.Token) })
	})
}

// tickOnTime does a tick of maintenance that does not take the gap since the last one for an outage.
func (f *fixture) tickOnTime() {
	f.NoError(f.store.Redis().HSet(f.ctx, "jobgate:state", "tick_next", 0, "tick_late", time.Now().Add(time.Hour).UnixMilli()).Err())
	f.tick()
}

func (w *walk) compare() {
	want, got := map[string]shown{}, map[string]shown{}
	var order []string
	for _, job := range w.model.oldestFirst() {
		want[job.id], order = job.shown, append(order, job.id)
	}
	status := oneOf(w, tasks.Statuses...)
	// First, because a read of a job would mend its entries in the index.
	page, err := w.store.Search(w.ctx, tasks.Filter{Statuses: []tasks.Status{status}}, "", tasks.MaxPageSize)
	w.NoError(err)
	w.Len(page.Jobs, len(slices.DeleteFunc(slices.Clone(order), func(id string) bool { return want[id].Status != status })), status)

	listed := w.listed("user")
	w.Equal(strings.Join(order, " "), strings.Join(listed, " "))
	jobs, err := w.store.Previews(w.ctx, listed)
	w.NoError(err)
	for _, job := range jobs {
		got[job.ID] = shown{job.Status, *job.Type, *job.Metadata, job.Attempts, job.Percent, job.MustAbort}
	}
	w.Equal(want, got)
}

package workerd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// whenAsked plays steps once the job has been asked to stop, and prints the request.
func whenAsked(steps ...string) []string {
	return append([]string{"ignore-term", "hear", "mark ready", "hear"}, steps...)
}

func TestReportedCompletionBeatsEverythingAfterIt(t *testing.T) {
	f := newFixture(t)
	f.start(patient)
	crashed := f.add(`report {"outcome":"completed","metadata":"first"}`, `report {"outcome":"failed","metadata":"second"}`, "exit 9")
	f.Equal("first", *f.ends(crashed, tasks.Completed).Metadata)

	aborted := f.add(whenAsked(`report {"outcome":"completed"}`)...)
	f.untilMarked("ready", 1)
	f.abort(aborted)
	f.ends(aborted, tasks.Completed)
}

func TestReportedOutcomeBeatsTheExitCode(t *testing.T) {
	f := newFixture(t)
	f.start(attempts(2))
	retried := f.ends(f.add(`report {"outcome":"failed","error_id":12,"error":"no such page","metadata":"out resumed"}`), tasks.Completed)
	f.Equal([]any{2, int32(12), "no such page"}, []any{retried.Attempts, retried.ErrorID, *retried.Error})
	f.Equal("resumed\n", f.messages(retried.ID), "the retry reads the metadata that the failed run left")

	forGood := f.ends(f.add(`report {"outcome":"failed","retry":false}`), tasks.Failed)
	f.Equal(1, forGood.Attempts)
	f.Equal(1, f.ends(f.add(`report {"outcome":"aborted"}`, "exit 1"), tasks.Aborted).Attempts)
}

func TestJobPassesItselfOnToAnotherType(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add(`report {"outcome":"reset","type":"Index","metadata":"stage 2"}`)
	f.until("it has the new type", func() bool { return f.get(id).TypeName() == "Index" })
	next := f.get(id)
	f.Equal([]any{tasks.New, "stage 2", 0}, []any{next.Status, *next.Metadata, next.Attempts})
}

func TestOutcomeReportedBeforeAShutdownStands(t *testing.T) {
	f := newFixture(t)
	d := f.start()
	id := f.add(`report {"outcome":"failed","error":"mine","percent":5}`, "hang")
	f.until("the report is read", func() bool { return f.get(id).Percent == 5 })
	d.stop()
	f.Equal("mine", *f.ends(id, tasks.Failed).Error)
}

func TestShutdownReturnsJobsWhateverTheyThenSay(t *testing.T) {
	f := newFixture(t)
	d := f.start(slots(3), patient)
	ids := []string{
		f.add(whenAsked(`report {"outcome":"failed","metadata":"half"}`)...),
		f.add(whenAsked("exit 0")...),
		f.add(whenAsked("exit 3")...),
	}
	f.untilMarked("ready", 3)
	behind := f.add()
	d.stop()
	for _, id := range ids {
		returned := f.get(id)
		f.Equal([]any{tasks.New, 0}, []any{returned.Status, returned.Attempts})
		f.NotEqual("half", *returned.Metadata)
		f.Contains(f.messages(id), `{"stop":"shutdown"}`)
	}
	waiting, err := workers.Of(f.store).WhyWaiting(f.ctx, workers.Fleet{}, behind)
	f.NoError(err)
	f.Equal(4, waiting[0].Place, "returned jobs go to the head")
}

func TestDrainLetsJobsFinish(t *testing.T) {
	f := newFixture(t)
	d := f.start(func(p plan) { p.Workerd.Drain = time.Hour })
	running, waiting := f.add("mark ready", "await release"), f.add()
	f.untilMarked("ready", 1)
	go d.stop()
	f.until("it is stopping", func() bool { return d.State().Stopping })
	f.touch("release")
	d.stop()
	f.Equal(tasks.Completed, f.get(running).Status)
	f.Equal(tasks.New, f.get(waiting).Status)
}

func TestAbortedJobMayStopByItself(t *testing.T) {
	f := newFixture(t)
	// With this lease, only a notice can bring the abort in time.
	f.start(patient, attempts(3), func(p plan) { p.Workerd.Lease = time.Hour })
	id := f.add(whenAsked(`report {"outcome":"failed","metadata":"so far"}`, "exit 0")...)
	f.untilMarked("ready", 1)
	f.abort(id)
	aborted := f.ends(id, tasks.Aborted)
	f.Equal([]any{1, "so far"}, []any{aborted.Attempts, *aborted.Metadata})
	f.Contains(f.messages(id), `{"stop":"abort"}`)
}

func TestAbortSendsSIGTERM(t *testing.T) {
	needsSignals(t)
	f := newFixture(t)
	f.start(func(p plan) { p.Workerd.CancelGrace = time.Hour })
	id := f.add("mark ready", "hang")
	f.untilMarked("ready", 1)
	f.abort(id)
	f.ends(id, tasks.Aborted)
}

func TestStubbornTreeIsKilledBeforeItsOutcomeIsStored(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add("ignore-term", "fork", "mark ready", "spin")
	f.untilMarked("ready", 1)
	f.abort(id)
	f.ends(id, tasks.Aborted)
	f.Len(f.marked("helper"), 1)
	for _, pid := range f.marked("*") {
		f.False(alive(pid))
	}
}

func TestLeftoversOfAFinishedJobAreKilled(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.ends(f.add("fork"), tasks.Completed)
	f.False(alive(f.marked("helper")[0]))
}

func TestCancelThroughAsynqAbortsForGood(t *testing.T) {
	f := newFixture(t)
	f.start(attempts(3))
	id := f.add("mark ready", "hang")
	pid := f.untilMarked("ready", 1)[0]
	f.until("it is aborted", func() bool {
		f.NoError(asynq.NewInspectorFromRedisClient(f.store.Redis()).CancelProcessing(id))
		return f.get(id).MustAbort
	})
	f.Equal(1, f.ends(id, tasks.Aborted).Attempts)
	f.False(alive(pid))
}

func TestDeleteStopsTheRun(t *testing.T) {
	f := newFixture(t)
	f.start(patient, func(p plan) { p.Workerd.Lease = time.Hour })
	id := f.add(whenAsked("mark asked", `report {"outcome":"completed"}`)...)
	f.untilMarked("ready", 1)
	f.NoError(f.store.Delete(f.ctx, id))
	f.untilMarked("asked", 1)
	f.ends(f.add(), tasks.Completed)
	_, err := f.store.Get(f.ctx, id)
	f.ErrorIs(err, tasks.ErrNotFound)
}

func TestResetStopsTheRunBeforeTheNextStarts(t *testing.T) {
	f := newFixture(t)
	f.start(patient, slots(2))
	id := f.add(whenAsked("mark asked", "await release", `report {"outcome":"completed","metadata":"stale"}`)...)
	f.untilMarked("ready", 1)
	_, err := f.store.Reset(f.ctx, id, tasks.Changes{Metadata: "mark again"})
	f.NoError(err)
	f.untilMarked("asked", 1)
	f.always("it waits for its old run", 300*time.Millisecond, func() bool { return f.get(id).Status == tasks.New })
	f.touch("release")
	f.Equal("mark again", *f.ends(id, tasks.Completed).Metadata)
	f.Len(f.marked("again"), 1)
}

func TestExitCodeFailsTheRunWithTheEndOfStderr(t *testing.T) {
	f := newFixture(t)
	f.start()
	id := f.add(`report {"metadata":"half"}`, `write {"perc`, "err "+strings.Repeat("x", 20_000), `err "\x1b[31mout of\x00 toner\x1b[0m\r\n"`, "exit 3")
	failed := f.ends(id, tasks.Failed)
	f.EqualValues(3, failed.ErrorID)
	f.True(strings.HasSuffix(*failed.Error, "x\nout of toner"), *failed.Error)
	f.Less(len(*failed.Error), 4096)
	f.NotEqual("half", *failed.Metadata, "a crashed run's metadata is dropped")

	explained := f.ends(f.add(`report {"error_id":40,"error":"mine"}`, "exit 1"), tasks.Failed)
	f.Equal([]any{int32(40), "mine"}, []any{explained.ErrorID, *explained.Error})
	f.Contains(*f.ends(f.add("exit 5"), tasks.Failed).Error, "exited with code 5")
}

func TestCauseOnStdoutStartsTheMessage(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.Regexp(`^ERROR: no toner\n`, *f.ends(f.add("err starting", "out page 1", "out ERROR: no toner", "exit 1"), tasks.Failed).Error)
	f.Equal("The job's process exited with code 2. It wrote: page 1", *f.ends(f.add("out page 1", "exit 2"), tasks.Failed).Error)
}

func TestSignalFailsTheRun(t *testing.T) {
	needsSignals(t)
	f := newFixture(t)
	f.start(attempts(2))
	failed := f.ends(f.add("die"), tasks.Failed)
	f.Equal([]any{tasks.FailureSignal, 2}, []any{failed.ErrorID, failed.Attempts})
	f.Contains(*failed.Error, "SIGKILL")
}

func TestAJobThatIsAbortedBeforeItPassesItselfOnKeepsItsMetadata(t *testing.T) {
	f := newFixture(t)
	f.start(patient)
	id := f.add("ignore-term", "hear", "mark ready", "hear", `report {"metadata":"for the next stage","outcome":"reset","type":"Index"}`)
	before := f.get(id)
	f.untilMarked("ready", 1)
	f.abort(id)
	after := f.ends(id, tasks.Aborted)
	f.Equal([]*string{before.Type, before.Metadata}, []*string{after.Type, after.Metadata})
}

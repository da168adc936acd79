package cutover_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/wsdl"
)

func (f *fixture) reset(id, jobType string) error {
	return errorOf(f.front.Reset(f.ctx, id, tasks.Changes{Type: jobType}))
}

func TestAResetTakesAJobToTheSideOfItsType(t *testing.T) {
	f := start(t)
	id := f.completedThere(oldType)
	added := f.there.Row(id).AddedAt.UTC()
	jobType, err := f.front.Reset(f.ctx, id, tasks.Changes{Type: movedType})
	f.NoError(err)
	f.Equal(movedType, *jobType)
	f.expect(id, tasks.New, tasks.NotFound)
	moved := f.get(f.front, id)
	f.Equal([]any{added, token, "input", false}, []any{moved.AddedAt, *moved.UserToken, *moved.Metadata, moved.MustAbort})

	f.NoError(errorOf(f.front.Reset(f.ctx, id, tasks.Changes{Type: oldType, Metadata: "again"})))
	f.expect(id, tasks.NotFound, tasks.New)
	f.Equal("again", *f.get(f.front, id).Metadata)

	left := f.addThere(movedType)
	f.NoError(f.reset(left, ""))
	f.expect(left, tasks.New, tasks.NotFound)
}

func TestAResetOfAnImportedJobWhoseTypeHasGoneBackUsesTheOldCopy(t *testing.T) {
	f := start(t)
	id := f.imported(oldType)
	f.NoError(errorOf(f.here.Reset(f.ctx, id, tasks.Changes{Metadata: "newer"})))
	f.NoError(f.reset(id, ""))
	f.expect(id, tasks.NotFound, tasks.New)
	f.Equal("newer", *f.get(f.front, id).Metadata)
}

func TestARunningJobComesOverOnlyOnceItHasStopped(t *testing.T) {
	f := start(t)
	id, reset := f.addThere(oldType), make(chan error)
	awaitAbort := func() {
		testbed.Until(t, "the old server has the abort", func() bool { return f.there.Row(id).MustAbort })
		f.Equal(tasks.NotFound, f.get(f.here, id).Status)
	}
	f.Equal(id, f.there.Take(oldType))
	go func() { reset <- f.reset(id, movedType) }()
	awaitAbort()
	f.there.SetStarted(id) // which forgets the abort
	awaitAbort()

	f.there.SetAborted(id, "page 3")
	f.NoError(<-reset)
	f.expect(id, tasks.New, tasks.NotFound)
	f.Equal("page 3", *f.get(f.here, id).Metadata)
}

func TestARunningJobGoesBackOnlyOnceItHasStopped(t *testing.T) {
	f := start(t)
	id, runToken, reset := f.addHere(movedType), runs.NewRunToken(), make(chan error)
	_, _, err := runs.Of(f.here).Claim(f.ctx, runs.Claim{Token: runToken, Type: movedType, Worker: "W1", Lease: time.Hour, MaxAttempts: 1})
	f.NoError(err)
	go func() { reset <- f.reset(id, oldType) }()
	testbed.Until(t, "the store has the abort", func() bool { return f.get(f.here, id).MustAbort })
	f.expect(id, tasks.Started, tasks.NotFound)

	f.NoError(errorOf(runs.Of(f.here).Finish(f.ctx, runToken, id, runs.Result{Outcome: tasks.RunAborted, Metadata: new("page 3")})))
	f.NoError(<-reset)
	f.expect(id, tasks.NotFound, tasks.New)
	f.Equal("page 3", *f.there.Row(id).Metadata)
}

func TestARunningJobThatKeepsItsTypeIsResetWhereItRuns(t *testing.T) {
	f := start(t)
	id := f.addThere(movedType)
	f.startThere(movedType)
	f.NoError(f.reset(id, "MOVED"))
	f.expect(id, tasks.NotFound, tasks.New)
}

func TestAJobThatDoesNotStopStaysWhereItIs(t *testing.T) {
	f := start(t)
	id := f.addThere(oldType)
	f.startThere(oldType)
	f.front = f.newFront(f.web.URL, time.Second)
	f.Error(f.reset(id, movedType))
	f.expect(id, tasks.NotFound, tasks.Started)
}

func TestAResetThatFailsHalfWayLeavesOneOwnerAndCanBeRepeated(t *testing.T) {
	f := start(t)
	id := f.addHere(movedType)
	f.meddle(call.tooBusy)
	f.failed(f.reset(id, oldType), false, "HTTP 503")
	f.meddle(call.pass)
	f.ErrorContains(errorOf(f.front.Reset(f.ctx, id, tasks.Changes{Type: oldType, Metadata: strings.Repeat("m", 5<<20)})), "limits.metadata")
	f.expect(id, tasks.New, tasks.NotFound)

	f.meddleIn("AddJob", func(c call) { c.carryOut(); c.hangUp() })
	f.failed(f.reset(id, oldType), true, "reset it again")
	f.expect(id, tasks.Aborted, tasks.New)
	f.NoError(f.reset(id, oldType))
	f.expect(id, tasks.NotFound, tasks.New)

	f.meddleIn("DeleteJob", call.tooBusy)
	f.NoError(f.reset(id, movedType))
	f.expect(id, tasks.New, tasks.New)
	f.Empty(f.there.Take(oldType), "the copy is aborted")
}

func TestAFailedCopyThatTheOldServerMayRetryIsAFault(t *testing.T) {
	f := start(t)
	id := f.addThere(oldType)
	f.startThere(oldType)
	f.there.SetFailed(id, 1, "no disk")
	refusal, err := wsdl.JobService(wsdl.JobProcessor).Operation("AbortJob").AppendReply(nil, wsdl.Record("AbortJobResult", wsdl.Bool("IsAborted", false)))
	f.NoError(err)
	f.meddle(func(c call) {
		switch c.operation {
		case "AbortJob":
			c.answer(200, string(refusal))
		case "DeleteJob":
			c.tooBusy()
		default:
			c.pass()
		}
	})
	f.failed(f.reset(id, movedType), true, "may run again")
	f.expect(id, tasks.New, tasks.Failed)
}

func TestResetsInOppositeDirectionsDoNotLoseTheJob(t *testing.T) {
	f := start(t)
	id, back := f.addThere(oldType), make(chan error, 1)
	impatient := f.newFront(f.web.URL, brief)
	// Now the job is on both sides, and each reset would delete it from one.
	f.meddleIn("DeleteJob", func(c call) {
		back <- errorOf(impatient.Reset(f.ctx, id, tasks.Changes{Type: oldType}))
		c.pass()
	})
	f.NoError(f.reset(id, movedType))
	f.failed(<-back, false, "another call on this job")
	f.expect(id, tasks.New, tasks.NotFound)
}

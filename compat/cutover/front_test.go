package cutover_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/legacy"
	"github.com/jobgate/jobgate/wsdl"
)

func TestAJobOfTheOldServerReadsAsItDoesThere(t *testing.T) {
	f := start(t)
	ids, err := f.front.Add(f.ctx, job("OLD "))
	f.NoError(err)
	id := ids[0]
	f.expect(id, tasks.NotFound, tasks.New)
	same := func() {
		t.Helper()
		want := f.there.Row(id)
		// Its clock's digits pass as they are, since it names no zone.
		for _, at := range []*time.Time{&want.AddedAt, &want.StartedAt, &want.FailedAt, &want.CompletedAt} {
			if !at.IsZero() {
				*at = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), wsdl.NoZone)
			}
		}
		f.Equal(want, f.get(f.front, "{"+strings.ToUpper(id)+"}"))
	}
	same()
	f.startThere("OLD ")
	f.there.SetFailed(id, -7, "no disk")
	same()
	f.NoError(errorOf(f.front.Reset(f.ctx, id, tasks.Changes{})))
	f.startThere("OLD ")
	aborted, err := f.front.Abort(f.ctx, id, new("enough"))
	f.NoError(err)
	f.True(aborted)
	same()
	f.there.SetCompleted(id, "output")
	same()
}

func TestAnImportedJobThatAnOperatorDeletesStaysDeleted(t *testing.T) {
	f := start(t)
	id, other := f.imported(movedType), f.addThere(oldType)
	f.NoError(f.here.Delete(f.ctx, id))
	f.Equal(tasks.NotFound, f.get(f.front, id).Status)
	f.ErrorIs(f.reset(id, ""), tasks.ErrNotFound)
	ids, err := f.front.ClientJobs(f.ctx, token)
	f.NoError(err)
	f.Equal([]string{other}, ids)
	f.ErrorIs(f.restore(f.saved(id)), legacy.ErrRowDeleted)
}

func TestTheStoreAnswersForAJobOnBothSidesAndADeleteReachesBoth(t *testing.T) {
	f := start(t)
	own, both, old := f.addHere(movedType), f.imported(movedType), f.addThere(oldType)
	// SQL Server spells ids in capitals.
	f.meddleIn("GetClientJobs", func(c call) { c.answer(200, strings.ReplaceAll(c.carryOut(), both, strings.ToUpper(both))) })
	ids, err := f.front.ClientJobs(f.ctx, token)
	f.NoError(err)
	f.Equal([]string{both, old, own}, ids)

	f.NoError(errorOf(f.front.Reset(f.ctx, both, tasks.Changes{})))
	f.expect(both, tasks.New, tasks.Completed)
	f.Equal(tasks.New, f.get(f.front, both).Status)

	f.meddleIn("DeleteJob", call.tooBusy)
	f.failed(f.front.Delete(f.ctx, both), false, "HTTP 503")
	f.expect(both, tasks.New, tasks.Completed)
	f.meddle(call.pass)
	for _, id := range ids {
		f.NoError(f.front.Delete(f.ctx, id))
		f.expect(id, tasks.NotFound, tasks.NotFound)
		f.ErrorIs(f.front.Delete(f.ctx, id), tasks.ErrNotFound)
	}
}

func TestAJobThatChangesSidesDuringACallIsNotMissed(t *testing.T) {
	f := start(t)
	comeOver := func(id string) {
		if assert.NoError(t, errorOf(f.here.Add(f.ctx, withID(id, movedType)))) {
			assert.True(t, f.there.Delete(id))
		}
	}
	goBack := func(id string) {
		assert.NotEmpty(t, f.there.Add(withID(id, movedType)))
		assert.NoError(t, f.here.Delete(f.ctx, id))
	}
	comingOver := func() string {
		id := f.addThere(movedType)
		f.meddle(func(c call) { comeOver(id); c.pass() })
		return id
	}
	id := comingOver()
	ids, err := f.front.ClientJobs(f.ctx, token)
	f.NoError(err)
	f.Equal([]string{id}, ids)

	f.meddle(func(c call) { reply := c.carryOut(); goBack(id); c.answer(200, reply) })
	ids, err = f.front.ClientJobs(f.ctx, token)
	f.NoError(err)
	f.Equal([]string{id}, ids)

	f.Equal(tasks.New, f.get(f.front, comingOver()).Status)
	id = comingOver()
	f.NoError(errorOf(f.front.Abort(f.ctx, id, nil)))
	f.expect(id, tasks.Aborted, tasks.NotFound)
}

func TestABatchForBothSidesKeepsItsOrder(t *testing.T) {
	f := start(t)
	chosen := uuid.NewString()
	ids, err := f.front.Add(f.ctx, job(oldType), job(movedType), withID(strings.ToUpper(chosen), oldType), job(""))
	f.NoError(err)
	f.Equal([]string{ids[0], chosen}, f.there.ClientJobs(token))
	f.Equal([]string{ids[1], ids[3]}, f.listHere())
	f.Equal(chosen, ids[2])
}

func TestAnIDInUseOnEitherSideIsRefusedAndHarmsNobody(t *testing.T) {
	f := start(t)
	own, old := f.addHere(movedType), f.addThere(oldType)
	for _, batch := range [][]tasks.NewJob{
		{withID(own, oldType)},
		{withID(old, movedType)},
		{job(movedType), withID(old, oldType)},
		{job(oldType), withID(own, movedType)},
	} {
		f.ErrorIs(errorOf(f.front.Add(f.ctx, batch...)), tasks.ErrDuplicateID)
	}
	f.Equal([]string{own}, f.listHere())
	f.Equal([]string{old}, f.there.ClientJobs(token))
}

func TestARepeatedAddWaitsForTheFirstEvenOnAnotherGateway(t *testing.T) {
	f := start(t)
	id, second := uuid.NewString(), make(chan error)
	impatient := f.newFront(f.web.URL, brief)
	f.meddleIn("AddJob", func(c call) {
		second <- errorOf(impatient.Add(f.ctx, withID(id, movedType)))
		c.pass()
	})
	first := make(chan error)
	go func() { first <- errorOf(f.front.Add(f.ctx, withID(id, oldType))) }()
	f.failed(<-second, false, "another call on this job")
	f.NoError(<-first)
	f.expect(id, tasks.NotFound, tasks.New)
}

func TestABatchForBothSidesThatFailsIsTakenBack(t *testing.T) {
	f := start(t)
	add := func() error { return errorOf(f.front.Add(f.ctx, job(movedType), job(oldType), job(oldType))) }
	nothingIsLeft := func() {
		t.Helper()
		f.Empty(f.listHere())
		f.Empty(f.there.ClientJobs(token))
	}
	f.meddleIn("AddJobs", call.tooBusy)
	f.failed(add(), false, "HTTP 503")
	nothingIsLeft()

	f.meddleIn("AddJobs", func(c call) { c.carryOut(); c.refuse(wsdl.Fault{Code: wsdl.ServerFault, Reason: "the table is full"}) })
	f.Equal(&wsdl.Fault{Code: wsdl.ServerFault, Reason: "the table is full"}, add())
	nothingIsLeft()

	f.meddleIn("AddJobs", func(c call) { c.carryOut(); c.hangUp() })
	f.failed(add(), true, "some of its jobs may remain")
	nothingIsLeft()

	f.meddle(call.pass)
	var types []tasks.NewJob
	for range tasks.DefaultLimits.Types {
		types = append(types, tasks.NewJob{Type: new(uuid.NewString())})
	}
	f.NoError(errorOf(f.here.Add(f.ctx, types...)))
	f.ErrorContains(add(), "limits.types")
	nothingIsLeft()

	f.meddleIn("DeleteJob", call.tooBusy)
	f.failed(add(), true, "some of its jobs may remain")
	f.Len(f.there.ClientJobs(token), 2)
}

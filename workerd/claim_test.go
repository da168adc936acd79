package workerd_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd"
)

// meddling lets a test decide what becomes of a daemon's first FinishAndClaim and its repeats.
type meddling struct {
	workerd.Store
	first func(send func() (runs.FinishAndClaimReply, error)) (runs.FinishAndClaimReply, error)
	// finishesOnly plays a gateway that does not know FinishAndClaim, after the first.
	finishesOnly bool
	once         sync.Once
}

func (m *meddling) FinishAndClaim(ctx context.Context, token, id string, r runs.Result, c runs.Claim) (reply runs.FinishAndClaimReply, err error) {
	send := func() (runs.FinishAndClaimReply, error) { return m.Store.FinishAndClaim(ctx, token, id, r, c) }
	isFirst := false
	m.once.Do(func() { isFirst = true })
	switch {
	case isFirst:
		return m.first(send)
	case m.finishesOnly:
		reply.Stored, err = m.Finish(ctx, token, id, r)
		return reply, err
	}
	return send()
}

// runTwoThrough runs two jobs in one slot, under a lease that does not run out.
func (f *fixture) runTwoThrough(m *meddling) {
	f.between = func(store workerd.Store) workerd.Store { m.Store = store; return m }
	first, second := f.add("mark ready", "await release"), f.add("mark second")
	d := f.start(func(p plan) { p.Workerd.Lease = time.Hour })
	f.untilMarked("ready", 1)
	f.until("it waits for the slot", func() bool { return d.State().Types[0].Hold == workers.HoldSlots })
	f.touch("release")
	f.ends(first, tasks.Completed)
	f.Equal(1, f.ends(second, tasks.Completed).Attempts)
	f.Len(f.marked("second"), 1)
}

func TestJobOfALostFinishAndClaimIsGivenBackIfTheRepeatDoesNotBringIt(t *testing.T) {
	f := newFixture(t)
	var lost runs.FinishAndClaimReply
	f.runTwoThrough(&meddling{finishesOnly: true, first: func(send func() (runs.FinishAndClaimReply, error)) (runs.FinishAndClaimReply, error) {
		lost, _ = send()
		return runs.FinishAndClaimReply{}, tasks.ErrUnavailable
	}})
	f.NotNil(lost.Next)
}

func TestJobThatIsResetBetweenTwoCopiesOfAFinishAndClaimRunsAgain(t *testing.T) {
	f := newFixture(t)
	var repeat runs.FinishAndClaimReply
	f.runTwoThrough(&meddling{first: func(send func() (runs.FinishAndClaimReply, error)) (_ runs.FinishAndClaimReply, err error) {
		if lost, _ := send(); lost.Next != nil {
			_, _ = f.store.Reset(f.ctx, lost.Next.Job.ID, tasks.Changes{})
		}
		repeat, err = send()
		return repeat, err
	}})
	f.True(repeat.TokenSpent)
}

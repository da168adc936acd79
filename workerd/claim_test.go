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

// meddling lets a test decide what becomes of a daemon's first relay and its repeats.
type meddling struct {
	workerd.Store
	first func(relay func() (runs.FinishAndClaimReply, error)) (runs.FinishAndClaimReply, error)
	// finishesOnly plays a gateway that does not know of relays, after the first.
	finishesOnly bool
	once         sync.Once
}

func (m *meddling) FinishAndClaim(ctx context.Context, token, id string, r runs.Result, c runs.Claim) (relayed runs.FinishAndClaimReply, err error) {
	relay := func() (runs.FinishAndClaimReply, error) { return m.Store.FinishAndClaim(ctx, token, id, r, c) }
	isFirst := false
	m.once.Do(func() { isFirst = true })
	switch {
	case isFirst:
		return m.first(relay)
	case m.finishesOnly:
		relayed.Stored, err = m.Finish(ctx, token, id, r)
		return relayed, err
	}
	return relay()
}

// relaysThrough runs two jobs in one slot, under a lease that does not run out.
func (f *fixture) relaysThrough(m *meddling) {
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

func TestJobOfALostRelayIsGivenBackIfTheRepeatDoesNotBringIt(t *testing.T) {
	f := newFixture(t)
	var lost runs.FinishAndClaimReply
	f.relaysThrough(&meddling{finishesOnly: true, first: func(relay func() (runs.FinishAndClaimReply, error)) (runs.FinishAndClaimReply, error) {
		lost, _ = relay()
		return runs.FinishAndClaimReply{}, tasks.ErrUnavailable
	}})
	f.NotNil(lost.Next)
}

func TestJobThatIsResetBetweenTwoCopiesOfARelayRunsAgain(t *testing.T) {
	f := newFixture(t)
	var repeat runs.FinishAndClaimReply
	f.relaysThrough(&meddling{first: func(relay func() (runs.FinishAndClaimReply, error)) (_ runs.FinishAndClaimReply, err error) {
		if lost, _ := relay(); lost.Next != nil {
			_, _ = f.store.Reset(f.ctx, lost.Next.Job.ID, tasks.Changes{})
		}
		repeat, err = relay()
		return repeat, err
	}})
	f.True(repeat.TokenSpent)
}

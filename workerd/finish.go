package workerd

import (
	"context"
	"errors"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

// finish stores the run's outcome, and sets its successor if it got one.
func (r *run) finish(result tasks.Result) (stored bool, err error) {
	d := r.daemon
	a, relayable := r.lane.relayable()
	if !relayable {
		return r.finishAlone(result)
	}
	next := d.newRun(r.lane)
	next.assignment = a
	var relayed tasks.Relayed
	failures, err := r.untilStored(func(ctx context.Context) (err error) {
		relayed, err = d.store.Relay(ctx, r.token, r.Job.ID, result, d.claim(next.token, a))
		return err
	})
	switch {
	case relayed.Next != nil:
		next.take(relayed.Next)
		d.newState.raise()
		// A pause or a stop may have come during an outage.
		if _, relayable = r.lane.relayable(); relayable || failures == 0 {
			r.successor = next
			return relayed.Stored, err
		}
		_, _ = next.finishAlone(tasks.Result{Outcome: tasks.RunReturned})
	case relayed.TokenSpent, failures > 0 && !errors.Is(err, tasks.ErrUnavailable):
		_, _ = r.untilStored(next.giveBack)
	}
	d.dropRun(next)
	return relayed.Stored, err
}

// giveBack returns the job that a claim without an answer may have taken.
func (r *run) giveBack(ctx context.Context) error {
	_, err := r.daemon.store.Finish(ctx, r.token, "", tasks.Result{Outcome: tasks.RunReturned})
	return err
}

func (r *run) finishAlone(result tasks.Result) (stored bool, err error) {
	_, err = r.untilStored(func(ctx context.Context) (err error) {
		stored, err = r.daemon.store.Finish(ctx, r.token, r.Job.ID, result)
		return err
	})
	return stored, err
}

// untilStored sends an outcome until the store has taken or refused it. A daemon
// that is stopping gives up after one lease.
func (r *run) untilStored(send func(context.Context) error) (failures int, err error) {
	d, stopRenewing := r.daemon, func() {}
	shutdown := d.shutdown
	var giveUp <-chan time.Time
	failures = d.retry(context.Background(), func(ctx context.Context) bool {
		err = send(ctx)
		return !errors.Is(err, tasks.ErrUnavailable)
	}, func(failed int) bool {
		// The first try ends well within the lease.
		if failed == 1 {
			r.log().Warn("cannot store the run's outcome yet, and will keep trying", "error", err)
			_, stopRenewing = r.keepLease(&account{}, "")
		}
		select {
		case <-time.After(backOff(50*time.Millisecond, d.renewRetry(), failed)):
		case <-shutdown:
			shutdown, giveUp = nil, time.After(d.config.Workerd.Lease)
		case <-giveUp:
			return false
		}
		return true
	})
	stopRenewing()
	return failures, err
}

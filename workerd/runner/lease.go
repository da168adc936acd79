package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

const (
	// progressEvery and messagesEvery pace the writes of a job that reports or prints without a break.
	progressEvery = 100 * time.Millisecond
	messagesEvery = 500 * time.Millisecond
)

// keepLease renews the run's lease until stop is called, with the progress in a
// state, and passes on each new reason to stop that the store gives.
func (r *Run) keepLease(state *runState, earlierMessages string) (reasons <-chan runs.StopReason, stop func()) {
	// It can hold every reason, so nobody has to listen.
	l := &lease{run: r, state: state, earlier: earlierMessages, reasons: make(chan runs.StopReason, 4)}
	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() { l.keep(ctx) })
	return l.reasons, func() { cancel(); renewing.Wait() }
}

type lease struct {
	run   *Run
	state *runState
	// earlier is the output of the run's earlier process.
	earlier string
	reasons chan runs.StopReason

	due        time.Time
	newOutput  bool
	lastReason runs.StopReason
}

// keep renews until ctx ends. While the store is away, the process runs on.
func (l *lease) keep(ctx context.Context) {
	l.due = l.run.RenewedAt.Add(l.run.runner().renewEvery())
	timer := time.NewTimer(time.Until(l.due))
	defer timer.Stop()
	// Once a kind of news has set the time, more of it changes nothing until then.
	progressed, wrote := l.state.progressed, l.state.wrote
	for {
		select {
		case <-progressed:
			progressed = nil
			l.renewWithin(progressEvery)
		case <-wrote:
			wrote, l.newOutput = nil, true
			l.renewWithin(messagesEvery)
		case <-l.run.RenewNow:
			l.renewWithin(0)
		case <-timer.C:
			l.renew(ctx)
			progressed, wrote = l.state.progressed, l.state.wrote
		case <-ctx.Done():
			return
		}
		timer.Reset(time.Until(l.due))
	}
}

func (l *lease) renewWithin(gap time.Duration) {
	if sooner := l.run.RenewedAt.Add(gap); sooner.Before(l.due) {
		l.due = sooner
	}
}

func (l *lease) renew(ctx context.Context) {
	runner := l.run.runner()
	l.run.RenewedAt = time.Now()
	bounded, cancel := context.WithTimeout(ctx, runner.CallTimeout(0))
	defer cancel()
	reason, err := runner.Store.Renew(bounded, l.run.Token, withEarlier(l.earlier, l.state.progress(l.newOutput)))
	if err != nil {
		l.due = time.Now().Add(runner.renewRetry())
		return
	}
	l.due, l.newOutput = l.run.RenewedAt.Add(runner.renewEvery()), false
	if reason != l.lastReason {
		l.lastReason = reason
		select {
		case l.reasons <- reason:
		case <-ctx.Done():
		}
	}
}

func withEarlier(earlier string, progress runs.Progress) runs.Progress {
	if progress.Messages != nil {
		progress.Messages = new(earlier + *progress.Messages)
	}
	return progress
}

// whileRenewing keeps the lease during some work, and cancels that when the run must stop.
// It then returns the run's outcome.
func (r *Run) whileRenewing(work func(context.Context)) (stopped tasks.Outcome) {
	reasons, stopRenewing := r.keepLease(&runState{}, "")
	ctx, cancel := context.WithCancel(context.Background())
	stopFor := func(reason runs.StopReason) {
		if stopped = tasks.RunReturned; reason == runs.StopForAbort {
			stopped = tasks.RunAborted
		}
	}
	var listening sync.WaitGroup
	listening.Go(func() {
		defer cancel()
		select {
		case reason := <-reasons:
			stopFor(reason)
		case <-r.runner().Shutdown:
			stopped = tasks.RunReturned
		case <-ctx.Done():
		}
	})
	work(ctx)
	stopRenewing()
	cancel()
	listening.Wait()
	if len(reasons) > 0 {
		stopFor(<-reasons)
	}
	return stopped
}

// whileFinishing is whileRenewing for work that still counts when the run is told
// to stop. running ends then, and ctx one lease later.
func (r *Run) whileFinishing(work func(running, ctx context.Context)) (stopped tasks.Outcome) {
	return r.whileRenewing(func(running context.Context) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer context.AfterFunc(running, func() { time.AfterFunc(r.runner().Settings.Lease, cancel) })()
		work(running, ctx)
	})
}

// UntilStored sends the run's outcome until the store has taken or refused it, and
// keeps the lease meanwhile. After a shutdown it gives up within one lease.
func (r *Run) UntilStored(send func(context.Context) error) (failures int, err error) {
	runner, stopRenewing := r.runner(), func() {}
	shutdown := runner.Shutdown
	var giveUp <-chan time.Time
	failures = runner.retry(context.Background(), func(ctx context.Context) bool {
		err = send(ctx)
		return !errors.Is(err, tasks.ErrUnavailable)
	}, func(failed int) bool {
		// The first try ends well within the lease.
		if failed == 1 {
			r.Log().Warn("cannot store the run's outcome yet, and will keep trying", "error", err)
			_, stopRenewing = r.keepLease(&runState{}, "")
		}
		select {
		case <-time.After(runner.retryDelay(failed)):
		case <-shutdown:
			shutdown, giveUp = nil, time.After(runner.Settings.Lease)
		case <-giveUp:
			return false
		}
		return true
	})
	stopRenewing()
	return failures, err
}

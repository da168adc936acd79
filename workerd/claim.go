package workerd

import (
	"context"
	"errors"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/internal/wake"
	"github.com/jobgate/jobgate/workerd/runner"
)

// claim is a run token, and the run that it has started once the store has answered.
// It exists before it is sent, so that no notice for its token is missed.
type claim struct {
	dispatcher *dispatcher
	token      string
	series     runs.TokenSeries
	notices    wake.Signal

	run *runner.Run
	// successor is the claim that has taken over this one's slot.
	successor *claim
}

func (p *dispatcher) newClaim() *claim {
	d, c := p.daemon, &claim{dispatcher: p, notices: wake.New()}
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idleSeries) - 1; last >= 0 {
		c.series, d.idleSeries = d.idleSeries[last], d.idleSeries[:last]
	}
	c.token = c.series.Next()
	d.claims[c.token] = c
	return c
}

func (c *claim) granted(claimed *runs.Run, a assignment) {
	d := c.dispatcher.daemon
	run := &runner.Run{
		Run: claimed, Token: c.token, Program: a.program, JobType: a.JobType, Cores: d.coresFor(a),
		RenewNow: c.notices, RenewedAt: time.Now(),
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	c.run = run
}

func (c *claim) drop() {
	d := c.dispatcher.daemon
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.claims, c.token)
	d.idleSeries = append(d.idleSeries, c.series)
}

// execute runs the job and stores its outcome. Its process is gone before its
// slot is free or the job is back in the queue.
func (c *claim) execute() {
	r, metrics, began := c.run, c.dispatcher.daemon.metrics, time.Now()
	metrics.started(r)
	result := r.Execute()
	ran := time.Since(began)
	stored, err := c.finish(result)
	if errors.Is(err, tasks.ErrInvalid) {
		// A gateway's limits can be tighter than this daemon's.
		result = runner.BadReport(runs.Result{}, err)
		stored, err = c.finish(result)
	}
	metrics.ended(r, result, stored, ran)
	took := time.Since(began).Round(time.Millisecond)
	switch {
	case err != nil:
		r.Log().Error("the run's outcome is not stored, so the job will run again", "outcome", result.Outcome, "error", err)
	case !stored:
		r.Log().Info("run ended after its job was deleted, reset or taken over", "took", took)
	case result.Outcome == tasks.RunFailed:
		r.Log().Warn("run failed", "took", took, "error_id", result.ErrorID, "error", result.Error)
	default:
		r.Log().Info("run ended", "outcome", result.Outcome, "took", took)
	}
}

// finish stores the run's outcome. Where it can, it claims the next job in the same call, as its successor.
func (c *claim) finish(result runs.Result) (stored bool, err error) {
	p, d := c.dispatcher, c.dispatcher.daemon
	a, mayClaim := p.mayClaimAtFinish()
	if !mayClaim {
		return c.finishAlone(result)
	}
	next := p.newClaim()
	var reply runs.FinishAndClaimReply
	failures, err := c.run.UntilStored(func(ctx context.Context) (err error) {
		reply, err = d.store.FinishAndClaim(ctx, c.token, c.run.Job.ID, result, d.claimRequest(next.token, a))
		return err
	})
	switch {
	case reply.Next != nil:
		d.heartbeatSoon.Raise()
		// A pause, a stop or an edit may have come during an outage.
		now, mayStill := p.mayClaimAtFinish()
		if next.granted(reply.Next, a); mayStill && now.program == a.program || failures == 0 {
			c.successor = next
			return reply.Stored, err
		}
		_, _ = next.finishAlone(runs.Result{Outcome: tasks.RunReturned})
	case reply.TokenSpent, failures > 0 && !errors.Is(err, tasks.ErrUnavailable):
		_, _ = c.run.UntilStored(next.giveBack)
	}
	next.drop()
	return reply.Stored, err
}

func (c *claim) finishAlone(result runs.Result) (stored bool, err error) {
	_, err = c.run.UntilStored(func(ctx context.Context) (err error) {
		stored, err = c.dispatcher.daemon.store.Finish(ctx, c.token, c.run.Job.ID, result)
		return err
	})
	return stored, err
}

// giveBack returns the job that a claim without an answer may have taken.
func (c *claim) giveBack(ctx context.Context) error {
	_, err := c.dispatcher.daemon.store.Finish(ctx, c.token, "", runs.Result{Outcome: tasks.RunReturned})
	return err
}

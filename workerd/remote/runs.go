package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

// checkEvery brings an abort, a reset or a delete to its job within a second.
const checkEvery = 400 * time.Millisecond

// Claim is runs.Store.Claim. The job has only the fields that a run needs.
func (s *Store) Claim(ctx context.Context, c runs.Claim) (*runs.Run, runs.NoJobReason, error) {
	result, err := s.call(ctx, "GetNewJobs", claimMembers(c)...)
	jobs := result.Get("Jobs").Parts()
	if len(jobs) == 0 {
		return nil, runs.NoJobReason(result.Get("Reason").Text()), err
	}
	run, err := s.begin(c.Token, jobs[0])
	return run, "", err
}

func claimMembers(c runs.Claim) []wsdl.Value {
	return []wsdl.Value{
		wsdl.String("WorkerName", c.Worker), wsdl.String("JobType", c.Type), wsdl.String("RequestId", c.Token),
		wsdl.Record("Terms",
			wsdl.Int("Attempts", int64(c.MaxAttempts)), wsdl.Int("LeaseMilliseconds", c.Lease.Milliseconds()),
			wsdl.Bool("StartsAtOnce", !c.Queried), wsdl.Int("MaxInFleet", int64(c.Slots.Fleet)),
			wsdl.Int("MaxOfType", int64(c.Slots.Type)), wsdl.Int("MaxOnMachine", int64(c.Slots.Machine)),
			wsdl.Int("Cores", int64(c.Slots.Cores)), wsdl.Int("MachineCores", int64(c.Slots.MachineCores))),
	}
}

func (s *Store) begin(token string, job wsdl.Value) (*runs.Run, error) {
	metadata, err := job.Exact("JobMetadata")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tasks.ErrUnavailable, err)
	}
	s.watch(token, true)
	return &runs.Run{
		Token: token,
		Job: tasks.Job{
			ID: job.Get("ID").Text(), Type: job.Get("JobType").Optional(), UserToken: job.Get("UserToken").Optional(),
			Metadata: metadata, Attempts: int(job.Get("Attempts").Int()), MustAbort: job.Get("MustAbort").Bool(),
			StartedAt: time.Now().UTC(),
		},
		Timeout: time.Duration(job.Get("TimeoutMilliseconds").Int()) * time.Millisecond,
		Waited:  time.Duration(job.Get("WaitedMicroseconds").Int()) * time.Microsecond,
		WasLast: job.Get("WasLast").Bool(),
	}, nil
}

// AwaitWork is runs.Store.AwaitWork. If the call fails, the next claim reports why.
func (s *Store) AwaitWork(ctx context.Context, jobType string) {
	_, _ = s.call(ctx, "WaitForJobs", wsdl.String("JobType", jobType), wsdl.Int("WaitSeconds", waitSeconds))
}

// Renew is runs.Store.Renew.
func (s *Store) Renew(ctx context.Context, token string, progress runs.Progress) (runs.StopReason, error) {
	result, err := s.call(ctx, "UpdatePercentage", progressMembers(token, progress)...)
	if result.Get("MustStop").Bool() {
		s.watch(token, false)
	}
	return runs.StopReason(result.Get("StopReason").Text()), err
}

func progressMembers(token string, p runs.Progress) []wsdl.Value {
	members := slices.Concat(wsdl.Exact("WorkerMetadata", p.Note), wsdl.Exact("Messages", p.Messages))
	if p.Percent != nil {
		members = append(members, wsdl.Int("Percentage", int64(*p.Percent)))
	}
	return append(members, wsdl.String("RunToken", token))
}

// Finish is runs.Store.Finish.
func (s *Store) Finish(ctx context.Context, token, jobID string, r runs.Result) (stored bool, err error) {
	result, err := s.finish(ctx, token, jobID, r)
	return result.Get("IsStored").Bool(), err
}

// FinishAndClaim is runs.Store.FinishAndClaim.
func (s *Store) FinishAndClaim(ctx context.Context, token, jobID string, r runs.Result, c runs.Claim) (runs.FinishAndClaimReply, error) {
	result, err := s.finish(ctx, token, jobID, r, wsdl.Record("Next", claimMembers(c)...))
	reply := runs.FinishAndClaimReply{Stored: result.Get("IsStored").Bool(), TokenSpent: result.Get("IsNextSpent").Bool()}
	if job := result.Get("NextJob"); !job.IsNil() {
		reply.Next, err = s.begin(c.Token, job)
	}
	return reply, err
}

func (s *Store) finish(ctx context.Context, token, jobID string, r runs.Result, more ...wsdl.Value) (wsdl.Value, error) {
	s.watch(token, false)
	operation, members := "", wsdl.Exact("JobMetadata", r.Metadata)
	switch r.Outcome {
	case tasks.RunCompleted:
		operation = "SetCompletedStatus"
	case tasks.RunAborted:
		operation = "SetAbortedStatus"
	case tasks.RunPassedOn:
		operation, members = "ResetJob", append(members, wsdl.String("JobType", r.NextType))
	case tasks.RunFailed:
		operation, members = "SetFailureStatus", append(members,
			wsdl.Int("ErrorId", int64(r.ErrorID)), wsdl.String("Message", r.Error),
			wsdl.Bool("NoRetry", r.NoRetry), wsdl.Int("RetryDelayMilliseconds", r.RetryDelay.Milliseconds()))
	default:
		operation, members = "GiveBackJob", []wsdl.Value{wsdl.Bool("ToBack", r.ToBack)}
	}
	if r.Report != "" {
		members = append(members, wsdl.Exact("Report", &r.Report)...)
	}
	return s.call(ctx, operation, slices.Concat(members, more, progressMembers(token, r.Progress), []wsdl.Value{
		wsdl.String("ID", jobID), wsdl.Int("CpuMilliseconds", r.CPUTime.Milliseconds()), wsdl.Int("PeakMemory", r.PeakMemory),
	})...)
}

func (s *Store) watch(token string, watched bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if watched {
		s.watched[token] = true
	} else {
		delete(s.watched, token)
	}
}

// Listen asks after the runs in progress, since a gateway keeps nothing for its
// callers. Pauses and settings come with the heartbeats.
func (s *Store) Listen(ctx context.Context, listener workers.Listener) {
	for backoff.Sleep(ctx, checkEvery) {
		s.mu.Lock()
		tokens := slices.Collect(maps.Keys(s.watched))
		s.mu.Unlock()
		if len(tokens) == 0 {
			continue
		}
		// If this fails, so will the renewals, which try again.
		result, _ := s.call(ctx, "CheckRuns", wsdl.Strings("RunTokens", tokens))
		for _, token := range result.Get("MustStop").Strings() {
			listener.Run(token)
		}
	}
}

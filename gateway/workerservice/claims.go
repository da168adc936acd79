package workerservice

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	// maxWait ends before the minute after which a WCF client gives up.
	maxWait = 50 * time.Second
	// maxJobsInReply and maxBytesInReply bound one reply. The job that passes the second still goes.
	maxJobsInReply, maxBytesInReply = 100, 1 << 20
	// leaseWithoutHangLimit is for types whose AssumeHangAfter is 0.
	leaseWithoutHangLimit = 24 * time.Hour
)

// The reasons for no jobs that the gateway adds to those of the store.
const (
	machinePaused runs.NoJobReason = "machine paused"
	notListed     runs.NoJobReason = "not listed"
)

// claimCall is one GetNewJobs call.
type claimCall struct {
	service
	request wsdl.Value
	claim   runs.Claim
	// settings are the machine's published ones, unless the caller brings its own terms.
	settings settings.JobType
}

func (s service) getNewJobs(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	c, err := s.newClaimCall(request)
	if err != nil {
		return nil, err
	}
	waiting, stopWaiting := s.waitFor(ctx, request)
	defer stopWaiting()
	for tries := 1; ; tries++ {
		jobs, reason, err := c.try(ctx, tries == 1)
		if err != nil || len(jobs) > 0 || waiting.Err() != nil {
			return []wsdl.Value{wsdl.List("Jobs", jobs...), wsdl.String("Reason", string(reason))}, err
		}
		runs.Pace(waiting, reason, tries)
		if reason == runs.QueueEmpty {
			runs.Of(s.store).AwaitWork(waiting, c.claim.Type)
		}
	}
}

func (s service) newClaimCall(request wsdl.Value) (*claimCall, error) {
	machine, err := machineOf(request)
	if err != nil {
		return nil, err
	}
	c := &claimCall{service: s, request: request, claim: runs.Claim{
		Token: cmp.Or(request.Get("RequestId").Text(), runs.NewRunToken()), Type: request.Get("JobType").Text(), Worker: machine,
	}}
	const shortest, longest = 16, 100
	if length := len(c.claim.Token); length < shortest || length > longest {
		return nil, fmt.Errorf("%w: RequestId must be nil or unique, such as a new GUID, in %d to %d bytes", tasks.ErrInvalid, shortest, longest)
	}
	return c, s.store.Limits().CheckType(c.claim.Type)
}

func (c *claimCall) try(ctx context.Context, first bool) ([]wsdl.Value, runs.NoJobReason, error) {
	if c.useOwnTerms() {
		return c.take(ctx)
	}
	// Read again at each try, since a pause or an edit may come during the wait.
	state, err := c.machineState(ctx, c.claim.Worker)
	if err != nil {
		return nil, "", err
	}
	reason := c.usePublishedTerms(state)
	if first {
		err = c.listWorker(ctx, state, reason)
	}
	if reason != "" || err != nil {
		return nil, reason, err
	}
	return c.take(ctx)
}

// useOwnTerms sets the claim's terms from the request, if that has any.
func (c *claimCall) useOwnTerms() bool {
	terms := c.request.Get("Terms")
	if terms.IsNil() {
		return false
	}
	c.claim.MaxAttempts, c.claim.Queried = int(terms.Get("Attempts").Int()), !terms.Get("StartsAtOnce").Bool()
	c.claim.Lease = max(durationOf(terms.Get("LeaseMilliseconds"), time.Millisecond), time.Second)
	c.claim.Slots = runs.SlotLimits{
		Fleet: int(terms.Get("MaxInFleet").Int()), Type: int(terms.Get("MaxOfType").Int()), Machine: int(terms.Get("MaxOnMachine").Int()),
		Cores: int(terms.Get("Cores").Int()), MachineCores: int(terms.Get("MachineCores").Int()),
	}
	c.settings = settings.DefaultJobType(c.claim.Type)
	return true
}

// usePublishedTerms sets the claim's terms from the published settings, or says why there is to be no claim.
func (c *claimCall) usePublishedTerms(state machineState) runs.NoJobReason {
	var listed bool
	c.settings, listed = state.workers.TypeFor(c.claim.Worker, c.claim.Type)
	c.claim.MaxAttempts, c.claim.Queried = c.settings.Attempts, true
	// The worker watches for hangs itself, so it gets time to report one.
	c.claim.Lease = cmp.Or(hangAfter(c.settings)*3/2, leaseWithoutHangLimit)
	c.claim.Slots = c.settings.SlotLimits()
	switch {
	case !listed:
		return notListed
	case state.paused:
		return machinePaused
	case c.settings.IsFull(0):
		return runs.TypeFull
	}
	return ""
}

// listWorker lists a worker that sends no heartbeats, for as long as it may take to call again.
func (c *claimCall) listWorker(ctx context.Context, state machineState, reason runs.NoJobReason) error {
	served := workers.WorkerType{Name: c.claim.Type, Slots: c.claim.Slots.Type}
	if reason == notListed {
		served.Hold = workers.HoldNotListed
	} else if err := workers.Of(c.store).NameTypes(ctx, []string{c.claim.Type}); err != nil {
		return err
	}
	_, err := workers.Of(c.store).Heartbeat(ctx, workers.Worker{
		ID: "soap/" + tasks.Fold(c.claim.Worker) + "/" + tasks.Queue(c.claim.Type), Name: c.claim.Worker,
		StartedAt: time.Now().UTC(), Types: []workers.WorkerType{served}, Jobs: []workers.WorkerJob{},
	}, maxWait+3*state.checkPeriod(), "")
	return err
}

// take claims under tokens that follow from the request's id, so the same request gets the same jobs.
func (c *claimCall) take(ctx context.Context) (jobs []wsdl.Value, _ runs.NoJobReason, _ error) {
	wanted, bytes := min(max(int(c.request.Get("MaxJobs").Int()), 1), maxJobsInReply), 0
	for claim := c.claim; len(jobs) < wanted && bytes < maxBytesInReply && ctx.Err() == nil; {
		run, reason, err := runs.Of(c.store).Claim(context.WithoutCancel(ctx), claim)
		if run == nil && len(jobs) == 0 {
			return nil, reason, err
		} else if run == nil {
			break
		}
		jobs, bytes = append(jobs, c.describe(run)), bytes+len(*cmp.Or(run.Job.Metadata, new("")))
		claim.Token = c.claim.Token + "." + strconv.Itoa(len(jobs))
	}
	return jobs, "", nil
}

// describe names its record as the end of a run does. In a list the name does not count.
func (c *claimCall) describe(run *runs.Run) wsdl.Value {
	return wsdl.Record("NextJob", append(wsdl.Exact("JobMetadata", run.Job.Metadata),
		wsdl.String("ID", run.Job.ID),
		wsdl.String("RunToken", run.Token),
		wsdl.Optional("JobType", run.Job.Type),
		wsdl.Optional("UserToken", run.Job.UserToken),
		wsdl.Int("Attempts", int64(run.Job.Attempts)),
		wsdl.Bool("MustAbort", run.Job.MustAbort),
		seconds("ProgressRate", c.settings.ProgressRate),
		wsdl.Int("LeaseSeconds", int64(c.claim.Lease/time.Second)),
		wsdl.Int("TimeoutMilliseconds", run.Timeout.Milliseconds()),
		wsdl.Int("WaitedMicroseconds", run.Waited.Microseconds()),
		wsdl.Bool("WasLast", run.WasLast))...)
}

func (s service) waitForJobs(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	waiting, stopWaiting := s.waitFor(ctx, request)
	defer stopWaiting()
	jobType := request.Get("JobType").Text()
	err := s.store.Limits().CheckType(jobType)
	if err == nil {
		runs.Of(s.store).AwaitWork(waiting, jobType)
	}
	return nil, err
}

// waitFor returns a context that ends with a request's WaitSeconds, or with the gateway.
func (s service) waitFor(ctx context.Context, request wsdl.Value) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, min(durationOf(request.Get("WaitSeconds"), time.Second), maxWait))
	forget := context.AfterFunc(s.stopping, cancel)
	return ctx, func() { forget(); cancel() }
}

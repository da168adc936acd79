package soap

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	// longestWait ends before the minute after which a WCF client gives up.
	longestWait = 50 * time.Second
	// mostJobsAtOnce and mostBytesAtOnce bound one reply. The job that passes the second still goes.
	mostJobsAtOnce, mostBytesAtOnce = 100, 1 << 20
	// leaseWithoutHangLimit is for types whose AssumeHangAfter is 0.
	leaseWithoutHangLimit = 24 * time.Hour
)

// The reasons for no jobs that the gateway adds to those of the store.
const (
	machinePaused tasks.Miss = "machine paused"
	notListed     tasks.Miss = "not listed"
)

// taking is one GetNewJobs call.
type taking struct {
	workerService
	request wsdl.Value
	claim   tasks.Claim
	// settings are the machine's published ones, unless the caller brings its own terms.
	settings settings.JobType
}

func (s workerService) getNewJobs(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	t, err := s.newTaking(request)
	if err != nil {
		return nil, err
	}
	waiting, stopWaiting := s.waitFor(ctx, request)
	defer stopWaiting()
	for misses := 1; ; misses++ {
		jobs, miss, err := t.try(ctx, misses == 1)
		if err != nil || len(jobs) > 0 || waiting.Err() != nil {
			return []wsdl.Value{wsdl.List("Jobs", jobs...), wsdl.String("Reason", string(miss))}, err
		}
		tasks.Pace(waiting, miss, misses)
		if miss == tasks.QueueEmpty {
			s.store.AwaitWork(waiting, t.claim.Type)
		}
	}
}

func (s workerService) newTaking(request wsdl.Value) (*taking, error) {
	machine, err := machineOf(request)
	if err != nil {
		return nil, err
	}
	t := &taking{workerService: s, request: request, claim: tasks.Claim{
		Token: cmp.Or(request.Get("RequestId").Text(), tasks.NewRunToken()), Type: request.Get("JobType").Text(), Worker: machine,
	}}
	const shortest, longest = 16, 100
	if length := len(t.claim.Token); length < shortest || length > longest {
		return nil, fmt.Errorf("%w: RequestId must be nil or unique, such as a new GUID, in %d to %d bytes", tasks.ErrInvalid, shortest, longest)
	}
	return t, s.store.Limits().CheckType(t.claim.Type)
}

func (t *taking) try(ctx context.Context, first bool) ([]wsdl.Value, tasks.Miss, error) {
	if t.bringsTerms() {
		return t.take(ctx)
	}
	// Read again at each try, since a pause or an edit may come during the wait.
	orders, err := t.ordersFor(ctx, t.claim.Worker)
	if err != nil {
		return nil, "", err
	}
	miss := t.follow(orders)
	if first {
		err = t.announce(ctx, orders, miss)
	}
	if miss != "" || err != nil {
		return nil, miss, err
	}
	return t.take(ctx)
}

// bringsTerms sets the claim's terms from the request, if that has any.
func (t *taking) bringsTerms() bool {
	terms := t.request.Get("Terms")
	if terms.IsNil() {
		return false
	}
	t.claim.MaxAttempts, t.claim.Queried = int(terms.Get("Attempts").Int()), !terms.Get("StartsAtOnce").Bool()
	t.claim.Lease = max(lengthOf(terms.Get("LeaseMilliseconds"), time.Millisecond), time.Second)
	t.claim.Seats = tasks.Seats{
		Fleet: int(terms.Get("MaxInFleet").Int()), Type: int(terms.Get("MaxOfType").Int()), Machine: int(terms.Get("MaxOnMachine").Int()),
		Cores: int(terms.Get("Cores").Int()), MachineCores: int(terms.Get("MachineCores").Int()),
	}
	t.settings = settings.DefaultJobType(t.claim.Type)
	return true
}

// follow sets the claim's terms from the published settings, or says why there is to be no claim.
func (t *taking) follow(o orders) tasks.Miss {
	var listed bool
	t.settings, listed = o.workers.TypeFor(t.claim.Worker, t.claim.Type)
	t.claim.MaxAttempts, t.claim.Queried = t.settings.Attempts, true
	// The worker watches for hangs itself, so it gets time to report one.
	t.claim.Lease = cmp.Or(hangAfter(t.settings)*3/2, leaseWithoutHangLimit)
	t.claim.Seats = t.settings.SlotLimits()
	switch {
	case !listed:
		return notListed
	case o.paused:
		return machinePaused
	case t.settings.IsFull(0):
		return tasks.TypeFull
	}
	return ""
}

// announce lists a worker that sends no heartbeats, for as long as it may take to call again.
func (t *taking) announce(ctx context.Context, o orders, miss tasks.Miss) error {
	served := tasks.WorkerType{Name: t.claim.Type, Slots: t.claim.Seats.Type}
	if miss == notListed {
		served.Hold = tasks.HoldNotListed
	} else if err := t.store.NameTypes(ctx, []string{t.claim.Type}); err != nil {
		return err
	}
	_, err := t.store.Heartbeat(ctx, tasks.Worker{
		ID: "soap/" + tasks.Fold(t.claim.Worker) + "/" + tasks.Queue(t.claim.Type), Name: t.claim.Worker,
		StartedAt: time.Now().UTC(), Types: []tasks.WorkerType{served}, Jobs: []tasks.WorkerJob{},
	}, longestWait+3*o.checkPeriod(), "")
	return err
}

// take claims under tokens that follow from the request's id, so the same request gets the same jobs.
func (t *taking) take(ctx context.Context) (jobs []wsdl.Value, _ tasks.Miss, _ error) {
	wanted, bytes := min(max(int(t.request.Get("MaxJobs").Int()), 1), mostJobsAtOnce), 0
	for claim := t.claim; len(jobs) < wanted && bytes < mostBytesAtOnce && ctx.Err() == nil; {
		run, miss, err := t.store.Claim(context.WithoutCancel(ctx), claim)
		if run == nil && len(jobs) == 0 {
			return nil, miss, err
		} else if run == nil {
			break
		}
		jobs, bytes = append(jobs, t.describe(run)), bytes+len(*cmp.Or(run.Job.Metadata, new("")))
		claim.Token = t.claim.Token + "." + strconv.Itoa(len(jobs))
	}
	return jobs, "", nil
}

// describe names its record as the end of a run does. In a list the name does not count.
func (t *taking) describe(run *tasks.Run) wsdl.Value {
	return wsdl.Record("NextJob", append(wsdl.Exact("JobMetadata", run.Job.Metadata),
		wsdl.String("ID", run.Job.ID),
		wsdl.String("RunToken", run.Token),
		wsdl.Optional("JobType", run.Job.Type),
		wsdl.Optional("UserToken", run.Job.UserToken),
		wsdl.Int("Attempts", int64(run.Job.Attempts)),
		wsdl.Bool("MustAbort", run.Job.MustAbort),
		seconds("ProgressRate", t.settings.ProgressRate),
		wsdl.Int("LeaseSeconds", int64(t.claim.Lease/time.Second)),
		wsdl.Int("TimeoutMilliseconds", run.Timeout.Milliseconds()),
		wsdl.Int("WaitedMicroseconds", run.Waited.Microseconds()),
		wsdl.Bool("WasLast", run.WasLast))...)
}

func (s workerService) waitForJobs(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	waiting, stopWaiting := s.waitFor(ctx, request)
	defer stopWaiting()
	jobType := request.Get("JobType").Text()
	err := s.store.Limits().CheckType(jobType)
	if err == nil {
		s.store.AwaitWork(waiting, jobType)
	}
	return nil, err
}

// waitFor returns a context that ends with a request's WaitSeconds, or with the gateway.
func (s workerService) waitFor(ctx context.Context, request wsdl.Value) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, min(lengthOf(request.Get("WaitSeconds"), time.Second), longestWait))
	if ctx.Err() == nil {
		go func() {
			select {
			case <-s.stopping:
				cancel()
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

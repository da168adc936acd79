package soap

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// JobService is JobService.svc, in both of the vendor's namespace families.
func JobService(store *tasks.Store, clients *access.Guard, log *slog.Logger) Service {
	jobs := jobService{ownJobs{audit.NewControl(store, log, "soap"), store}}
	return Service{
		File:      "JobService.svc",
		Contracts: map[string]*wsdl.Contract{"": wsdl.JobService(wsdl.JobProcessor), "Cloud": wsdl.JobService(wsdl.Cloud)},
		Handlers: Unwrapped(map[string]Handler{
			"AddJob":            jobs.addJob,
			"AddJobs":           jobs.addJobs,
			"GetClientJobs":     jobs.getClientJobs,
			"GetJobInformation": jobs.getJobInformation,
			"AbortJob":          jobs.abortJob,
			"DeleteJob":         jobs.deleteJob,
			"ResetJob":          jobs.resetJob,
		}),
		Callers: clients,
		Readers: clients,
	}
}

// Unwrapped follows the vendor's convention of one parameter and one result. The
// handlers get the request, and return the members of the result.
func Unwrapped(handlers map[string]Handler) map[string]Handler {
	for operation, handle := range handlers {
		result := operation + "Result"
		handlers[operation] = func(ctx context.Context, parameters wsdl.Value) ([]wsdl.Value, error) {
			request := parameters.Get("request")
			if request.IsNil() {
				return nil, errNoRequest
			}
			members, err := handle(ctx, request)
			return []wsdl.Value{wsdl.Record(result, members...)}, err
		}
	}
	return handlers
}

// Jobs is what JobService.svc works on. Its methods mean what those of tasks.Store do.
type Jobs interface {
	storage
	Abort(ctx context.Context, id string, reason *string) (bool, error)
	Delete(ctx context.Context, id string) error
	Reset(ctx context.Context, id string, changes tasks.Changes) (jobType *string, err error)
}

// storage is the part of Jobs that needs no entry in the log.
type storage interface {
	Add(ctx context.Context, jobs ...tasks.NewJob) ([]string, error)
	ClientJobs(ctx context.Context, userToken string) ([]string, error)
	Get(ctx context.Context, id string) (*tasks.Job, error)
}

type ownJobs struct {
	*audit.Control
	storage
}

type jobsKey struct{}

// WithJobs makes a call to JobService.svc work on other jobs than the store's alone.
func WithJobs(ctx context.Context, jobs Jobs) context.Context {
	return context.WithValue(ctx, jobsKey{}, jobs)
}

type jobService struct{ own Jobs }

func (s jobService) jobs(ctx context.Context) Jobs {
	if jobs, given := ctx.Value(jobsKey{}).(Jobs); given {
		return jobs
	}
	return s.own
}

func (s jobService) addJob(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	ids, err := s.jobs(ctx).Add(ctx, newJob(request))
	if err != nil {
		return nil, err
	}
	return []wsdl.Value{wsdl.String("Id", ids[0])}, nil
}

func (s jobService) addJobs(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	jobs := make([]tasks.NewJob, len(request.Parts()))
	for i, item := range request.Parts() {
		if item.IsNil() {
			return nil, fmt.Errorf("job %d of %d: %w", i+1, len(jobs), errNoRequest)
		}
		jobs[i] = newJob(item)
	}
	ids, err := s.jobs(ctx).Add(ctx, jobs...)
	return []wsdl.Value{wsdl.Strings("Ids", ids)}, err
}

func newJob(request wsdl.Value) tasks.NewJob {
	return tasks.NewJob{
		ID:        request.Get("JobId").Text(),
		Type:      request.Get("JobType").Optional(),
		UserToken: request.Get("UserToken").Optional(),
		Metadata:  request.Get("JobMetadata").Optional(),
	}
}

func (s jobService) getClientJobs(ctx context.Context, request wsdl.Value) (_ []wsdl.Value, err error) {
	var ids []string
	// No token is not the empty token: jobs without one are in nobody's list.
	if token := request.Get("UserToken"); !token.IsNil() {
		ids, err = s.jobs(ctx).ClientJobs(ctx, token.Text())
	}
	return []wsdl.Value{wsdl.Strings("JobsIds", ids)}, err
}

func (s jobService) getJobInformation(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	job, err := s.jobs(ctx).Get(ctx, request.Get("ID").Text())
	if errors.Is(err, tasks.ErrNotFound) {
		job = &tasks.Job{Status: tasks.NotFound}
	} else if err != nil {
		return nil, err
	}
	return []wsdl.Value{jobInformation(job)}, nil
}

// jobInformation has its nested records even for an unknown job, because the
// vendor's clients read them with no null check.
func jobInformation(job *tasks.Job) wsdl.Value {
	id := &job.ID
	if job.Status == tasks.NotFound {
		id = nil
	}
	return wsdl.Record("JobInformation",
		wsdl.Record("Abort", wsdl.Optional("AbortReason", job.AbortReason), wsdl.Bool("MustAbort", job.MustAbort)),
		wsdl.Time("AddedTime", job.AddedAt),
		wsdl.Int("Attempts", int64(job.Attempts)),
		wsdl.Time("CompletedTime", job.CompletedAt),
		wsdl.Time("FailedTime", job.FailedAt),
		wsdl.Record("FailureInformation", wsdl.Int("FailedErrorID", int64(job.ErrorID)), wsdl.Optional("FailedMessage", job.Error)),
		wsdl.Optional("ID", id),
		wsdl.Optional("JobType", job.Type),
		wsdl.Time("LastStartedTime", job.StartedAt),
		wsdl.Time("LastUpdatedTime", job.UpdatedAt),
		wsdl.Record("Metadata",
			wsdl.Optional("JobMetadata", job.Metadata),
			wsdl.Optional("UserToken", job.UserToken),
			wsdl.Optional("WorkerMetadata", job.Note)),
		wsdl.Int("Percentage", int64(job.Percent)),
		wsdl.String("Status", string(job.Status)),
		wsdl.Optional("Worker", job.Worker),
	)
}

func (s jobService) abortJob(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	aborted, err := s.jobs(ctx).Abort(ctx, request.Get("ID").Text(), request.Get("Reason").Optional())
	return []wsdl.Value{wsdl.Bool("IsAborted", aborted)}, UnlessNotFound(err)
}

func (s jobService) deleteJob(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	err := s.jobs(ctx).Delete(ctx, request.Get("ID").Text())
	return []wsdl.Value{wsdl.Bool("IsDeleted", err == nil)}, UnlessNotFound(err)
}

func (s jobService) resetJob(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	jobType, err := s.jobs(ctx).Reset(ctx, request.Get("ID").Text(),
		tasks.Changes{Type: request.Get("JobType").Text(), Metadata: request.Get("JobMetadata").Text()})
	status := tasks.New
	if err != nil {
		status = tasks.NotFound
	}
	return []wsdl.Value{wsdl.Optional("JobType", jobType), wsdl.String("Status", string(status))}, UnlessNotFound(err)
}

// UnlessNotFound is for the operations to which an unknown id is an answer, not a fault.
func UnlessNotFound(err error) error {
	if errors.Is(err, tasks.ErrNotFound) {
		return nil
	}
	return err
}

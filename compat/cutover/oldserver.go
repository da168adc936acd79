package cutover

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// oldServer has the methods of tasks.Store, as calls of IJobService. It spells ids
// as the store does, so that they stay the same when a job changes sides.
type oldServer struct{ *link }

func (o *oldServer) Add(ctx context.Context, jobs ...tasks.NewJob) ([]string, error) {
	requests := make([]wsdl.Value, len(jobs))
	for i, job := range jobs {
		requests[i] = wsdl.Record("request",
			wsdl.Optional("JobId", unlessEmpty(tasks.StoredID(job.ID))), wsdl.Optional("JobMetadata", job.Metadata),
			wsdl.Optional("JobType", job.Type), wsdl.Optional("UserToken", job.UserToken))
	}
	operation, request := "AddJobs", wsdl.List("request", requests...)
	if len(jobs) == 1 {
		operation, request = "AddJob", requests[0]
	}
	result, err := o.write(ctx, operation, request)
	if err != nil {
		return nil, err
	}
	ids := result.Get("Ids").Strings()
	if id := result.Get("Id").Text(); id != "" {
		ids = []string{id}
	}
	if len(ids) != len(jobs) {
		return nil, o.failure(fmt.Errorf("%s: %d ids for %d jobs", operation, len(ids), len(jobs)), true)
	}
	return storedIDs(ids), nil
}

func (o *oldServer) ClientJobs(ctx context.Context, userToken string) ([]string, error) {
	result, err := o.read(ctx, "GetClientJobs", wsdl.Record("request", wsdl.String("UserToken", userToken)))
	return storedIDs(result.Get("JobsIds").Strings()), err
}

func (o *oldServer) Get(ctx context.Context, id string) (*tasks.Job, error) {
	result, err := onJob(ctx, o.read, "GetJobInformation", id)
	if err != nil {
		return nil, err
	}
	job := result.Get("JobInformation")
	if !isFound(job) {
		return nil, tasks.ErrNotFound
	}
	return &tasks.Job{
		ID:          tasks.StoredID(id),
		Type:        job.Get("JobType").Optional(),
		UserToken:   job.Get("Metadata", "UserToken").Optional(),
		Metadata:    job.Get("Metadata", "JobMetadata").Optional(),
		Status:      tasks.Status(job.Get("Status").Text()),
		Percent:     int(job.Get("Percentage").Int()),
		Note:        job.Get("Metadata", "WorkerMetadata").Optional(),
		Worker:      job.Get("Worker").Optional(),
		Attempts:    int(job.Get("Attempts").Int()),
		ErrorID:     int32(job.Get("FailureInformation", "FailedErrorID").Int()),
		Error:       job.Get("FailureInformation", "FailedMessage").Optional(),
		MustAbort:   job.Get("Abort", "MustAbort").Bool(),
		AbortReason: job.Get("Abort", "AbortReason").Optional(),
		AddedAt:     job.Get("AddedTime").Time(),
		UpdatedAt:   job.Get("LastUpdatedTime").Time().UTC(), // the only one whose zone is known
		StartedAt:   job.Get("LastStartedTime").Time(),
		CompletedAt: job.Get("CompletedTime").Time(),
		FailedAt:    job.Get("FailedTime").Time(),
	}, nil
}

func (o *oldServer) Abort(ctx context.Context, id string, reason *string) (bool, error) {
	result, err := onJob(ctx, o.write, "AbortJob", id, wsdl.Optional("Reason", reason))
	return result.Get("IsAborted").Bool(), err
}

func (o *oldServer) Delete(ctx context.Context, id string) error {
	result, err := onJob(ctx, o.write, "DeleteJob", id)
	if err == nil && !result.Get("IsDeleted").Bool() {
		return tasks.ErrNotFound
	}
	return err
}

func (o *oldServer) Reset(ctx context.Context, id string, changes tasks.Changes) (jobType *string, err error) {
	result, err := onJob(ctx, o.write, "ResetJob", id,
		wsdl.Optional("JobMetadata", unlessEmpty(changes.Metadata)), wsdl.Optional("JobType", unlessEmpty(changes.Type)))
	if err == nil && !isFound(result) {
		return nil, tasks.ErrNotFound
	}
	return result.Get("JobType").Optional(), err
}

// onJob makes no call for an id that is no GUID, which the old server's table cannot hold.
func onJob(ctx context.Context, call func(context.Context, string, wsdl.Value) (wsdl.Value, error),
	operation, id string, members ...wsdl.Value,
) (wsdl.Value, error) {
	if !isGUID(id) {
		return wsdl.Value{}, tasks.ErrNotFound
	}
	return call(ctx, operation, wsdl.Record("request", append(members, wsdl.String("ID", tasks.StoredID(id)))...))
}

// isFound reads an absent status as WCF does: as the enum's first value.
func isFound(record wsdl.Value) bool {
	status := record.Get("Status")
	return !status.IsNil() && status.Text() != string(tasks.NotFound)
}

func isGUID(id string) bool {
	id = tasks.StoredID(id)
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.String() == id
}

func guidsAmong(ids []string) (guids []string) {
	for _, id := range ids {
		if isGUID(id) {
			guids = append(guids, tasks.StoredID(id))
		}
	}
	return guids
}

func storedIDs(ids []string) []string {
	for i, id := range ids {
		ids[i] = tasks.StoredID(id)
	}
	return ids
}

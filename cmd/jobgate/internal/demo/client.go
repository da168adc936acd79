package demo

import (
	"context"
	"net/http"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// client makes the calls that a WCF client would. The demo knows nothing of its
// jobs but what these return.
type client struct{ wsdl.Client }

func newClient(url string) *client {
	// An extra connection that has sent nothing would hold up the gateway's stop.
	connections := &http.Transport{MaxConnsPerHost: 1}
	return &client{wsdl.Client{URL: url, Contract: wsdl.JobService(wsdl.JobProcessor), HTTP: &http.Client{Transport: connections}}}
}

func (c *client) call(ctx context.Context, operation string, request wsdl.Value) (wsdl.Value, error) {
	results, err := c.Call(ctx, operation, request)
	return results.Get(operation + "Result"), err
}

func addRequest(o jobSpec) wsdl.Value {
	return wsdl.Record("request", wsdl.String("JobType", jobType), wsdl.String("JobMetadata", o.String()), wsdl.String("UserToken", "demo"))
}

func getRequest(id string) wsdl.Value { return wsdl.Record("request", wsdl.String("ID", id)) }

func (c *client) add(ctx context.Context, o jobSpec) (id string, err error) {
	result, err := c.call(ctx, "AddJob", addRequest(o))
	return result.Get("Id").Text(), err
}

func (c *client) abort(ctx context.Context, id, reason string) error {
	_, err := c.call(ctx, "AbortJob", wsdl.Record("request", wsdl.String("ID", id), wsdl.String("Reason", reason)))
	return err
}

// state is what GetJobInformation says of a job.
type state struct {
	status                  tasks.Status
	percent, attempts       int64
	metadata, note, failure string
	mustAbort               bool
}

func (c *client) get(ctx context.Context, id string) (state, error) {
	result, err := c.call(ctx, "GetJobInformation", getRequest(id))
	job := result.Get("JobInformation")
	return state{
		status:    tasks.Status(job.Get("Status").Text()),
		percent:   job.Get("Percentage").Int(),
		attempts:  job.Get("Attempts").Int(),
		metadata:  job.Get("Metadata", "JobMetadata").Text(),
		note:      job.Get("Metadata", "WorkerMetadata").Text(),
		failure:   job.Get("FailureInformation", "FailedMessage").Text(),
		mustAbort: job.Get("Abort", "MustAbort").Bool(),
	}, err
}

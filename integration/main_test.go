//go:build unix

// Package integration tests the built jobgate program from outside, as its users
// meet it: through its commands, its files, signals and SOAP.
package integration

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// onEachStore runs a test on Redis and on the embedded store. It is given the
// line of config.yaml that chooses the store.
func onEachStore(t *testing.T, test func(t *testing.T, store string)) {
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, startRedis(t))
	})
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, "")
	})
}

// startRedis returns the line of config.yaml that names a new Redis.
func startRedis(t *testing.T) string { return "redis: {url: '" + testbed.StartRedis(t).URL + "'}\n" }

// client calls JobService.svc, and fails the test if a call does.
type client struct {
	t    *testing.T
	soap *wsdl.Client
}

func newClient(t *testing.T, baseURL string) client {
	return client{t, &wsdl.Client{URL: baseURL + "/JobService.svc", Contract: wsdl.JobService(wsdl.JobProcessor)}}
}

func (c client) call(operation string, request ...wsdl.Value) wsdl.Value {
	c.t.Helper()
	results, err := c.soap.Call(c.t.Context(), operation, wsdl.Record("request", request...))
	require.NoError(c.t, err)
	return results.Get(operation + "Result")
}

func (c client) add(jobType, metadata string) (id string) {
	c.t.Helper()
	return c.call("AddJob", wsdl.String("JobType", jobType), wsdl.String("JobMetadata", metadata)).Get("Id").Text()
}

// jobState is the part of JobInformation that tests look at.
type jobState struct {
	Status                              tasks.Status
	Percent, Attempts, ErrorID          int
	Type, Metadata, Note, Error, Worker string
}

func (c client) get(id string) jobState {
	c.t.Helper()
	job := c.call("GetJobInformation", wsdl.String("ID", id)).Get("JobInformation")
	return jobState{
		Status: tasks.Status(job.Get("Status").Text()), Type: job.Get("JobType").Text(), Worker: job.Get("Worker").Text(),
		Percent: int(job.Get("Percentage").Int()), Attempts: int(job.Get("Attempts").Int()),
		Metadata: job.Get("Metadata", "JobMetadata").Text(), Note: job.Get("Metadata", "WorkerMetadata").Text(),
		ErrorID: int(job.Get("FailureInformation", "FailedErrorID").Int()), Error: job.Get("FailureInformation", "FailedMessage").Text(),
	}
}

// await waits until a job meets a condition, which it must do by its end.
func (c client) await(id, what string, condition func(jobState) bool) (job jobState) {
	c.t.Helper()
	testbed.Until(c.t, "the job "+what, func() bool {
		job = c.get(id)
		met := condition(job)
		require.True(c.t, met || !job.Status.Final(), "the job ended before it %s: %+v", what, job)
		return met
	})
	return job
}

func (c client) awaitStatus(id string, status tasks.Status) jobState {
	c.t.Helper()
	return c.await(id, "is "+string(status), func(job jobState) bool { return job.Status == status })
}

package gateway_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

// soapWorker is a machine that calls WorkerService.svc as a simple client would.
type soapWorker struct {
	*require.Assertions
	t       *testing.T
	name    string
	gateway *gatewaytest.Gateway
}

func startWorkerService(t *testing.T, redisURL string) soapWorker {
	return soapWorker{require.New(t), t, "Box", gatewaytest.Start(t, gatewaytest.On(redisURL), func(c *settings.Config) {
		c.Gateway.WorkerService.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	})}
}

func (w soapWorker) named(name string) soapWorker {
	w.name = name
	return w
}

func (w soapWorker) try(operation string, members ...wsdl.Value) (wsdl.Value, error) {
	client := wsdl.Client{URL: w.gateway.WorkerService, Contract: wsdl.WorkerService(wsdl.JobProcessor)}
	results, err := client.Call(w.t.Context(), operation, wsdl.Record("request", members...))
	return results.Get(operation + "Result"), err
}

func (w soapWorker) call(operation string, members ...wsdl.Value) wsdl.Value {
	w.t.Helper()
	result, err := w.try(operation, append(members, wsdl.String("WorkerName", w.name))...)
	w.NoError(err)
	return result
}

func (w soapWorker) take(members ...wsdl.Value) (jobs []wsdl.Value, reason string) {
	result := w.call("GetNewJobs", append(members, wsdl.String("JobType", "ocr"))...)
	return result.Get("Jobs").Parts(), result.Get("Reason").Text()
}

func (w soapWorker) add() (id wsdl.Value) {
	ids, err := w.gateway.Store.Add(w.t.Context(), tasks.NewJob{Type: new("Ocr"), Metadata: new("input")})
	w.NoError(err)
	return wsdl.String("ID", ids[0])
}

func (w soapWorker) job(id wsdl.Value) *tasks.Job {
	job, err := w.gateway.Store.Get(w.t.Context(), id.Text())
	w.NoError(err)
	return job
}

func (w soapWorker) publish(change func(*settings.JobType)) {
	ocr := settings.DefaultJobType("Ocr")
	change(&ocr)
	workerSettings := settings.Workers{Machines: []settings.Machine{{Name: "BOX", NewJobCheckPeriod: 2 * time.Second, JobTypes: []settings.JobType{ocr}}}}
	w.NoError(workers.Of(w.gateway.Store).PublishSettings(w.t.Context(), workerSettings.Encode(), true))
}

func TestJobTakenThroughOneGatewayIsFinishedThroughAnother(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	first, second := startWorkerService(t, redis.URL), startWorkerService(t, redis.URL)
	id := first.add()
	jobs, _ := first.take()
	first.Equal([]string{id.Text(), "input"}, []string{jobs[0].Get("ID").Text(), jobs[0].Get("JobMetadata").Text()})
	first.Equal(tasks.Queried, first.job(id).Status)
	first.gateway.Stop()

	token := jobs[0].Get("RunToken")
	second.False(second.call("SetStartedStatus", token).Get("MustStop").Bool())
	second.call("UpdatePercentage", token, wsdl.Int("Percentage", 40), wsdl.String("WorkerMetadata", "page 2"))
	second.call("UpdatePercentage", token, wsdl.Int("Percentage", 60), wsdl.String("WorkerMetadata", ""))
	second.call("SetMessages", token, wsdl.String("Messages", "said"))
	running := second.job(id)
	second.Equal([]any{tasks.Started, 60, "page 2"}, []any{running.Status, running.Percent, *running.Note})
	for range 2 {
		second.True(second.call("SetCompletedStatus", id, token, wsdl.String("JobMetadata", "")).Get("IsStored").Bool())
	}
	second.Equal([]any{tasks.Completed, "input"}, []any{second.job(id).Status, *second.job(id).Metadata})
	messages, err := second.gateway.Store.Messages(t.Context(), id.Text(), 0)
	second.NoError(err)
	second.Equal("said", messages)
}

func TestSameRequestIdGetsTheSameJobs(t *testing.T) {
	t.Parallel()
	w := startWorkerService(t, "")
	w.publish(func(ocr *settings.JobType) { ocr.MaxNumberOfJobs = 9 })
	ids := []wsdl.Value{w.add(), w.add(), w.add()}
	request := wsdl.String("RequestId", "0f8fad5b-d9cb-469f-a165-70867728950e")
	for range 2 {
		jobs, _ := w.take(request, wsdl.Int("MaxJobs", 2))
		w.Len(jobs, 2)
		w.Equal([]string{ids[0].Text(), ids[1].Text()}, []string{jobs[0].Get("ID").Text(), jobs[1].Get("ID").Text()})
	}
	w.Equal(1, w.job(ids[1]).Attempts)
	w.Equal(tasks.New, w.job(ids[2]).Status)

	_, err := w.try("GetNewJobs", request, wsdl.String("WorkerName", "Other"))
	w.ErrorContains(err, "another machine")
	_, err = w.try("GetNewJobs", wsdl.String("RequestId", "1"), wsdl.String("WorkerName", "Box"))
	w.ErrorContains(err, "RequestId")
	_, err = w.try("GetNewJobs")
	w.ErrorContains(err, "WorkerName")
}

func TestTheEndOfARunCanBringTheNextJob(t *testing.T) {
	t.Parallel()
	w := startWorkerService(t, "")
	first, second := w.add(), w.add()
	jobs, _ := w.take()
	w.False(jobs[0].Get("WasLast").Bool())
	token := jobs[0].Get("RunToken")
	next := []wsdl.Value{wsdl.String("WorkerName", w.name), wsdl.String("JobType", "Ocr"), wsdl.String("RequestId", runs.NewRunToken())}

	_, err := w.try("SetCompletedStatus", first, token, wsdl.Record("Next", next...))
	w.ErrorContains(err, "needs Terms")
	w.Equal(tasks.Queried, w.job(first).Status)

	withTerms := wsdl.Record("Next", append(next, wsdl.Record("Terms", wsdl.Int("LeaseMilliseconds", 60_000), wsdl.Int("MaxOfType", 1)))...)
	for repeats := range 2 {
		result := w.call("SetCompletedStatus", first, token, withTerms)
		w.True(result.Get("IsStored").Bool())
		w.Equal(second.Text(), result.Get("NextJob", "ID").Text())
		w.Equal(repeats == 0, result.Get("NextJob", "WasLast").Bool(), "a repeat does not look at the queue")
	}
	w.Equal([]any{tasks.Completed, 1}, []any{w.job(first).Status, w.job(second).Attempts})
}

func TestSimpleWorkersFollowThePublishedSettings(t *testing.T) {
	t.Parallel()
	w := startWorkerService(t, "")
	w.publish(func(ocr *settings.JobType) {
		ocr.Attempts, ocr.RetryDelay, ocr.AssumeHangAfter = 2, time.Hour, new(20*time.Second)
	})
	own := w.call("GetWorkerSettings")
	ocr := own.Get("JobTypes").Parts()[0]
	w.Equal([]int64{2, 1, 20, 2}, []int64{
		own.Get("NewJobCheckPeriod").Int(), ocr.Get("MaxNumberOfJobs").Int(), ocr.Get("AssumeHangAfter").Int(), ocr.Get("Attempts").Int(),
	})
	w.Empty(w.named("Other").call("GetWorkerSettings").Get("JobTypes").Parts())

	id := w.add()
	w.add()
	refusal := func(w soapWorker) string { _, reason := w.take(); return reason }
	w.Equal("not listed", refusal(w.named("Other")))
	jobs, _ := w.take(wsdl.Int("MaxJobs", 5))
	w.Len(jobs, 1)
	w.EqualValues(30, jobs[0].Get("LeaseSeconds").Int())
	w.Equal("type full", refusal(w))

	w.call("SetFailureStatus", id, wsdl.Int("ErrorId", 8), wsdl.String("Message", "jam"))
	fleet, err := workers.Of(w.gateway.Store).Fleet(t.Context())
	w.NoError(err)
	w.Equal("Box", fleet.Workers[0].Name)
	waiting, err := workers.Of(w.gateway.Store).WhyWaiting(t.Context(), fleet, id.Text())
	w.NoError(err)
	w.Equal(workers.WaitBackingOff, waiting[0].Reason)

	w.NoError(workers.Of(w.gateway.Store).SetPaused(t.Context(), "box", true))
	w.Equal("machine paused", refusal(w))
	w.True(w.call("GetWorkerSettings").Get("IsPaused").Bool())
}

func TestCallersWithoutATokenAreFencedByMachine(t *testing.T) {
	t.Parallel()
	w := startWorkerService(t, "")
	other, id := w.named("Other"), w.add()
	w.take()
	w.Equal("lost", other.call("UpdatePercentage", id, wsdl.Int("Percentage", 99)).Get("StopReason").Text())
	w.False(other.call("SetCompletedStatus", id).Get("IsStored").Bool())
	w.True(w.call("GiveBackJob", id).Get("IsStored").Bool())
	w.Zero(w.job(id).Attempts)

	other.take()
	w.False(w.call("SetCompletedStatus", id).Get("IsStored").Bool(), "it is the other machine's now")
	_, err := w.gateway.Store.Abort(t.Context(), id.Text(), nil)
	w.NoError(err)
	w.Equal("abort", other.call("UpdatePercentage", id).Get("StopReason").Text())
	for range 2 {
		w.True(other.call("SetAbortedStatus", id).Get("IsStored").Bool())
	}
	w.Equal(tasks.Aborted, w.job(id).Status)

	deleted, next := w.add(), w.add()
	w.take()
	w.NoError(w.gateway.Store.Delete(t.Context(), deleted.Text()))
	w.Equal("delete", w.call("UpdatePercentage", deleted).Get("StopReason").Text())
	w.False(w.call("SetAbortedStatus", deleted).Get("IsStored").Bool())
	w.take()
	w.True(w.call("ResetJob", next, wsdl.String("JobType", "Index")).Get("IsStored").Bool(), "the deleted job's slot is free")
	w.Equal("Index", w.job(next).TypeName())
}

func TestWaitingCallEndsWithAJobOrWithTheGateway(t *testing.T) {
	t.Parallel()
	w := startWorkerService(t, "")
	answers := make(chan wsdl.Value)
	wait := func(machine string) {
		go func() {
			result, _ := w.try("GetNewJobs", wsdl.String("WorkerName", machine), wsdl.String("JobType", "Ocr"), wsdl.Int("WaitSeconds", 50))
			answers <- result
		}()
		testbed.Until(t, "the machine is listed", func() bool {
			fleet, _ := workers.Of(w.gateway.Store).Fleet(t.Context())
			return len(fleet.Workers) > 0 && fleet.Workers[0].Name == machine
		})
	}
	wait("B")
	id := w.add()
	w.Equal(id.Text(), (<-answers).Get("Jobs").Parts()[0].Get("ID").Text())

	wait("A")
	w.gateway.Stop()
	w.Equal("empty", (<-answers).Get("Reason").Text())
}

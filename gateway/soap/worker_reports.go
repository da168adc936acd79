package soap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

func (s workerService) renew(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	progress, err := readProgress(request)
	if err != nil {
		return nil, err
	}
	order := tasks.StopForDelete
	token, err := s.tokenOf(ctx, request)
	if err == nil {
		order, err = s.store.Renew(ctx, token, progress)
	}
	return []wsdl.Value{wsdl.Bool("MustStop", order != tasks.Continue), wsdl.String("StopReason", string(order))}, unlessNotFound(err)
}

func (s workerService) finish(outcome tasks.Outcome) Handler {
	return func(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
		result, err := readResult(outcome, request)
		if err != nil {
			return nil, err
		}
		reply := []wsdl.Value{wsdl.Bool("IsStored", false)}
		token, err := s.tokenOf(ctx, request)
		if err == nil && outcome == tasks.RunFailed {
			result, err = s.withRetryDelay(ctx, request.Get("ID").Text(), result)
		}
		if err == nil {
			reply, err = s.endRun(ctx, token, request, result)
		}
		return reply, unlessNotFound(err)
	}
}

// endRun also takes the next job, for a caller who asks for one.
func (s workerService) endRun(ctx context.Context, token string, request wsdl.Value, result tasks.Result) ([]wsdl.Value, error) {
	id, next := request.Get("ID").Text(), request.Get("Next")
	if next.IsNil() {
		stored, err := s.store.Finish(ctx, token, id, result)
		return []wsdl.Value{wsdl.Bool("IsStored", stored)}, err
	}
	t, err := s.newTaking(next)
	if err == nil && !t.bringsTerms() {
		err = fmt.Errorf("%w: it needs Terms", tasks.ErrInvalid)
	}
	if err != nil {
		return nil, fmt.Errorf("in Next: %w", err)
	}
	relayed, err := s.store.Relay(context.WithoutCancel(ctx), token, id, result, t.claim)
	reply := []wsdl.Value{wsdl.Bool("IsStored", relayed.Stored), wsdl.Bool("IsNextSpent", relayed.TokenSpent)}
	if relayed.Next != nil {
		reply = append(reply, t.describe(relayed.Next))
	}
	return reply, err
}

// tokenOf fences a caller that has no run token by the job's id and its machine's name.
func (s workerService) tokenOf(ctx context.Context, request wsdl.Value) (string, error) {
	if token := request.Get("RunToken").Text(); token != "" {
		return token, nil
	}
	machine, err := machineOf(request)
	if err != nil {
		return "", fmt.Errorf("without a RunToken: %w", err)
	}
	return s.store.TokenOf(ctx, request.Get("ID").Text(), machine)
}

// withRetryDelay follows the published settings of the machine that runs the job.
func (s workerService) withRetryDelay(ctx context.Context, id string, result tasks.Result) (tasks.Result, error) {
	job, err := s.store.Get(ctx, id)
	if err != nil || job.Worker == nil {
		return result, unlessNotFound(err)
	}
	orders, err := s.ordersFor(ctx, *job.Worker)
	settings, _ := orders.workers.TypeFor(*job.Worker, job.TypeName())
	return settings.WithRetryDelay(result, job.Attempts), err
}

func readProgress(request wsdl.Value) (progress tasks.Progress, err error) {
	if percent := request.Get("Percentage"); !percent.IsNil() && percent.Int() >= 0 {
		progress.Percent = new(int(percent.Int()))
	}
	var badNote, badMessages error
	progress.Note, badNote = request.Exact("WorkerMetadata")
	progress.Messages, badMessages = request.Exact("Messages")
	if err := errors.Join(badNote, badMessages); err != nil {
		return progress, fmt.Errorf("%w: %w", tasks.ErrInvalid, err)
	}
	return progress, nil
}

func readResult(outcome tasks.Outcome, request wsdl.Value) (tasks.Result, error) {
	progress, badProgress := readProgress(request)
	if request.Get("Percentage").Int() == 0 {
		// A .NET caller sends 0 for a number that it has not set.
		progress.Percent = nil
	}
	metadata, badMetadata := request.Exact("JobMetadata")
	report, badReport := request.Exact("Report")
	badText := errors.Join(badMetadata, badReport)
	if badText != nil {
		badText = fmt.Errorf("%w: %w", tasks.ErrInvalid, badText)
	}
	return tasks.Result{
		Outcome: outcome, Progress: progress, Metadata: metadata, Report: *cmp.Or(report, new("")),
		ErrorID: int32(request.Get("ErrorId").Int()), Error: request.Get("Message").Text(), NoRetry: request.Get("NoRetry").Bool(),
		RetryDelay: lengthOf(request.Get("RetryDelayMilliseconds"), time.Millisecond),
		ToBack:     request.Get("ToBack").Bool(), NextType: request.Get("JobType").Text(),
		CPUTime: lengthOf(request.Get("CpuMilliseconds"), time.Millisecond), PeakMemory: request.Get("PeakMemory").Int(),
	}, cmp.Or(badProgress, badText)
}

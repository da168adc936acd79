package workerservice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/wsdl"
)

func (s service) renew(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	progress, err := readProgress(request)
	if err != nil {
		return nil, err
	}
	stopReason := runs.StopForDelete
	token, err := s.tokenOf(ctx, request)
	if err == nil {
		stopReason, err = runs.Of(s.store).Renew(ctx, token, progress)
	}
	return []wsdl.Value{wsdl.Bool("MustStop", stopReason != runs.Continue), wsdl.String("StopReason", string(stopReason))}, soap.UnlessNotFound(err)
}

func (s service) finish(outcome tasks.Outcome) soap.Handler {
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
		return reply, soap.UnlessNotFound(err)
	}
}

// endRun also takes the next job, for a caller who asks for one.
func (s service) endRun(ctx context.Context, token string, request wsdl.Value, result runs.Result) ([]wsdl.Value, error) {
	id, next := request.Get("ID").Text(), request.Get("Next")
	if next.IsNil() {
		stored, err := runs.Of(s.store).Finish(ctx, token, id, result)
		return []wsdl.Value{wsdl.Bool("IsStored", stored)}, err
	}
	c, err := s.newClaimCall(next)
	if err == nil && !c.useOwnTerms() {
		err = fmt.Errorf("%w: it needs Terms", tasks.ErrInvalid)
	}
	if err != nil {
		return nil, fmt.Errorf("in Next: %w", err)
	}
	finished, err := runs.Of(s.store).FinishAndClaim(context.WithoutCancel(ctx), token, id, result, c.claim)
	reply := []wsdl.Value{wsdl.Bool("IsStored", finished.Stored), wsdl.Bool("IsNextSpent", finished.TokenSpent)}
	if finished.Next != nil {
		reply = append(reply, c.describe(finished.Next))
	}
	return reply, err
}

// tokenOf fences a caller that has no run token by the job's id and its machine's name.
func (s service) tokenOf(ctx context.Context, request wsdl.Value) (string, error) {
	if token := request.Get("RunToken").Text(); token != "" {
		return token, nil
	}
	machine, err := machineOf(request)
	if err != nil {
		return "", fmt.Errorf("without a RunToken: %w", err)
	}
	return runs.Of(s.store).TokenOf(ctx, request.Get("ID").Text(), machine)
}

// withRetryDelay follows the published settings of the machine that runs the job.
func (s service) withRetryDelay(ctx context.Context, id string, result runs.Result) (runs.Result, error) {
	job, err := s.store.Get(ctx, id)
	if err != nil || job.Worker == nil {
		return result, soap.UnlessNotFound(err)
	}
	state, err := s.machineState(ctx, *job.Worker)
	settings, _ := state.workers.TypeFor(*job.Worker, job.TypeName())
	return settings.WithRetryDelay(result, job.Attempts), err
}

func readProgress(request wsdl.Value) (progress runs.Progress, err error) {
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

func readResult(outcome tasks.Outcome, request wsdl.Value) (runs.Result, error) {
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
	return runs.Result{
		Outcome: outcome, Progress: progress, Metadata: metadata, Report: *cmp.Or(report, new("")),
		ErrorID: int32(request.Get("ErrorId").Int()), Error: request.Get("Message").Text(), NoRetry: request.Get("NoRetry").Bool(),
		RetryDelay: durationOf(request.Get("RetryDelayMilliseconds"), time.Millisecond),
		ToBack:     request.Get("ToBack").Bool(), NextType: request.Get("JobType").Text(),
		CPUTime: durationOf(request.Get("CpuMilliseconds"), time.Millisecond), PeakMemory: request.Get("PeakMemory").Int(),
	}, cmp.Or(badProgress, badText)
}

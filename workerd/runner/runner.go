// Package runner carries out one run of one job. It fetches and fills in what the
// handler needs, supervises the child process, keeps the lease, and works out the
// result. Which job to run, and when, is for package workerd to decide.
package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/folders"
	"github.com/jobgate/jobgate/workerd/paths"
	"github.com/jobgate/jobgate/workerd/process"
)

// Store takes the progress of runs, and says when one must stop.
type Store interface {
	Renew(ctx context.Context, token string, progress runs.Progress) (runs.StopReason, error)
	Limits() tasks.Limits
}

// Runner is what all runs of one machine share.
type Runner struct {
	// Settings gives the machine's name, the lease and the grace. Its handlers and paths are not used.
	Settings   settings.Workerd
	Store      Store
	Supervisor *process.Supervisor
	Paths      *paths.Monitor
	Log        *slog.Logger
	// Shutdown closes when running jobs must stop.
	Shutdown <-chan struct{}

	// These are nil where the store is not in reach. No run can then have a file from a shared folder, or add parts.
	Direct   *tasks.Store
	Folders  *folders.Set
	AddParts func(ctx context.Context, token string, earlier int, parts []string) error

	// These, unless nil, are shown each command that is to start, and all that it prints.
	Starting func(command, variables []string)
	Printed  func(output []byte)
}

// renewEvery lets two renewals fail before the lease is lost.
func (r *Runner) renewEvery() time.Duration { return r.Settings.Lease / 3 }

// retryDelay is the wait before a call to the store is sent again.
func (r *Runner) retryDelay(failures int) time.Duration {
	return backoff.Delay(20*time.Millisecond, r.renewRetry(), failures)
}

func (r *Runner) renewRetry() time.Duration { return min(r.Settings.Lease/8, time.Second) }

// CallTimeout bounds a call to the store, so that one dead connection cannot use up a lease.
// It grows with each failure, so that a large job gets through a slow link.
func (r *Runner) CallTimeout(failures int) time.Duration {
	return backoff.Delay(max(r.renewEvery(), time.Second), 10*time.Minute, failures+1)
}

// retry repeats a call to the store until it is done, or the wait after a failure gives up.
func (r *Runner) retry(ctx context.Context, call func(context.Context) (done bool), wait func(failures int) (again bool)) (failures int) {
	for {
		bounded, cancel := context.WithTimeout(ctx, r.CallTimeout(failures))
		done := call(bounded)
		cancel()
		if done {
			return failures
		}
		if failures++; !wait(failures) {
			return failures
		}
	}
}

// retryUntilDone repeats a call to the store until it is done or ctx ends.
func (r *Runner) retryUntilDone(ctx context.Context, call func(context.Context) (done bool)) {
	r.retry(ctx, call, func(failures int) bool { return backoff.Sleep(ctx, r.retryDelay(failures)) })
}

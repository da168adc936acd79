// Package try runs one job through its handler, with a terminal in place of the store.
package try

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/paths"
	"github.com/jobgate/jobgate/workerd/process"
	"github.com/jobgate/jobgate/workerd/runner"
)

// Run returns the job's final metadata, or an error with the exit code of its outcome.
func Run(ctx context.Context, config *settings.Config, jobType, metadata string, on *screen.Screen) (string, error) {
	daemon := config.Workerd
	handler, err := findHandler(daemon.Handlers, jobType)
	if err != nil {
		return "", err
	}
	if err := config.Limits.CheckMetadata(metadata); err != nil {
		return "", exit.Refused.Errorf("%w", err)
	}
	// What a daemon would log becomes this command's error.
	log := slog.New(slog.DiscardHandler)
	supervisor, err := process.NewSupervisor(log, "")
	if err != nil {
		return "", err
	}
	defer supervisor.Close()
	d := newDisplay(ctx, on, config.Limits.Limits)
	machine := &runner.Runner{
		Settings: daemon, Store: d, Supervisor: supervisor, Paths: paths.NewMonitor(log, func() {}), Log: log,
		AddParts: d.showParts, Starting: d.showCommand, Printed: d.showOutput,
	}
	machine.Paths.SetMap(daemon.Paths)
	interrupted := make(chan struct{}, 1)
	defer context.AfterFunc(ctx, func() { interrupted <- struct{}{} })()

	began := time.Now()
	run := &runner.Run{
		Run:      &runs.Run{Job: tasks.Job{ID: uuid.NewString(), Type: &jobType, Metadata: &metadata, Attempts: 1}},
		Program:  machine.NewProgram(handler, runner.Environment(config), jobType, func() {}),
		Cores:    handler.Cores.Of(cmp.Or(daemon.Cores, runtime.GOMAXPROCS(0))),
		RenewNow: interrupted, RenewedAt: began,
	}
	run.JobType, _ = config.Workers.TypeFor(daemon.Name, jobType)
	result := run.Execute()
	d.close(result)

	took := time.Since(began).Round(time.Millisecond)
	switch result.Outcome {
	case tasks.RunCompleted:
		on.Say("Completed in %s.", took)
	case tasks.RunPassedOn:
		on.Say("Passed on to the type %s in %s.", cmp.Or(result.NextType, jobType), took)
	case tasks.RunFailed:
		return "", exit.JobFailed.Errorf("the job failed: %s (error %d)", result.Error, result.ErrorID)
	case tasks.RunAborted:
		return "", exit.JobAborted.Errorf("the job was aborted")
	default:
		return "", fmt.Errorf("this machine cannot run the job, which a worker would return to its queue: %s", result.Error)
	}
	return *cmp.Or(result.Metadata, &metadata), nil
}

func findHandler(handlers []settings.Handler, jobType string) (found *settings.Handler, err error) {
	var names []string
	for i, handler := range handlers {
		if tasks.Queue(handler.Type) == tasks.Queue(jobType) || handler.Type == settings.EveryType && found == nil {
			found = &handlers[i]
		}
		names = append(names, handler.Type)
	}
	if found == nil {
		return nil, exit.NotFound.Errorf("workerd.handlers has no handler for %q; it has %s", jobType, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return found, nil
}

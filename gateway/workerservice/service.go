// Package workerservice has the operations of WorkerService.svc, through which workers
// take and finish jobs without access to the store.
package workerservice

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

const file = "WorkerService.svc"

// New returns the service. It keeps nothing, so a job that is taken
// through one gateway can be finished through another. Calls that wait for work
// return when stopping ends.
func New(stopping context.Context, store *tasks.Store, callers, readers *access.Guard) soap.Service {
	workers := service{store, stopping}
	return soap.Service{
		File:      file,
		Contracts: map[string]*wsdl.Contract{"": wsdl.WorkerService(wsdl.JobProcessor), "Cloud": wsdl.WorkerService(wsdl.Cloud)},
		Handlers: soap.Unwrapped(map[string]soap.Handler{
			"GetWorkerSettings":  workers.getWorkerSettings,
			"GetNewJobs":         workers.getNewJobs,
			"SetStartedStatus":   workers.renew,
			"UpdatePercentage":   workers.renew,
			"SetMessages":        workers.renew,
			"SetCompletedStatus": workers.finish(tasks.RunCompleted),
			"SetFailureStatus":   workers.finish(tasks.RunFailed),
			"SetAbortedStatus":   workers.finish(tasks.RunAborted),
			"GiveBackJob":        workers.finish(tasks.RunReturned),
			"ResetJob":           workers.finish(tasks.RunPassedOn),
			"WaitForJobs":        workers.waitForJobs,
			"CheckRuns":          workers.checkRuns,
			"NameJobTypes":       workers.nameJobTypes,
			"SendHeartbeat":      workers.sendHeartbeat,
		}),
		Callers: callers,
		Readers: readers,
	}
}

type service struct {
	store    *tasks.Store
	stopping context.Context
}

// machineState is what operators have set for a machine.
type machineState struct {
	name    string
	paused  bool
	workers *settings.Workers // nil if none are published
}

func (s service) machineState(ctx context.Context, name string) (machineState, error) {
	stored, err := workers.Of(s.store).MachineControls(ctx, name)
	state := machineState{name: name, paused: stored.Paused}
	if err == nil && len(stored.Settings) > 0 {
		state.workers, err = settings.DecodeWorkers(stored.Settings)
	}
	return state, err
}

func (m machineState) checkPeriod() time.Duration {
	own, _ := m.workers.For(m.name)
	return cmp.Or(own.NewJobCheckPeriod, 5*time.Second)
}

func machineOf(request wsdl.Value) (string, error) {
	const longest = 255
	name := request.Get("WorkerName").Text()
	if tasks.Fold(name) == "" || len(name) > longest {
		return "", fmt.Errorf("%w: WorkerName must name the caller's machine, in at most %d bytes", tasks.ErrInvalid, longest)
	}
	return name, nil
}

func (s service) getWorkerSettings(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	machine, err := machineOf(request)
	if err != nil {
		return nil, err
	}
	state, err := s.machineState(ctx, machine)
	own, _ := state.workers.For(machine)
	jobTypes := make([]wsdl.Value, len(own.JobTypes))
	for i, t := range own.JobTypes {
		jobTypes[i] = wsdl.Record("",
			wsdl.String("Name", t.Name),
			wsdl.Int("MaxNumberOfJobs", int64(t.MaxNumberOfJobs)),
			wsdl.Int("CpuThreshold", int64(t.CPUThreshold)),
			wsdl.Bool("UseCpuThreshold", t.UseCPUThreshold),
			seconds("ProgressRate", t.ProgressRate),
			seconds("AssumeHangAfter", hangAfter(t)),
			wsdl.Int("Attempts", int64(t.Attempts)))
	}
	return []wsdl.Value{
		wsdl.Bool("IsPaused", state.paused), seconds("NewJobCheckPeriod", state.checkPeriod()), wsdl.List("JobTypes", jobTypes...),
	}, err
}

func hangAfter(t settings.JobType) time.Duration {
	return *cmp.Or(t.AssumeHangAfter, new(settings.DefaultHangAfter))
}

// seconds rounds up, since zero often means "off".
func seconds(name string, length time.Duration) wsdl.Value {
	return wsdl.Int(name, int64((length+time.Second-1)/time.Second))
}

// durationOf reads a caller's length of time, kept between zero and a year.
func durationOf(value wsdl.Value, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(max(value.Int(), 0), int64(year/unit))) * unit
}

func (s service) checkRuns(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	tokens, err := runs.Of(s.store).RunsToStop(ctx, request.Get("RunTokens").Strings())
	return []wsdl.Value{wsdl.Strings("MustStop", tokens)}, err
}

func (s service) nameJobTypes(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	return nil, workers.Of(s.store).NameTypes(ctx, request.Get("JobTypes").Strings())
}

func (s service) sendHeartbeat(ctx context.Context, request wsdl.Value) ([]wsdl.Value, error) {
	var daemon workers.Worker
	if err := json.Unmarshal([]byte(request.Get("Daemon").Text()), &daemon); err != nil {
		return nil, fmt.Errorf("%w: Daemon: %w", tasks.ErrInvalid, err)
	}
	reply, err := workers.Of(s.store).Heartbeat(ctx, daemon, durationOf(request.Get("LastsSeconds"), time.Second), request.Get("SettingsVersion").Text())
	return []wsdl.Value{
		wsdl.Bool("IsPaused", reply.Paused),
		wsdl.String("SettingsVersion", reply.SettingsVersion),
		wsdl.String("Settings", string(reply.Settings)),
	}, err
}

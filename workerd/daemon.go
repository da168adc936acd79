// Package workerd is the worker daemon. It decides which job starts when, as its
// settings and the machine's load allow, and stores each outcome. Package runner
// carries out the runs.
//
// Each job type has a dispatcher, which checks admission and then claims a job.
package workerd

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd/cpugate"
	"github.com/jobgate/jobgate/workerd/folders"
	"github.com/jobgate/jobgate/workerd/internal/wake"
	"github.com/jobgate/jobgate/workerd/paths"
	"github.com/jobgate/jobgate/workerd/process"
	"github.com/jobgate/jobgate/workerd/runner"
)

// Store is what a daemon needs of the job store. Direct has it in Redis, and
// *remote.Store through a gateway.
type Store interface {
	runner.Store
	Claim(context.Context, runs.Claim) (*runs.Run, runs.NoJobReason, error)
	AwaitWork(ctx context.Context, jobType string)
	Finish(ctx context.Context, token, jobID string, result runs.Result) (stored bool, err error)
	FinishAndClaim(ctx context.Context, token, jobID string, result runs.Result, next runs.Claim) (runs.FinishAndClaimReply, error)
	Listen(context.Context, workers.Listener)
	Heartbeat(ctx context.Context, state workers.Worker, lasts time.Duration, settingsVersion string) (workers.HeartbeatReply, error)
	NameTypes(ctx context.Context, jobTypes []string) error
}

// Direct returns the Store of a daemon that is connected to Redis.
func Direct(store *tasks.Store) Store { return directStore{runs.Of(store), workers.Of(store), store} }

type (
	runStore    = runs.Store
	workerStore = workers.Store
)

type directStore struct {
	*runStore
	*workerStore
	jobs *tasks.Store
}

func (d directStore) Limits() tasks.Limits { return d.jobs.Limits() }

// Daemon is one worker daemon.
type Daemon struct {
	config *settings.Config // as at the start
	store  Store
	log    *slog.Logger

	id        string
	startedAt time.Time
	gate      *cpugate.Gate
	runner    *runner.Runner
	metrics   *metrics
	planner   planner

	// heartbeatNow and heartbeatSoon ask for a heartbeat, to hear news and to tell some.
	heartbeatNow, heartbeatSoon wake.Signal
	// shutdown closes when running jobs must stop, after any drain time.
	shutdown chan struct{}
	// dispatching are the goroutines that start runs, and running those that carry them out.
	dispatching, running sync.WaitGroup

	mu          sync.Mutex
	dispatchers map[string]*dispatcher // by queue
	claims      map[string]*claim      // by token
	idleSeries  []runs.TokenSeries     // those whose last run is over
	paused      bool                   // by an operator, for the whole machine
	suspended   bool                   // by the service manager, for this daemon
	stopping    bool
}

// New returns a daemon for the handlers in a configuration.
func New(config *settings.Config, store Store, log *slog.Logger) *Daemon {
	d := &Daemon{
		config: config, store: store, log: log, id: rand.Text(), startedAt: time.Now().UTC(), gate: cpugate.New(),
		heartbeatNow: wake.New(), heartbeatSoon: wake.New(), shutdown: make(chan struct{}),
		dispatchers: map[string]*dispatcher{}, claims: map[string]*claim{},
	}
	d.metrics, d.planner.daemon, d.planner.own = newMetrics(d), d, config.Workers
	d.runner = &runner.Runner{Settings: config.Workerd, Store: store, Log: log, Shutdown: d.shutdown}
	d.runner.Paths = paths.NewMonitor(log, func() {
		d.wakeDispatchers()
		d.heartbeatSoon.Raise()
	})
	if direct, isDirect := store.(directStore); isDirect {
		d.runner.Direct, d.runner.AddParts, d.runner.Folders = direct.jobs, direct.AddParts, folders.New(config, direct.jobs, log, d.folderCapacity)
	}
	d.Reload(config)
	return d
}

// Run works until ctx ends. It then lets running jobs finish for the drain time,
// stops the rest, and returns them to their queues.
func (d *Daemon) Run(ctx context.Context) (err error) {
	if d.runner.Supervisor, err = process.NewSupervisor(d.log, d.config.DataDir); err != nil {
		return err
	}
	defer d.runner.Supervisor.Close()

	// The first heartbeat comes before any claim, so a paused machine stays paused.
	heartbeat := &heartbeat{daemon: d}
	if err := heartbeat.send(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	d.planner.change(func() {
		d.planner.start = func(p *dispatcher) { d.dispatching.Go(func() { p.run(ctx) }) }
	})
	// Stopping jobs still need notices and a listing, so these outlast ctx.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	helpers.Go(func() { heartbeat.run(background) })
	helpers.Go(func() { d.listen(background) })
	helpers.Go(func() { d.runner.Paths.Run(ctx) })
	helpers.Go(func() { d.gate.Run(background, func() { d.wakeDispatchers(workers.HoldCPU) }) })
	if d.runner.Folders != nil {
		helpers.Go(func() { d.runner.Folders.Run(ctx, func() { <-background.Done() }) })
	}

	<-ctx.Done()
	d.drain()
	stopBackground()
	helpers.Wait()
	return nil
}

func (d *Daemon) drain() {
	d.mu.Lock()
	d.stopping = true
	d.mu.Unlock()
	d.heartbeatSoon.Raise()
	drained := time.AfterFunc(d.config.Workerd.Drain, func() { close(d.shutdown) })
	defer drained.Stop()
	d.dispatching.Wait()
	d.running.Wait()
}

// Reload takes the handlers, paths and folders of edited settings. Running jobs finish on their old handler.
func (d *Daemon) Reload(config *settings.Config) {
	d.runner.Paths.SetMap(config.Workerd.Paths)
	if d.runner.Folders != nil {
		d.runner.Folders.Update(config.Folders)
	}
	// The secrets that the daemon has started with are still in use.
	environment := runner.Environment(d.config, config)
	d.planner.change(func() { d.planner.handlers, d.planner.environment = config.Workerd.Handlers, environment })
}

// SetOwnSettings replaces the worker settings from this daemon's own file, which
// apply while a gateway has published none.
func (d *Daemon) SetOwnSettings(workers *settings.Workers) {
	d.planner.change(func() { d.planner.own = workers })
}

// Suspend makes this daemon take no new jobs, or take them again. Unlike the pause
// of a machine, it ends with the daemon.
func (d *Daemon) Suspend(suspended bool) {
	d.mu.Lock()
	d.suspended = suspended
	d.mu.Unlock()
	d.wakeDispatchers()
	d.heartbeatSoon.Raise()
}

func (d *Daemon) isPaused() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.paused || d.suspended
}

func (d *Daemon) isStopping() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stopping
}

// wakeDispatchers makes those with one of the holds check their admission again.
// Given no holds, it wakes them all.
func (d *Daemon) wakeDispatchers(holds ...workers.Hold) {
	for _, p := range d.allDispatchers() {
		p.wake(holds...)
	}
}

// listen passes the store's notices to the runs that they concern.
func (d *Daemon) listen(ctx context.Context) {
	d.store.Listen(ctx, workers.Listener{
		Run: func(token string) {
			d.mu.Lock()
			defer d.mu.Unlock()
			if c := d.claims[token]; c != nil {
				c.notices.Raise()
			}
		},
		Controls: d.heartbeatNow.Raise,
		Connected: func() {
			d.heartbeatNow.Raise()
			d.mu.Lock()
			defer d.mu.Unlock()
			for _, c := range d.claims {
				c.notices.Raise()
			}
		},
	})
}

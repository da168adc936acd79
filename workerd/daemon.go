// Package workerd is the worker daemon. It takes jobs from the store as its
// settings and the machine's load allow, and runs each in a child process.
//
// A lane serves one job type: it admits, claims and starts runs. A run
// supervises one child, keeps its lease, and stores its outcome.
package workerd

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/cpugate"
	"github.com/jobgate/jobgate/workerd/process"
)

// Store is what a daemon needs of the job store. *tasks.Store has it directly, and
// *remote.Store through a gateway.
type Store interface {
	Claim(context.Context, tasks.Claim) (*tasks.Run, tasks.Miss, error)
	AwaitWork(ctx context.Context, jobType string)
	Renew(ctx context.Context, token string, progress tasks.Progress) (tasks.Order, error)
	Finish(ctx context.Context, token, jobID string, result tasks.Result) (stored bool, err error)
	Relay(ctx context.Context, token, jobID string, result tasks.Result, next tasks.Claim) (tasks.Relayed, error)
	Listen(context.Context, tasks.Listener)
	Heartbeat(ctx context.Context, state tasks.Worker, lasts time.Duration, settingsVersion string) (tasks.Orders, error)
	NameTypes(ctx context.Context, jobTypes []string) error
	Limits() tasks.Limits
}

// Daemon is one worker daemon.
type Daemon struct {
	config *settings.Config
	store  Store
	// direct is nil in a daemon that works through a gateway.
	direct *tasks.Store
	log    *slog.Logger

	id          string
	startedAt   time.Time
	environment []string
	gate        *cpugate.Gate
	supervisor  *process.Supervisor
	metrics     *metrics
	intake      *intake

	// newOrders asks for a heartbeat now; newState, for one soon.
	newOrders, newState signal
	// shutdown closes when running jobs must stop, after any drain time.
	shutdown chan struct{}
	// takers are the goroutines that start work, and running those that do it.
	takers, running sync.WaitGroup

	mu        sync.Mutex
	lanes     map[string]*lane // by queue
	runs      map[string]*run  // by token, from before the claim
	own       *settings.Workers
	paused    bool // by an operator, for the whole machine
	suspended bool // by the service manager, for this daemon
	stopping  bool

	// idleSeries are those whose last run is over.
	idleSeries []tasks.TokenSeries
}

// New returns a daemon for the handlers in a configuration.
func New(config *settings.Config, store Store, log *slog.Logger) *Daemon {
	d := &Daemon{
		config: config, store: store, log: log,
		id: rand.Text(), startedAt: time.Now().UTC(), environment: inheritedEnvironment(config), gate: cpugate.New(),
		newOrders: newSignal(), newState: newSignal(), shutdown: make(chan struct{}),
		lanes: map[string]*lane{}, runs: map[string]*run{}, own: config.Workers,
	}
	d.direct, _ = store.(*tasks.Store)
	d.metrics, d.intake = newMetrics(d), newIntake(d)
	return d
}

// Run works until ctx ends. It then lets running jobs finish for the drain time,
// stops the rest, and returns them to their queues.
func (d *Daemon) Run(ctx context.Context) (err error) {
	if d.supervisor, err = process.NewSupervisor(d.log, d.config.DataDir); err != nil {
		return err
	}
	defer d.supervisor.Close()

	// The first orders come before any claim, so a paused machine stays paused.
	orders := &orders{daemon: d, taking: ctx}
	if err := orders.fetch(context.WithoutCancel(ctx)); err != nil && orders.plan == nil {
		// With a plan, lanes are at work already, and the next heartbeat does the rest.
		return err
	}
	// Stopping jobs still need notices and a listing, so these outlast ctx.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	helpers.Go(func() { orders.follow(background) })
	helpers.Go(func() { d.listen(background) })
	helpers.Go(func() { d.intake.Run(ctx) })
	helpers.Go(func() { d.gate.Run(background, func() { d.stirLanes(tasks.HoldCPU) }) })

	<-ctx.Done()
	d.stop()
	stopBackground()
	helpers.Wait()
	return nil
}

func (d *Daemon) stop() {
	d.mu.Lock()
	d.stopping = true
	d.mu.Unlock()
	d.newState.raise()
	drained := time.AfterFunc(d.config.Workerd.Drain, func() { close(d.shutdown) })
	defer drained.Stop()
	d.takers.Wait()
	d.running.Wait()
}

// SetOwnSettings replaces the worker settings from this daemon's own file, which
// apply while a gateway has published none.
func (d *Daemon) SetOwnSettings(workers *settings.Workers) {
	d.mu.Lock()
	d.own = workers
	d.mu.Unlock()
	d.newOrders.raise()
}

// Suspend makes this daemon take no new jobs, or take them again. Unlike the pause
// of a machine, it ends with the daemon.
func (d *Daemon) Suspend(suspended bool) {
	d.mu.Lock()
	d.suspended = suspended
	d.mu.Unlock()
	d.stirLanes()
	d.newState.raise()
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

// stirLanes makes the lanes with one of the holds check their admission again.
// Given no holds, it stirs every lane.
func (d *Daemon) stirLanes(holds ...tasks.Hold) {
	for _, l := range d.allLanes() {
		l.stir(holds...)
	}
}

// listen passes the store's notices to the runs that they concern.
func (d *Daemon) listen(ctx context.Context) {
	d.store.Listen(ctx, tasks.Listener{
		Run: func(token string) {
			d.mu.Lock()
			defer d.mu.Unlock()
			if r := d.runs[token]; r != nil {
				r.nudged.raise()
			}
		},
		Orders: d.newOrders.raise,
		Connected: func() {
			d.newOrders.raise()
			d.mu.Lock()
			defer d.mu.Unlock()
			for _, r := range d.runs {
				r.nudged.raise()
			}
		},
	})
}

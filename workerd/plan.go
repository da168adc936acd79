package workerd

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/runner"
)

// Match is a job type that a daemon has a handler for. The zero value is none.
type Match struct {
	settings.JobType
	Handler *settings.Handler
	// Listed is false if the worker settings do not give the machine the type.
	Listed bool
}

// Plan matches a machine's handlers with the worker settings, by queue.
func Plan(machine string, handlers []settings.Handler, workers *settings.Workers) map[string]Match {
	plan := map[string]Match{}
	serve := func(handler *settings.Handler, name string) {
		queue, m := tasks.Queue(name), Match{Handler: handler}
		m.JobType, m.Listed = workers.TypeFor(machine, name)
		m.UseCPUThreshold = m.UseCPUThreshold && handler.Cores == ""
		if _, taken := plan[queue]; !taken || handler.Type != settings.EveryType {
			plan[queue] = m
		}
	}
	for i := range handlers {
		handler := &handlers[i]
		if handler.Type != settings.EveryType {
			serve(handler, handler.Type)
			continue
		}
		serve(handler, "")
		own, _ := workers.For(machine)
		for _, jobType := range own.JobTypes {
			serve(handler, jobType.Name)
		}
	}
	return plan
}

// assignment is what a dispatcher serves. Runs keep the one that they started with.
type assignment struct {
	Match
	environment []string
	program     *runner.Program // nil if there is no handler
}

// planner keeps the dispatchers in step with the settings that can change while the daemon runs.
type planner struct {
	daemon *Daemon

	mu          sync.Mutex
	start       func(*dispatcher) // nil until jobs may start
	handlers    []settings.Handler
	environment []string
	// The daemon's own worker settings apply while a gateway has published none.
	own, published *settings.Workers
	// typeNames are those that any machine lists, or this one serves.
	typeNames []string
}

// change makes an edit, and gives each dispatcher its assignment.
func (l *planner) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if edit(); l.start == nil {
		return
	}
	d, workers := l.daemon, l.own
	if l.published != nil && len(l.published.Machines) > 0 {
		workers = l.published
	}
	plan := Plan(d.config.Workerd.Name, l.handlers, workers)
	l.typeNames = workers.TypeNames()
	d.mu.Lock()
	for queue, m := range plan {
		if m.Listed {
			l.typeNames = append(l.typeNames, m.Name)
		}
		if d.dispatchers[queue] == nil && !d.stopping {
			d.dispatchers[queue] = &dispatcher{daemon: d, log: d.log.With("type", m.Name), endIteration: func() {}}
			l.start(d.dispatchers[queue])
		}
	}
	dispatchers := maps.Clone(d.dispatchers)
	d.mu.Unlock()
	for _, queue := range slices.Sorted(maps.Keys(dispatchers)) {
		dispatchers[queue].assign(plan[queue], l.environment)
	}
	d.heartbeatNow.Raise()
}

func (l *planner) currentTypeNames() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.typeNames
}

func (p *dispatcher) assign(m Match, environment []string) {
	d := p.daemon
	before, _, _ := p.current()
	a := assignment{Match: m, environment: environment}
	switch {
	case m.Handler == nil:
	case reflect.DeepEqual(m.Handler, before.Handler) && slices.Equal(environment, before.environment):
		a.program = before.program
	default:
		a.program = d.runner.NewProgram(m.Handler, environment, m.Name, func() { p.wake() })
	}
	if a.program == before.program && reflect.DeepEqual(m, before.Match) {
		return
	}
	p.mu.Lock()
	p.assignment = a
	p.mu.Unlock()
	p.wake()
	switch {
	case m.Handler == nil:
		p.log.Warn("taking no jobs: this machine no longer has a handler or worker settings for this type")
	case !m.Listed:
		p.log.Warn("taking no jobs: the worker settings do not list this type for this machine", "machine", d.config.Workerd.Name)
	case m.UseCPUThreshold:
		p.log.Info("serving", "cpu_threshold", m.CPUThreshold, "max_jobs", d.slots(a))
	default:
		p.log.Info("serving", "max_jobs", d.slots(a))
	}
}

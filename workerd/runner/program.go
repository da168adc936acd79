package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

// Program is one version of a handler on this machine, for one job type. An edit
// of the handler makes a new one, and running jobs keep the old.
type Program struct {
	runner      *Runner
	handler     *settings.Handler
	environment []string
	breaker     *breaker
	pool        *warmPool
}

// NewProgram takes what Environment has returned. It calls changed when Ready may have another answer.
func (r *Runner) NewProgram(handler *settings.Handler, environment []string, jobType string, changed func()) *Program {
	p, log := &Program{runner: r, handler: handler, environment: environment}, r.Log.With("type", jobType)
	p.breaker = newBreaker(p.spec(handler, handler.Command, nil), log, changed)
	p.pool = newWarmPool(p, log, changed)
	return p
}

// Ready reports whether the program is likely to start. If not, ask again after RecheckIn.
func (p *Program) Ready() bool { return p.breaker.ready() && p.pool.problem() == "" }

// RecheckIn is how long a program that is not ready will stay so at least.
func (p *Program) RecheckIn() time.Duration { return p.breaker.recheckIn() }

// Problem says why the program does not start, or did not lately.
func (p *Program) Problem() string { return cmp.Or(p.breaker.problem(), p.pool.problem()) }

// Begin notes a run, so that a program in doubt gets one at a time. Call end when that has ended.
func (p *Program) Begin() (end func()) { return p.breaker.beginProbe() }

// KeepWarm keeps the processes of a prestart handler waiting until ctx ends. size
// says how many are wanted and how many may stay; call Resize when that changes.
func (p *Program) KeepWarm(ctx context.Context, size func() (wanted, most int)) {
	if p.handler.Prestart {
		p.pool.run(ctx, size)
	}
}

// Resize makes KeepWarm ask for its size again.
func (p *Program) Resize() { p.pool.resize.Raise() }

// spec describes a process of the handler, whose fields may have been filled in. Without facts, it is one that waits for its job.
func (p *Program) spec(filled *settings.Handler, command []string, facts *job.Facts) process.Spec {
	return process.Spec{
		Command: command, Dir: filled.Dir, Env: slices.Concat(p.environment, filled.Env, factVariables(facts)),
		LongestReport: longestReport(p.runner.Store.Limits()),
	}
}

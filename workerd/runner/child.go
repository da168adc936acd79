package runner

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/output"
	"github.com/jobgate/jobgate/workerd/process"
)

// child is a job program's process, and all that it has said. Its output is read
// from the start, whatever the store is doing, so it never blocks on a pipe.
type child struct {
	*process.Process
	*runState
	startedAt time.Time
	pipes     sync.WaitGroup

	// These belong to the goroutines that read the pipes, until wait has returned.
	stdout, stderr output.Log
	result         *output.Result // nil unless stdout is the job's result
}

// startChild starts a process, and calls prepare before anything that it says is read.
func (p *Program) startChild(spec process.Spec, prepare func(*child)) (*child, error) {
	runner, handler := p.runner, p.handler
	started, err := runner.Supervisor.Start(spec)
	if err != nil {
		return nil, err
	}
	c := &child{Process: started, runState: newRunState(handler.Progress, runner.Store.Limits()), startedAt: time.Now()}
	c.printed = runner.Printed
	if handler.Result == settings.ResultStdout {
		c.result = &output.Result{Limit: c.limits.Metadata}
	}
	prepare(c)
	c.pipes.Go(func() { c.readOutput("stdout", c.Stdout, &c.stdout, c.result) })
	c.pipes.Go(func() { c.readOutput("stderr", c.Stderr, &c.stderr, nil) })
	c.pipes.Go(func() { c.readReports(c.Reports) })
	return c, nil
}

func sendJob(in process.Input, facts job.Facts, metadata string) {
	sendLine(in, facts)
	in.Feed(metadata)
}

// sendLine sends a line on the report channel, which a job may ignore or close.
func sendLine(in process.Input, line any) {
	encoded, _ := json.Marshal(line)
	_ = in.Send(encoded)
}

func (c *child) hasExited() bool {
	select {
	case <-c.Exited():
		return true
	default:
		return false
	}
}

// wait returns when the process has ended and everything it wrote has been read.
func (c *child) wait() process.Exit {
	<-c.Exited()
	c.pipes.Wait()
	c.Close()
	return c.Exit()
}

// describe words an exit for a failure message.
func (c *child) describe(exit process.Exit) string {
	if exit.Signal != "" {
		said, _ := output.Explain(&c.stdout, &c.stderr)
		return withOutput(fmt.Sprintf("The job's process was ended by %s.", exit.Signal), said)
	}
	return c.causeOr(fmt.Sprintf("The job's process exited with code %d.", exit.Code))
}

// causeOr returns the cause that the process printed, or else a sentence and what it did print.
func (c *child) causeOr(sentence string) string {
	said, isCause := output.Explain(&c.stdout, &c.stderr)
	if isCause {
		return said
	}
	return withOutput(sentence, said)
}

func withOutput(sentence, said string) string {
	if said == "" {
		return sentence
	}
	return sentence + " It wrote: " + said
}

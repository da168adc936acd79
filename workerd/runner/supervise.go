package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/progress"
)

// A job's memory is read often if it has a limit, and otherwise only to learn its peak.
const memoryCheckEvery, memorySampleEvery = 200 * time.Millisecond, 2 * time.Second

// hangChecks is how often a process is looked at within its AssumeHangAfter.
const hangChecks = 4

// limits are what a process is stopped for. Zero means no limit.
type limits struct {
	hangAfter time.Duration
	// hangByDefault says that AssumeHangAfter is not written. Any output and any use of CPU are then signs of life.
	hangByDefault bool
	// hangOnceReported starts the hang timer only at the first progress, so that
	// a plain command is never killed for its silence.
	hangOnceReported bool
	timeout          time.Duration
	timeoutSetting   string
	memory           int64
}

func (r *Run) limits() limits {
	handler := r.Program.handler
	l := limits{
		hangAfter: settings.DefaultHangAfter, hangByDefault: true, hangOnceReported: !handler.Progress.WithPreset().CPU,
		timeout: handler.Timeout, timeoutSetting: "the handler's timeout", memory: handler.MemoryLimit,
	}
	if written := r.JobType.AssumeHangAfter; written != nil {
		l.hangAfter, l.hangByDefault, l.hangOnceReported = *written, false, false
	}
	if r.Timeout > 0 && (l.timeout == 0 || r.Timeout < l.timeout) {
		l.timeout, l.timeoutSetting = r.Timeout, "the task's own timeout or deadline"
	}
	return l
}

// afterTerminationLimits always include a hang timer, since the job waits for the command.
func (r *Run) afterTerminationLimits() limits {
	l := r.limits()
	if l.hangOnceReported = false; l.hangAfter == 0 {
		l.hangAfter, l.hangByDefault = settings.DefaultHangAfter, true
	}
	return l
}

// supervision watches one process until it has ended.
type supervision struct {
	run    *Run
	child  *child
	limits limits
	began  time.Time
	end    processEnd
	cpu    progress.CPU
	// grace runs from the first request to stop.
	grace <-chan time.Time
}

// supervise returns when a child and its whole tree have ended, by themselves or not.
func (r *Run) supervise(c *child, limits limits, earlierMessages string) processEnd {
	reasons, stopRenewing := r.keepLease(c.runState, earlierMessages)
	s := &supervision{run: r, child: c, limits: limits, began: time.Now()}
	s.watch(reasons)
	s.end.exit = c.wait()
	stopRenewing()

	s.end.reports = c.finalReports()
	s.end.progress = withEarlier(earlierMessages, c.progress(true))
	s.end.child, s.end.took = c, time.Since(s.began)
	return s.end
}

func (s *supervision) watch(reasons <-chan runs.StopReason) {
	shutdown, proven := s.run.runner().Shutdown, time.After(provenAfter)
	hang, timeout := after(s.limits.hangAfter/hangChecks), after(s.limits.timeout)
	memory := time.NewTicker(memorySampleEvery)
	defer memory.Stop()
	if s.limits.memory > 0 {
		memory.Reset(memoryCheckEvery)
	}
	for {
		select {
		case <-s.child.Exited():
			return
		case reason := <-reasons:
			s.stopFor(reason)
		case <-shutdown:
			shutdown, s.end.shutdown = nil, true
			s.askToEnd(job.StopShutdown)
		case <-hang:
			hang = s.checkHang(time.Now())
		case <-timeout:
			s.terminate(job.TimedOut, tasks.FailureTimeout,
				fmt.Sprintf("The job was stopped after %s, which is %s.", s.limits.timeout.Round(time.Millisecond), s.limits.timeoutSetting))
		case <-memory.C:
			s.checkMemory()
		case <-s.child.rejected:
			s.askToEnd("")
		case <-proven:
			s.run.Program.breaker.worked()
		case <-s.grace:
			s.child.Kill()
		}
	}
}

func after(limit time.Duration) <-chan time.Time {
	if limit == 0 {
		return nil
	}
	return time.After(limit)
}

func (s *supervision) stopFor(reason runs.StopReason) {
	switch reason {
	case runs.StopForAbort:
		s.end.aborted = true
		s.askToEnd(job.StopAbort)
	case runs.StopForDelete:
		s.end.superseded = true
		s.askToEnd(job.StopDelete)
	case runs.StopForReset:
		s.end.superseded = true
		s.askToEnd(job.StopReset)
	case runs.StopAtOnce:
		// No grace: another worker may be running the job already.
		s.end.superseded = true
		s.child.Kill()
	}
}

// askToEnd asks once, and starts the grace after which the tree is killed.
func (s *supervision) askToEnd(reason job.StopReason) {
	if s.grace != nil {
		return
	}
	s.child.noteRequestToEnd()
	if reason != "" {
		sendLine(s.child.Input, job.Stop{Reason: reason})
	}
	s.child.Terminate()
	s.grace = time.After(s.run.runner().Settings.CancelGrace)
}

// terminate stops a process for passing a limit, unless it is stopping already.
func (s *supervision) terminate(how job.Termination, errorID int32, message string) {
	if s.grace == nil {
		s.end.exceeded = &exceededLimit{how: how, errorID: errorID, message: message}
		s.askToEnd(job.StopHang)
	}
}

// checkHang returns when to check again.
func (s *supervision) checkHang(now time.Time) <-chan time.Time {
	pause := s.limits.hangAfter / hangChecks
	advanced, printed := s.child.lastActive()
	if advanced.IsZero() && s.limits.hangOnceReported {
		return time.After(pause)
	}
	signs, lacking := []time.Time{s.began, advanced}, "its progress did not change"
	if s.limits.hangByDefault || s.child.watch.CPU {
		if used, err := s.child.CPUTime(); err == nil {
			s.cpu.Sample(now, used)
		}
	}
	if s.limits.hangByDefault {
		signs, lacking = append(signs, printed, s.cpu.UsedAt), "it showed no progress, printed nothing and used no CPU"
	} else if s.child.watch.CPU {
		signs, lacking = append(signs, s.cpu.BusyAt), "it showed no progress and used next to no CPU"
	}
	if left := s.limits.hangAfter - now.Sub(slices.MaxFunc(signs, time.Time.Compare)); left > 0 {
		return time.After(min(left, pause))
	}
	s.terminate(job.Hung, tasks.FailureHang, fmt.Sprintf(
		"The job was stopped as hung: %s for %g s (AssumeHangAfter).", lacking, s.limits.hangAfter.Seconds()))
	return nil
}

func (s *supervision) checkMemory() {
	const mib = 1 << 20
	if used, err := s.child.Memory(); err == nil && s.limits.memory > 0 && used > s.limits.memory {
		s.terminate(job.OutOfMemory, tasks.FailureMemory, fmt.Sprintf(
			"The job was stopped for using %d MiB of memory, more than the handler's memory_limit of %d MiB.", used/mib, s.limits.memory/mib))
		// No grace: it could take the machine's memory meanwhile.
		s.child.Kill()
	}
}

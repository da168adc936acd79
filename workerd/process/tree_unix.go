//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tree is a main process and whatever descends from it.
//
// The main process is reaped last. Until then its id, which is also that of the
// group and the session, cannot be reused, so signals to it are safe.
type tree struct {
	pid               int
	mark, provisional mark
	guardian          *guardian
	exit              exitWatch
	ending            atomic.Bool

	mu        sync.Mutex
	reaped    bool
	known     memberSet
	reapedCPU time.Duration
	peak      int64
}

func (t *tree) terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.signalGroup(syscall.SIGTERM)
	t.signalGroup(syscall.SIGCONT) // a stopped process acts on nothing
}

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Parents stay alive but still during the search, so that they lead to
	// their children and start no more.
	t.signalGroup(syscall.SIGSTOP)
	members := t.members()
	t.signalGroup(syscall.SIGKILL)
	for _, member := range members {
		member.kill()
	}
}

func (t *tree) memory() (int64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return sum(t.members(), "memory", resident)
}

func (t *tree) cpuTime() (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	living, err := sum(t.members(), "CPU time", cpuTimeOf)
	return t.reapedCPU + living, err
}

// sum skips processes that have ended since they were listed.
func sum[T ~int64](members []entry, what string, measure func(pid int) (T, error)) (total T, err error) {
	for _, member := range members {
		amount, err := measure(member.pid)
		if err != nil {
			if now, exists := inspect(member.pid); exists && !now.zombie {
				return 0, fmt.Errorf("cannot read the %s of process %d: %w", what, member.pid, err)
			}
		}
		total += amount
	}
	return total, nil
}

// wait returns when the main process has ended and the rest has been killed.
func (t *tree) wait() (exit Exit, survivors []int) {
	t.exit.wait(t.pid)
	t.ending.Store(true)
	survivors = untilGone(t.killLeftovers)
	t.guardian.remove(t.pid)

	t.mu.Lock()
	defer t.mu.Unlock()
	status := t.reap(t.pid, 0)
	t.reaped = true
	trees.CompareAndDelete(t.pid, t)

	exit = Exit{Code: status.ExitStatus(), CPUTime: t.reapedCPU}
	if status.Signaled() {
		exit.Code, exit.Signal = 128+int(status.Signal()), signalName(status.Signal())
	}
	if !mayBeInherited(t.peak) {
		exit.PeakMemory = t.peak
	}
	return exit, survivors
}

func (t *tree) killLeftovers() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.signalGroup(syscall.SIGKILL)
	leftovers := t.known.search(t.candidates, t.owns)
	for _, leftover := range leftovers {
		leftover.kill()
		if leftover.zombie && leftover.parent == os.Getpid() {
			t.reap(leftover.pid, syscall.WNOHANG)
		}
	}
	return pidsOf(leftovers)
}

func (t *tree) signalGroup(signal syscall.Signal) {
	if !t.reaped {
		_ = syscall.Kill(-t.pid, signal)
	}
}

func (t *tree) members() []entry {
	if t.reaped {
		return nil
	}
	return t.known.search(func() []int { return append(t.candidates(), t.pid) }, t.owns)
}

func (t *tree) owns(e entry) bool {
	if e.session == t.pid {
		return true
	}
	// A job starts in a session of its own, and nothing can join another.
	if own, _ := unix.Getsid(0); e.session == own {
		return false
	}
	return t.hasMark(markOf(e))
}

// excludes tells whether a process is known to be outside the tree. Of one that
// has ended, as a client may right after its report, nothing is known.
func (t *tree) excludes(pid int) bool {
	if pid == 0 { // outside our PID namespace
		return true
	}
	// An ancestor that ends during the search breaks the line, so it starts over.
	for range maxListings {
		e, exists := inspect(pid)
		if !exists {
			return false
		}
		for ; exists; e, exists = inspect(e.parent) {
			if t.owns(e) {
				return false
			}
			if e.parent <= 1 || e.parent == os.Getpid() {
				_, exists = inspect(pid)
				return exists
			}
		}
	}
	return true
}

func (t *tree) hasMark(m mark) bool {
	return m == t.mark || m == t.provisional && m.isProvisional() && !t.sharesProvisional()
}

// sharesProvisional tells whether a process with the tree's provisional mark
// may be another running job's. If so, it is left to the last of them.
func (t *tree) sharesProvisional() bool {
	spawning.Lock()
	defer spawning.Unlock()
	for _, value := range trees.Range {
		if other := value.(*tree); other != t && other.provisional == t.provisional && !other.ending.Load() {
			return true
		}
	}
	return false
}

// reap collects a dead child, and charges the tree with what that child and
// the descendants that it waited for have used.
func (t *tree) reap(pid, options int) syscall.WaitStatus {
	var usage syscall.Rusage
	status := syscall.WaitStatus(255 << 8) // a failure, should the real one be lost
	_, err := syscall.Wait4(pid, &status, options, &usage)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(pid, &status, options, &usage)
	}
	t.reapedCPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	t.peak = max(t.peak, peakOf(&usage))
	return status
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return signal.String()
}

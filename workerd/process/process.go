// Package process is the operating system's half of running a job: it starts
// one program with its streams and report channel, and ends that program
// together with everything it started. It knows nothing of stores or outcomes.
//
// docs/supervision.md says how each system does this, and what it cannot do.
package process

import (
	"io"
	"sync"
	"time"
)

// killTimeout bounds the wait for killed processes. One that is stuck in the
// kernel, on a dead file server say, must not hold its slot for ever.
const killTimeout = 5 * time.Second

// killedCode is what a shell reports for SIGKILL. Windows is given it too.
const killedCode = 137

// Process is a running program and all of its descendants: its tree.
// Its methods are safe from several goroutines.
type Process struct {
	Input
	// Stdout, Stderr and Reports (the lines that the job writes to its report
	// channel) must be read, or the job blocks. After Exited they give what is
	// left and then io.EOF, even if some survivor still holds their other end.
	Stdout, Stderr, Reports io.Reader

	supervisor *Supervisor
	tree       *tree
	dir        *runDir
	closing    sync.Once
	exited     chan struct{}
	exit       Exit

	mu       sync.Mutex
	ended    bool
	mostSeen int64 // by Memory
	giveUp   *time.Timer

	cpuMu               sync.Mutex
	cpuTime, lastSample time.Duration
}

// Exit says how the main process ended, and what the tree used.
type Exit struct {
	// Code is the exit code. After a signal it is 128 plus the signal's number.
	Code int
	// Signal is empty, or a name such as "SIGSEGV". Windows has none.
	Signal  string
	CPUTime time.Duration
	// PeakMemory is in bytes, and 0 when it is not known: of a job that stayed
	// smaller than the process that started it, Unix knows only what Memory saw.
	PeakMemory int64
}

// PID is the id of the main process.
func (p *Process) PID() int { return p.tree.pid }

// Terminate sends SIGTERM to the job's process group. Windows has no such
// request, and there it does nothing.
func (p *Process) Terminate() { p.tree.terminate() }

// Kill ends the whole tree. It is safe at any time, also after the exit.
// Exited follows within a bounded time, even if the main process cannot die.
func (p *Process) Kill() {
	p.tree.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || p.giveUp != nil {
		return
	}
	p.giveUp = time.AfterFunc(2*killTimeout, func() {
		p.supervisor.log.Warn("a job's process does not die; going on without it", "pid", p.PID())
		p.end(Exit{Code: killedCode}, false)
	})
}

// Memory is the sum of the resident bytes of the tree's processes, and 0 after
// the exit.
func (p *Process) Memory() (int64, error) {
	used, err := p.tree.memory()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mostSeen = max(p.mostSeen, used)
	return used, err
}

// CPUTime is what the tree has used so far, its ended processes included. It never falls.
func (p *Process) CPUTime() (time.Duration, error) {
	p.cpuMu.Lock()
	defer p.cpuMu.Unlock()
	sample, err := p.tree.cpuTime()
	if err == nil && sample < p.lastSample {
		// A child that is reaped during a sample is counted neither alone nor in its parent.
		sample, err = p.tree.cpuTime()
	}
	if err == nil {
		// The system forgets a child that nobody waits for. That must not hide later work.
		p.cpuTime += max(sample-p.lastSample, 0)
		p.lastSample = sample
	}
	return p.cpuTime, err
}

// Exited is closed when the main process has ended and its leftovers have been
// killed and are gone, or have been waited for long enough.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit waits for Exited, and says how the process ended.
func (p *Process) Exit() Exit {
	<-p.exited
	return p.exit
}

// Close frees the streams, drops what has not been read from them, and removes
// the temp folder. A process that still runs is killed first, so that it never
// mistakes the end of its input for an empty job.
func (p *Process) Close() {
	p.Kill()
	<-p.exited
	p.closing.Do(func() {
		p.streams.close()
		p.supervisor.runDirs.release(p.dir)
	})
}

func (p *Process) watch() {
	exit, survivors := p.tree.wait()
	if len(survivors) > 0 {
		p.supervisor.log.Warn("processes of a job outlived their kill", "pid", p.PID(), "survivors", survivors)
	}
	p.end(exit, len(survivors) == 0)
}

func (p *Process) end(exit Exit, allGone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return
	}
	exit.PeakMemory = max(exit.PeakMemory, p.mostSeen)
	p.ended, p.exit = true, exit
	if p.giveUp != nil {
		p.giveUp.Stop()
	}
	p.dir.retire(allGone)
	p.streams.end()
	close(p.exited)
	p.supervisor.running.Delete(p)
}

// untilGone repeats kill until it finds nobody, or killTimeout has
// passed. It returns the ids of those that the last call found.
func untilGone(kill func() []int) (survivors []int) {
	deadline := time.Now().Add(killTimeout)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if survivors = kill(); len(survivors) == 0 || time.Now().After(deadline) {
			return survivors
		}
		time.Sleep(pause)
	}
}

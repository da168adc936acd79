package process

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrClosed is the cause when Start is called after Close.
var ErrClosed = errors.New("the supervisor is closed")

var initialised atomic.Bool

// Init must be the first thing in main and in TestMain. The guardian is this
// same program started again, and in that process Init does not return.
//
// It also hides this process's environment and memory from other processes.
func Init() {
	initialise()
	initialised.Store(true)
}

// Supervisor starts processes and sees to it that none outlives this program.
// Several may exist at once.
type Supervisor struct {
	log          *slog.Logger
	spawner      *spawner
	workspace    *workspace
	runDirs      *runDirs
	stopSweeping func()
	running      sync.Map // of *Process

	gate   sync.RWMutex // read by Start, written by Close
	closed bool
}

// NewSupervisor returns a supervisor, which must be closed. It keeps the records
// of Track in dataDir, or in the temp folder if that is empty or cannot be written.
func NewSupervisor(log *slog.Logger, dataDir string) (*Supervisor, error) {
	if !initialised.Load() {
		// The guardian would run main, and start a guardian of its own.
		return nil, errors.New("process.Init must be called first in main or TestMain")
	}
	workspace := newWorkspace(dataDir)
	spawner, err := newSpawner(log, workspace)
	if err != nil {
		return nil, fmt.Errorf("cannot supervise processes: %w", err)
	}
	return &Supervisor{
		log: log, spawner: spawner, workspace: workspace,
		runDirs: &runDirs{workspace: workspace, log: log}, stopSweeping: workspace.sweep(log),
	}, nil
}

// Start starts a program, which must be closed. An error names the program and
// the cause.
func (s *Supervisor) Start(spec Spec) (*Process, error) {
	path, err := Find(spec)
	if err != nil {
		return nil, err
	}
	s.gate.RLock()
	defer s.gate.RUnlock()
	if s.closed {
		return nil, spec.cannotRun(ErrClosed)
	}
	streams, err := openStreams(cmp.Or(spec.LongestReport, 64<<20))
	if err != nil {
		return nil, spec.cannotRun(fmt.Errorf("its streams cannot be opened: %w", err))
	}
	if spec.Begin != nil {
		spec.Begin(Input{streams})
	}
	dir := s.runDirs.take()
	spec.Env = slices.Concat(spec.Env, dir.variables(spec))
	tree, err := s.spawner.spawn(path, spec, streams)
	streams.closeJobEnds()
	if err != nil {
		streams.close()
		dir.retire(true)
		s.runDirs.release(dir)
		return nil, spec.cannotRun(err)
	}
	streams.channel.admit(tree, dir)
	p := &Process{
		Stdout: streams.outputs[0], Stderr: streams.outputs[1], Reports: streams.channel,
		Input: Input{streams}, supervisor: s, tree: tree, dir: dir, exited: make(chan struct{}),
	}
	s.running.Store(p, nil)
	go p.watch()
	return p, nil
}

// Close kills the processes that still run, and waits for them. It is safe to
// call twice.
func (s *Supervisor) Close() error {
	s.gate.Lock()
	defer s.gate.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	for p := range s.running.Range {
		p.(*Process).Kill()
	}
	for p := range s.running.Range {
		<-p.(*Process).exited
	}
	s.stopSweeping()
	s.runDirs.close()
	return errors.Join(s.workspace.close(), s.spawner.close())
}

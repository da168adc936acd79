//go:build unix

package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

func initialise() {
	serveIfGuardian()
	hideSecrets()
	// If this program is itself part of a job, so is whatever it starts.
	if parseMark(os.Getenv(markName)) == 0 {
		_ = os.Setenv(markName, notAJob.String()) // fails only for a malformed name
	}
}

// spawner starts the jobs of one supervisor.
type spawner struct {
	marks    *marks
	guardian *guardian
}

func newSpawner(log *slog.Logger, workspace *workspace) (*spawner, error) {
	if err := startAdopting(); err != nil {
		return nil, err
	}
	marks := newMarks()
	guardian, err := startGuardian(marks.series, workspace.folders(), log)
	if err != nil {
		return nil, errors.Join(err, stopAdopting())
	}
	return &spawner{marks: marks, guardian: guardian}, nil
}

func (s *spawner) close() error {
	s.guardian.close()
	return stopAdopting()
}

var (
	// trees maps the id of each main process that has not been reaped to its
	// *tree. Children belong to the whole program, so all supervisors share it.
	trees sync.Map
	// spawning is read-locked while a main process exists but is not in trees.
	spawning sync.RWMutex
)

func withoutMainProcesses(pids []int) []int {
	return slices.DeleteFunc(pids, func(pid int) bool {
		_, isMain := trees.Load(pid)
		return isMain
	})
}

// spawn starts a program in a session of its own, which is also a process
// group, and which no terminal's Ctrl-C or hang-up reaches.
func (s *spawner) spawn(path string, spec Spec, streams *streams) (*tree, error) {
	t := &tree{mark: s.marks.next(), guardian: s.guardian}
	attributes := &syscall.ProcAttr{
		Dir:   spec.Dir,
		Env:   spec.environment(t.mark.variable(), streams.variable),
		Files: streams.jobEnds,
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}

	spawning.RLock()
	defer spawning.RUnlock()
	var err error
	t.provisional, err = t.mark.stamp(func() (int, error) { return t.start(path, spec.Command, attributes) })
	if err != nil {
		return nil, explain(path, err)
	}
	trees.Store(t.pid, t)
	s.guardian.add(t.pid)
	return t, nil
}

// start waits out a program that is still open for writing. It may be in
// the middle of a copy, or just written while some other child was starting.
func (t *tree) start(path string, command []string, attributes *syscall.ProcAttr) (int, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		var err error
		t.pid, err = t.exit.start(path, command, attributes)
		if !errors.Is(err, syscall.ETXTBSY) || pause > time.Second {
			return t.pid, err
		}
		time.Sleep(pause)
	}
}

// explain adds the cause to the errors of exec that mislead.
func explain(path string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s is neither a program for this machine nor a script whose first bytes are #!: %w", path, err)
	case errors.Is(err, syscall.E2BIG):
		return fmt.Errorf("its arguments and environment are too large: %w", err)
	case !errors.Is(err, syscall.ENOENT):
		return err
	}
	interpreter, isScript := strings.CutPrefix(firstLine(path), "#!")
	switch {
	case !isScript:
		return fmt.Errorf("the loader that %s was built for is missing: %w", path, err)
	case strings.HasSuffix(interpreter, "\r"):
		return fmt.Errorf("%s has Windows line ends, so its interpreter reads as %q: %w", path, interpreter, err)
	default:
		return fmt.Errorf("its interpreter %s is missing: %w", strings.TrimSpace(interpreter), err)
	}
}

func firstLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	return strings.TrimSuffix(line, "\n")
}

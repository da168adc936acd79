//go:build unix

package process

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// restartPause paces the replacement of guardians that keep dying.
const restartPause = time.Second

// guardian keeps a process running that kills the jobs if this one dies without
// doing so. That process reads the jobs' sessions from a pipe, a positive
// number for a start and a negative one for an end, and acts when the pipe
// closes. Pdeathsig would not do: it follows a thread, and spares grandchildren.
type guardian struct {
	arguments []string
	log       *slog.Logger
	stop      context.CancelFunc
	done      chan struct{}

	mu       sync.Mutex
	sessions map[int]bool
	command  *exec.Cmd
	pipe     *os.File
}

func startGuardian(series uint32, workspaces []string, log *slog.Logger) (*guardian, error) {
	ctx, stop := context.WithCancel(context.Background())
	arguments := append([]string{strconv.FormatUint(uint64(series), 10)}, workspaces...)
	g := &guardian{arguments: arguments, log: log, stop: stop, done: make(chan struct{}), sessions: map[int]bool{}}
	// Not on the caller's goroutine, which may be the main one: the children of
	// the main thread are examined whenever a job ends.
	started := make(chan error)
	go func() { started <- g.launch(ctx) }()
	if err := <-started; err != nil {
		stop()
		return nil, fmt.Errorf("cannot start the guardian process: %w", err)
	}
	go g.keepAlive(ctx)
	return g, nil
}

func (g *guardian) close() {
	g.stop()
	<-g.done
}

func (g *guardian) add(session int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sessions[session] = true
	g.notify(session)
}

func (g *guardian) remove(session int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, session)
	g.notify(-session)
}

// notify never waits. A guardian that lets its pipe fill has a list that cannot
// be trusted, so it is killed, and the next one gets the whole list.
func (g *guardian) notify(change int) {
	if writeNow(g.pipe, fmt.Appendln(nil, change)) == 0 {
		_ = g.command.Process.Kill()
	}
}

func (g *guardian) launch(ctx context.Context) error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	command := exec.CommandContext(ctx, program, g.arguments...)
	command.Args[0] = guardianName
	command.Dir = "/"
	command.Env = []string{"GOMAXPROCS=1", notAJob.variable()}
	command.Stdin = theirs
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		ours.Close()
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.command, g.pipe = command, ours
	for session := range g.sessions {
		g.notify(session)
	}
	return nil
}

func (g *guardian) keepAlive(ctx context.Context) {
	defer close(g.done)
	var lastRestart time.Time
	for {
		cause := g.command.Wait()
		g.pipe.Close()
		for replaced := false; !replaced; replaced = cause == nil {
			if ctx.Err() != nil {
				return
			}
			g.log.Warn("the guardian process is gone; starting another", "cause", cause)
			select {
			case <-time.After(restartPause - time.Since(lastRestart)):
			case <-ctx.Done():
			}
			lastRestart, cause = time.Now(), g.launch(ctx)
		}
	}
}

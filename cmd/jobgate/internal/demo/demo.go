// Package demo is `jobgate demo`: a server, a SOAP client that gives it work, and
// the job program that does the work.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/settings"
)

const (
	jobType    = "Shrink"
	jobsAtOnce = 3
)

var errInterrupted = exit.Interrupted.Errorf("the demo was interrupted")

// Run shows the demo on stdout, and fails unless all that it announces has
// happened. The job command is one that calls [Shrink].
func Run(ctx context.Context, jobCommand []string, stay bool) (err error) {
	// A second Ctrl-C, a closed terminal or a closed pipe must not skip the cleaning up.
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer restoreSignals()
	signal.Ignore(syscall.SIGPIPE)

	folder, err := os.MkdirTemp("", "jobgate-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	// The server's log would tear the progress bars, so it is quiet until they are done.
	var level slog.LevelVar
	level.Set(slog.LevelError)
	log := node.LogTo(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &level}))
	server, err := node.Open(ctx, node.Serve, configure(folder, jobCommand), log)
	if err != nil {
		return err
	}

	parts, running := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(running)
	defer stop()
	parts.Go(func() error { return server.Run(running) })
	parts.Go(func() error {
		s := newScenario(folder, server.JobServiceURL())
		if err := s.run(running); ctx.Err() != nil {
			return errInterrupted
		} else if err != nil {
			return err
		}
		if !stay {
			fmt.Print("\nNext: `jobgate demo --stay` keeps this server and its dashboard running,\nand `jobgate serve` runs your own jobs.\n")
			stop()
			return nil
		}
		level.Set(slog.LevelInfo)
		return s.invite(server.LoginLink())
	})
	return parts.Wait()
}

func configure(folder string, jobCommand []string) *settings.Config {
	shrink := settings.DefaultJobType(jobType)
	shrink.MaxNumberOfJobs = jobsAtOnce
	shrink.RetryDelay = time.Second // long enough to see the crash

	config := settings.Default()
	config.DataDir = filepath.Join(folder, "data")
	config.Gateway.Listen = "127.0.0.1:0"
	config.Workers = &settings.Workers{Machines: []settings.Machine{{Name: "*", JobTypes: []settings.JobType{shrink}}}}
	config.Workerd.Name = "demo"
	config.Workerd.CancelGrace = 2 * time.Second
	config.Workerd.Handlers = []settings.Handler{{Type: jobType, Command: jobCommand, Dir: folder}}
	return config
}

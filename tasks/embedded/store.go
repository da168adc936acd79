// Package embedded is a Redis for one machine that runs inside the process and
// keeps its data in a folder. No reply shows a write that is not yet on disk.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jobgate/jobgate/tasks/embedded/internal/disk"
	"github.com/jobgate/jobgate/tasks/embedded/internal/memory"
	"github.com/jobgate/jobgate/tasks/embedded/internal/server"
)

// Store is an open store.
type Store struct {
	url     string
	stop    context.CancelFunc
	stopped chan struct{}
	err     error
}

// Open starts the store that is kept under a data folder, and creates both if
// need be. It serves until Close. If another process has it, the error is ErrInUse.
// Unless GOMEMLIMIT is set, it gives the Go runtime a memory limit below the system's.
func Open(dir string, log *slog.Logger) (*Store, error) {
	store, err := open(folderIn(dir), log)
	if err != nil {
		return nil, fmt.Errorf("embedded store in %s: %w", dir, err)
	}
	return store, nil
}

func open(home folder, log *slog.Logger) (_ *Store, err error) {
	closeOnFailure := func(release func() error) {
		if err != nil {
			_ = release()
		}
	}
	lock, err := home.claim()
	if err != nil {
		return nil, err
	}
	defer closeOnFailure(lock.Close)
	// Clients that come while the file is being read wait in the listener's queue.
	listener, address, err := home.listen(log)
	if err != nil {
		return nil, err
	}
	defer closeOnFailure(listener.Close)
	path := home.path(dataFile)
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer closeOnFailure(file.Close)
	password, _ := address.User.Password()
	redis, err := server.New(file, memory.Limit(), password, log)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	ctx, stop := context.WithCancel(context.Background())
	s := &Store{url: address.String(), stop: stop, stopped: make(chan struct{})}
	go func() {
		defer close(s.stopped)
		// The port is kept for as long as the lock, which Dialer goes by.
		if err := errors.Join(redis.Run(ctx, listener), file.Close(), listener.Close(), lock.Close()); err != nil {
			s.err = fmt.Errorf("the embedded store in %s has stopped: %w", home, err)
			log.Error("the embedded store has stopped", "error", err)
		}
	}()
	return s, nil
}

// URL returns the address and the password, as redis://:password@127.0.0.1:port.
func (s *Store) URL() string { return s.url }

// Run only watches: it returns nil when ctx ends, with the store still open, or
// after Close. It returns an error if the store stops by itself, which it does
// when it can no longer tell what its disk holds. A full disk is no such case.
func (s *Store) Run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.stopped:
		return s.err
	}
}

// Close stops the store and returns when all of it has ended. It is safe to call twice.
func (s *Store) Close() error {
	s.stop()
	<-s.stopped
	return s.err
}

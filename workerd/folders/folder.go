// Package folders makes a job of each file that arrives in a shared folder, and
// puts the file away when that job has ended.
//
// The store decides which machine may move a file, and the share shows how far
// it got. So any machine can finish what another began:
//
//	scan    finds the files that have stopped changing
//	take    reserves one in the store, moves it among the claims, and adds its job
//	fetch   copies it to local disk for a run
//	settle  moves it on once its job has ended, and finds claims that have no job
package folders

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

// stopPatience is how long a stopping daemon waits for its shares.
const stopPatience = 2 * time.Second

// Set is the folders of one daemon.
type Set struct {
	folders []*folder
	scratch *scratch
}

// folder is one entry of the configuration. Its scans, takes and moves each have a
// goroutine, so that a long one of either kind does not leave the workers idle.
type folder struct {
	*settings.Folder
	store *tasks.Store
	lease time.Duration
	log   *slog.Logger
	room  func() int
	set   *Set
	// unpolled are the paths that the configuration has another use for.
	unpolled []string

	// name is the folder's name in the store. It is nil until the first try to
	// reach the share has ended, and empty until one has succeeded.
	name atomic.Pointer[string]
	// stuck counts the calls that runs have given up on, and that are still blocked.
	stuck atomic.Int32

	scanned  chan []candidate
	moreRoom chan struct{}
	runEnded chan string
}

// New returns the folders of a configuration. Room says how many jobs of a type
// should be waiting for this machine.
func New(config *settings.Config, store *tasks.Store, log *slog.Logger, room func(jobType string) int) *Set {
	s := &Set{scratch: &scratch{dataDir: config.DataDir}}
	unpolled := []string{config.DataDir}
	for _, f := range config.Folders {
		unpolled = append(unpolled, f.Path, f.Archive, f.Errors)
	}
	for i := range config.Folders {
		f := &config.Folders[i]
		s.folders = append(s.folders, &folder{
			Folder: f, store: store, lease: config.Workerd.Lease, log: log.With("folder", f.Path),
			room: func() int { return room(f.Type) }, set: s, unpolled: unpolled,
			scanned: make(chan []candidate, 1), moreRoom: make(chan struct{}, 1), runEnded: make(chan string, 4096),
		})
	}
	return s
}

// Run takes files until ctx ends. It goes on putting files away until awaitRuns
// has returned. It leaves behind only goroutines that a share has blocked.
func (s *Set) Run(ctx context.Context, awaitRuns func()) {
	// This clears the copies that a crash left. Runs report its error.
	_, _ = s.scratch.folder()
	defer s.scratch.close()
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorking()
	runsEnded, stopped := make(chan struct{}), make(chan struct{})
	var all sync.WaitGroup
	for _, f := range s.folders {
		all.Go(func() { f.keepScanning(ctx) })
		all.Go(func() { f.keepTaking(ctx, working) })
		all.Go(func() { f.keepSettling(working, runsEnded) })
	}
	go func() {
		all.Wait()
		close(stopped)
	}()

	<-ctx.Done()
	awaitRuns()
	close(runsEnded)
	select {
	case <-stopped:
	case <-time.After(stopPatience):
	}
}

// reach opens the share, and notes its name for the runs that look for it.
func (f *folder) reach() (*share, error) {
	share, err := openShare(f.Folder)
	if err == nil {
		known := f.name.Load()
		if err = share.agreeOnArchive(known == nil || *known != share.inStore.Name()); err != nil {
			share.close()
		}
	}
	if err != nil {
		f.name.CompareAndSwap(nil, new(""))
		return nil, err
	}
	name := share.inStore.Name()
	f.name.Store(&name)
	// Either twin would put away the other's files, and might delete what was to be archived.
	for _, other := range f.set.folders {
		known := other.name.Load()
		if other != f && (f.IsTwinOf(other.Folder) || known != nil && *known == name) {
			share.close()
			return nil, fmt.Errorf("%s is the same folder with the same type: list it once or, if it is a copy, delete its %s", other.Path, idFile)
		}
	}
	return share, nil
}

// offer sends without waiting.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// complaint logs a lasting trouble once a minute, not at each poll.
type complaint struct {
	log     *slog.Logger
	message string
	madeAt  time.Time
}

func (c *complaint) about(err error) {
	if err != nil && time.Since(c.madeAt) > time.Minute {
		c.madeAt = time.Now()
		c.log.Warn(c.message, "error", err)
	}
}

package folders

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
)

// stopTimeout is how long a stopping daemon waits for its shares.
const stopTimeout = 2 * time.Second

// Set is the folders of one daemon.
type Set struct {
	store    *tasks.Store
	lease    time.Duration
	log      *slog.Logger
	capacity func(jobType string) int
	scratch  *scratch

	mu sync.Mutex
	// folders has the entries of the configuration, then retired ones whose files are not yet put away.
	folders []*folder
	// start is nil unless Run is taking files.
	start func(*folder)
}

// New returns the folders of a configuration. Capacity says how many jobs of a type
// should be waiting for this machine.
func New(config *settings.Config, store *tasks.Store, log *slog.Logger, capacity func(jobType string) int) *Set {
	s := &Set{store: store, lease: config.Workerd.Lease, log: log, capacity: capacity, scratch: &scratch{dataDir: config.DataDir}}
	s.Update(config.Folders)
	return s
}

// Update replaces the entries, at any time. An entry that has changed is retired
// like one that is gone, and its successor takes over its files.
func (s *Set) Update(entries []settings.Folder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var current []*folder
	for _, entry := range entries {
		at := slices.IndexFunc(s.folders, func(f *folder) bool { return !f.isRetired() && reflect.DeepEqual(*f.Folder, entry) })
		if at >= 0 {
			current = append(current, s.folders[at])
			s.folders = slices.Delete(s.folders, at, at+1)
			continue
		}
		f := s.newFolder(entry)
		if current = append(current, f); s.start != nil {
			s.start(f)
		}
	}
	for _, f := range s.folders {
		f.retire()
	}
	s.folders = append(current, s.folders...)
}

func (s *Set) list() []*folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.folders)
}

func (s *Set) remove(gone *folder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = slices.DeleteFunc(s.folders, func(f *folder) bool { return f == gone })
}

// Run takes files until ctx ends. It goes on putting files away until awaitRuns
// has returned. It leaves behind only goroutines that a share has blocked.
func (s *Set) Run(ctx context.Context, awaitRuns func()) {
	defer s.scratch.close()
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorking()
	runsEnded, stopped := make(chan struct{}), make(chan struct{})
	var all sync.WaitGroup
	s.setStart(func(f *folder) { all.Go(func() { f.run(ctx, working, runsEnded) }) })
	<-ctx.Done()
	s.setStart(nil)

	go func() {
		all.Wait()
		close(stopped)
	}()
	awaitRuns()
	close(runsEnded)
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
	}
}

func (s *Set) setStart(start func(*folder)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.start = start; start != nil {
		for _, f := range s.folders {
			start(f)
		}
	}
}

func (f *folder) run(ctx, working context.Context, runsEnded <-chan struct{}) {
	// This clears the copies that a crash left. Runs report its error.
	_, _ = f.set.scratch.folder()
	taking, stopTaking := context.WithCancel(f.retired)
	defer stopTaking()
	defer context.AfterFunc(ctx, stopTaking)()
	var all sync.WaitGroup
	takerStopped := make(chan struct{})
	all.Go(func() { f.keepScanning(taking) })
	all.Go(func() {
		f.keepTaking(taking, working)
		close(takerStopped)
	})
	f.keepCleaning(working, takerStopped, runsEnded)
	f.set.remove(f)
	all.Wait()
}

// find waits up to a lease for folders that are still being opened for the first time.
func (s *Set) find(ctx context.Context, name string) (*folder, error) {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		wait := false
		for _, f := range s.list() {
			if f.isNamed(name) && (!wait || !f.isRetired()) {
				return f, nil
			}
			if time.Since(began) >= s.lease {
				// Later runs need not wait as well.
				f.inStore.CompareAndSwap(nil, &filejobs.Folder{})
			}
			wait = wait || f.inStore.Load() == nil
		}
		if !wait || ctx.Err() != nil {
			return nil, errors.New("the file's folder is not among this machine's folders, or cannot be reached")
		}
	}
}

// hasOtherUse reports whether a subfolder is one that the configuration names.
func (s *Set) hasOtherUse(dir string) bool {
	return dir == s.scratch.dataDir || slices.ContainsFunc(s.list(), func(f *folder) bool {
		return dir == f.Path && !f.isRetired() || dir == f.ArchivePath() || dir == f.Errors
	})
}

// Package folders makes a job of each file that arrives in a shared folder, and
// puts the file away when that job has ended.
//
// The store decides which machine may move a file, and the share shows how far
// it got. So any machine can finish what another began:
//
//	scan     finds the files that have stopped changing
//	take     reserves one in the store, moves it among the claims, and adds its job
//	fetch    copies it to local disk for a run
//	results  keeps what a successful run has left beside the copy
//	cleanup  moves the file on once its job has ended, and finds claims that have no job
package folders

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks/filejobs"
)

// folder is one entry of the configuration. Its scans, takes and moves each have a
// goroutine, so that a long one of either kind does not leave the workers idle.
type folder struct {
	*settings.Folder
	set      *Set
	log      *slog.Logger
	warnings backoff.Throttle

	// inStore is the folder's name in the store. It is nil until the first try to
	// open the share has ended, and has no Share until one has succeeded.
	inStore atomic.Pointer[filejobs.Folder]
	// stuck counts the calls that runs have given up on, and that are still blocked.
	stuck atomic.Int32
	// retired ends when the entry leaves the configuration.
	retired context.Context
	retire  context.CancelFunc

	scanned   chan []candidate
	slotFreed chan struct{}
	runEnded  chan string
}

func (s *Set) newFolder(entry settings.Folder) *folder {
	f := &folder{
		Folder: &entry, set: s, log: s.log.With("folder", entry.Path),
		scanned: make(chan []candidate, 1), slotFreed: make(chan struct{}, 1), runEnded: make(chan string, 4096),
	}
	f.retired, f.retire = context.WithCancel(context.Background())
	return f
}

func (f *folder) isRetired() bool { return f.retired.Err() != nil }

func (f *folder) isNamed(name string) bool {
	known := f.inStore.Load()
	return known != nil && known.Share != "" && known.Name() == name
}

// open opens the share, and notes its name for the runs that look for it.
func (f *folder) open() (*share, error) {
	share, err := openShare(f.Folder)
	if err == nil {
		if err = share.agreeOnArchive(!f.isNamed(share.inStore.Name())); err != nil {
			share.close()
		}
	}
	if err != nil {
		f.inStore.CompareAndSwap(nil, &filejobs.Folder{})
		return nil, err
	}
	f.inStore.Store(new(share.inStore))
	// Either entry would put away the other's files, and might delete what was to be archived.
	if duplicate := f.duplicate(); duplicate != nil && !f.isRetired() {
		share.close()
		return nil, fmt.Errorf("%s is the same folder with the same type: list it once or, if it is a copy, delete its %s", duplicate.Path, idFile)
	}
	return share, nil
}

// duplicate returns another entry of the configuration with the same folder and type, or nil.
func (f *folder) duplicate() *folder {
	known := f.inStore.Load()
	for _, other := range f.set.list() {
		if other != f && !other.isRetired() && (f.IsDuplicateOf(other.Folder) || known != nil && other.isNamed(known.Name())) {
			return other
		}
	}
	return nil
}

// trySend sends without waiting.
func trySend[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// warn logs a lasting failure once a minute, not at each poll.
func (f *folder) warn(message string, err error) {
	if err != nil && f.warnings.IsDue(message) {
		f.log.Warn(message, "error", err)
	}
}

package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/workerd/files"
)

// workspace is a folder for what must not outlive one supervisor. It stays
// locked while the supervisor lives, so that others can tell when it is abandoned.
//
// It has the same name in each of its parents, and is made in one when it is
// first needed there.
type workspace struct {
	name string
	// dataDir may be empty. It and the system's temp folders are the parents.
	dataDir string
	temps   []string

	mu    sync.Mutex
	locks map[string]*os.File // by folder
}

var workspaceName = regexp.MustCompile(`^jobgate\.[a-z2-7]{8}$`)

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }

func newWorkspace(dataDir string) *workspace {
	w := &workspace{name: "jobgate." + randomName(8), locks: map[string]*os.File{}}
	if dataDir != "" {
		w.dataDir, _ = filepath.Abs(dataDir)
	}
	temp, _ := filepath.Abs(os.TempDir())
	w.temps = slices.Compact(append([]string{temp}, otherTempFolders...))
	return w
}

func (w *workspace) parents() []string {
	return slices.DeleteFunc(append([]string{w.dataDir}, w.temps...), func(parent string) bool { return parent == "" })
}

// tempParents has the system's temp folder first, and prefers a disk to /dev/shm.
func (w *workspace) tempParents() []string {
	return slices.Insert(slices.Clone(w.temps), 1, w.dataDir)
}

// use calls create with the workspace's folder in each parent, until it succeeds.
func (w *workspace) use(parents []string, create func(folder string) error) (failures error) {
	for _, parent := range parents {
		if parent == "" {
			continue
		}
		folder, err := w.open(parent)
		if err == nil {
			if err = create(folder); err == nil {
				return nil
			}
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// open also makes the folder again after a cleaner of temp files has removed it.
func (w *workspace) open(parent string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	folder := filepath.Join(parent, w.name)
	if w.locks == nil {
		return "", ErrClosed
	}
	if w.locks[folder] != nil && isOwnFolder(folder) {
		return folder, nil
	}
	if parent == w.dataDir {
		_ = os.MkdirAll(parent, 0o700) // the next step says what is wrong
	}
	if err := makePrivateFolder(folder); err != nil {
		return "", err
	}
	if !isOwnFolder(folder) {
		return "", errors.Join(fmt.Errorf("the file system of %s does not keep owners", parent), os.Remove(folder))
	}
	lock, err := lockFolder(folder)
	if err != nil {
		return "", errors.Join(err, os.Remove(folder))
	}
	w.locks[folder].Close()
	w.locks[folder] = lock
	return folder, nil
}

func (w *workspace) close() (failures error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for folder, lock := range w.locks {
		lock.Close()
		failures = errors.Join(failures, removeWorkspace(folder))
	}
	w.locks = nil
	return failures
}

// sweep removes abandoned workspaces now, and from time to time. A dead share
// can block it, so nothing waits for it for long.
func (w *workspace) sweep(log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for again := true; again; again = backoff.Sleep(ctx, 10*time.Minute) {
			if err := w.removeAbandoned(); err != nil {
				log.Warn("cannot remove all that an earlier worker left", "error", err)
			}
		}
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(killTimeout):
		}
	}
}

// removeAbandoned removes the workspaces of supervisors that have died.
func (w *workspace) removeAbandoned() (failures error) {
	for _, parent := range w.parents() {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			folder := filepath.Join(parent, entry.Name())
			if entry.Name() != w.name && workspaceName.MatchString(entry.Name()) && isAbandoned(folder) {
				failures = errors.Join(failures, removeWorkspace(folder))
			}
		}
	}
	return failures
}

func isAbandoned(folder string) bool {
	// A new, empty one may be about to get its lock.
	if !isOwnFolder(folder) || isEmpty(folder) && !isOlder(folder, time.Minute) {
		return false
	}
	lock, err := lockFolder(folder)
	lock.Close()
	return err == nil
}

// removeWorkspace leaves only the records of tracked folders that cannot be
// removed yet. It trusts none that another account could have written.
func removeWorkspace(folder string) (failures error) {
	if !isOwnFolder(folder) {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		remove := removeAll
		if filepath.Ext(entry.Name()) == recordExtension {
			remove = removeTracked
		}
		failures = errors.Join(failures, remove(filepath.Join(folder, entry.Name())))
	}
	_ = os.Remove(folder) // fails if something is left
	return failures
}

func isEmpty(folder string) bool {
	empty, _ := files.IsEmpty(folder)
	return empty
}

// removeAll also removes what has been made read-only. It follows no links.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal says what is wrong
		}
		return nil
	})
	return os.RemoveAll(path)
}

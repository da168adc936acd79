package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/jobgate/jobgate/tasks/embedded/private"
)

const (
	dataFile = "data.db"
	lockFile = "lock"
	urlFile  = "url"

	// lockTimeout outlasts the moment for which FindURL holds the lock, and the
	// end of a process that was just killed.
	lockTimeout = 2 * time.Second
)

var (
	// ErrInUse says that the store is open already.
	ErrInUse = errors.New("another jobgate process is using it; stop that one, or give this one its own data_dir")
	// ErrNotRunning says that no process has the store open.
	ErrNotRunning = errors.New("the embedded store is not running")
)

// folder is the store's own folder. The data folder around it may be anybody's,
// so its permissions are not the store's to change.
type folder string

func folderIn(dir string) folder { return folder(filepath.Join(dir, "store")) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// claim makes the folder private and locks it. The lock ends with the process.
func (f folder) claim() (*flock.Flock, error) {
	if err := private.Folder(string(f)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(f.path(lockFile))
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrInUse
	}
	return lock, err
}

// FindURL returns the URL of the store under a data folder, or ErrNotRunning if
// no process has it open.
func FindURL(dir string) (string, error) {
	home := folderIn(dir)
	probe := flock.New(home.path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	probe.Close()
	var url string
	if err == nil && !free {
		url, err = home.readURL()
	}
	if free || errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w in %s", ErrNotRunning, dir)
	}
	return url, err
}

func (f folder) readURL() (string, error) {
	content, err := os.ReadFile(f.path(urlFile))
	return strings.TrimSpace(string(content)), err
}

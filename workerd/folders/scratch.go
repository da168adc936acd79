package folders

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"github.com/jobgate/jobgate/workerd/files"
)

// scratch is a daemon's folder of local copies. Daemons may share a data_dir, so
// each locks the first numbered folder that is free, and clears what a crash left there.
type scratch struct {
	dataDir string

	mu   sync.Mutex
	lock *flock.Flock
	dir  string
}

func (s *scratch) folder() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for number := 1; s.lock == nil; number++ {
		s.dir = filepath.Join(s.dataDir, "files", strconv.Itoa(number))
		if err := os.MkdirAll(filepath.Dir(s.dir), 0o700); err != nil {
			return "", err
		}
		lock := flock.New(s.dir + ".lock")
		if locked, err := lock.TryLock(); err != nil {
			return "", err
		} else if !locked {
			continue
		}
		if err := os.RemoveAll(s.dir); err != nil {
			return "", errors.Join(err, lock.Close())
		}
		s.lock = lock
	}
	return s.dir, nil
}

func (s *scratch) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		_ = os.RemoveAll(s.dir)
		_ = s.lock.Close()
	}
}

// checkFits keeps a copy from filling the disk. It blames this machine if other
// runs' files take the space, or if the disk is nearly full for any file.
func checkFits(dir string, size int64) error {
	free, total, err := files.DiskSpace(filepath.Dir(dir))
	if err != nil || total == 0 || size <= free {
		return nil
	}
	err = fmt.Errorf("it has %d bytes, and the disk of data_dir has only %d free", size, free)
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				free += info.Size()
			}
		}
		return nil
	})
	if size <= max(free, total/20) {
		return machineFault{err}
	}
	return err
}

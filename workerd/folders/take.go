package folders

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

const (
	// batchSize bounds the files in one call to the store.
	batchSize = 100
	// capacityCheckEvery is for jobs that other machines start. This one's runs say so at once.
	capacityCheckEvery = 250 * time.Millisecond
)

var errChanged = errors.New("it has changed since the scan")

// taker works down the list of the latest scan as slots become free.
type taker struct {
	*folder
	ready   []candidate
	allowed int // what is left of the poll's limit
}

// keepTaking runs until ctx ends. A batch that is under way has until working ends.
func (f *folder) keepTaking(ctx, working context.Context) {
	t := &taker{folder: f}
	var recheck <-chan time.Time
	for {
		select {
		case ready := <-f.scanned:
			if len(t.ready) > 0 {
				t.logRest()
			}
			t.ready, t.allowed = ready, f.Limit
		case <-f.slotFreed:
		case <-recheck:
		case <-ctx.Done():
			return
		}
		for more := true; more && ctx.Err() == nil; {
			var err error
			more, err = t.takeBatch(working)
			f.warn("cannot take files, and will keep trying", err)
		}
		if recheck = nil; len(t.ready) > 0 && t.allowed > 0 {
			recheck = time.After(capacityCheckEvery)
		}
	}
}

func (t *taker) logRest() {
	why := "this machine has no capacity for more jobs of the type, or does not serve it now"
	if t.allowed == 0 {
		why = "the poll has reached its limit"
	}
	t.log.Debug("left for a later poll", "files", len(t.ready), "oldest", t.ready[0].path, "why", why)
}

// takeBatch reports whether another batch might take more.
func (t *taker) takeBatch(ctx context.Context) (more bool, err error) {
	if len(t.ready) == 0 || t.allowed == 0 || t.stuck.Load() > 0 {
		return false, nil
	}
	capacity := t.set.capacity(t.Type)
	if capacity <= 0 {
		return false, nil
	}
	share, err := t.open()
	if err != nil {
		return false, err
	}
	defer share.close()
	paths := t.nextPaths(share, min(capacity, t.allowed, batchSize))
	if len(paths) == 0 {
		return false, nil
	}
	lock := filejobs.Of(t.set.store).NewLock(share.inStore, t.set.lease)
	files, err := lock.Reserve(ctx, capacity, paths)
	if len(files) == 0 {
		return false, err
	}
	reserved := t.ready[:len(files)]
	t.ready = t.ready[len(files):]

	var claimed, unclaimed []filejobs.File
	for i, file := range files {
		if file.JobID == "" {
			t.logSkip(file.Path, "another machine is taking it")
		} else if err := lock.Renew(ctx); err != nil {
			return false, err
		} else if err := share.claim(file, reserved[i].state); err != nil {
			t.skipFailed(file.Path, err)
			unclaimed = append(unclaimed, file)
		} else {
			t.log.Debug("took", "file", file.Path, "job", file.JobID)
			file.Stamp = reserved[i].state.stamp()
			claimed = append(claimed, file)
		}
	}
	if len(claimed)+len(unclaimed) > 0 {
		t.allowed -= len(claimed)
		err = lock.Add(ctx, claimed, unclaimed)
	}
	return err == nil && (len(files) == len(paths) || len(unclaimed) > 0), err
}

// nextPaths returns the first paths of the list, from which it drops those that
// are gone. That saves the store a call for each file that another machine took.
func (t *taker) nextPaths(share *share, most int) (paths []string) {
	var present []candidate
	for len(t.ready) > len(present) && len(present) < most {
		next := t.ready[len(present)]
		if _, err := share.root.Lstat(next.path); err != nil {
			t.skipFailed(next.path, err)
			t.ready = t.ready[1:]
		} else {
			present, paths = append(present, next), append(paths, next.path)
		}
	}
	copy(t.ready, present)
	return paths
}

func (t *taker) skipFailed(path string, why error) {
	if errors.Is(why, fs.ErrNotExist) {
		t.logSkip(path, "it is gone, most likely to another machine")
		return
	}
	t.logSkip(path, why.Error())
	if !errors.Is(why, files.ErrInUse) && !errors.Is(why, errChanged) {
		t.warn("cannot take a file, and will keep trying", why)
	}
}

// claim moves a reserved file into a folder of its job's own.
func (s *share) claim(file filejobs.File, scanned fileState) error {
	if err := checkUnused(location{s.root, file.Path}, scanned); err != nil {
		return err
	}
	dir := s.claimDir(file.JobID)
	claimed := dir.join(file.Path)
	err := claimed.parent().makeDir()
	if err == nil {
		err = s.root.Rename(file.Path, claimed.name)
	}
	if err != nil {
		// NFS can report the failure of a rename that it made. The file then stays
		// where it is, and the next sweep gives it its job.
		_ = dir.prune()
	}
	return err
}

// checkUnused opens the file, which also makes NFS and SMB clients ask their server afresh.
func checkUnused(at location, scanned fileState) error {
	file, err := at.open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || stateOf(info) != scanned {
		return errChanged
	}
	_, err = files.CheckUnused(at.root, at.name)
	return err
}

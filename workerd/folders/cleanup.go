package folders

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

const (
	// longestSweepGap holds even for a folder that is polled seldom.
	longestSweepGap = 5 * time.Second
	// finishDelay is the time that a run gets to store its outcome before its file is looked at.
	finishDelay = 20 * time.Millisecond
)

// keepCleaning puts away the files of this machine's runs as they end, and now and
// then sweeps all of the folder's, since their jobs end in many ways that no worker sees.
// For a retired entry, it returns once the files that were taken until then are put away.
func (f *folder) keepCleaning(ctx context.Context, takerStopped, runsEnded <-chan struct{}) {
	const failure = "cannot put files away, and will keep trying"
	sweep := time.After(0)
	var ended []string
	var soon <-chan time.Time
	var rest *backlog
	for {
		var err error
		select {
		case id := <-f.runEnded:
			ended = append(ended, id)
		case <-soon:
			soon = nil
			ended, err = f.clean(ctx, func(*share) ([]string, error) { return ended, nil })
		case <-takerStopped:
			if takerStopped = nil; f.isRetired() {
				rest, sweep = &backlog{folder: f}, time.After(0)
			}
		case <-sweep:
			if rest != nil && rest.isDone(ctx) {
				return
			}
			err = f.sweep(ctx)
			sweep, ended = time.After(min(f.Poll, longestSweepGap)), nil
		case <-runsEnded:
			f.warn(failure, f.sweep(ctx))
			return
		}
		f.warn(failure, err)
		if soon == nil && len(ended) > 0 {
			soon = time.After(finishDelay)
		}
	}
}

// backlog is the jobs whose files were not yet put away when an entry was retired.
// Later ones are those of machines that still poll the folder.
type backlog struct {
	folder *folder
	jobs   map[string]bool // nil until the store has listed them
}

func (b *backlog) isDone(ctx context.Context) bool {
	f, inStore := b.folder, b.folder.inStore.Load()
	if f.duplicate() != nil || inStore != nil && inStore.Share == "" {
		return true
	}
	if inStore == nil {
		return false
	}
	open, err := filejobs.Of(f.set.store).OpenFiles(ctx, *inStore)
	if err != nil {
		return false
	}
	left := map[string]bool{}
	for _, id := range open {
		if b.jobs == nil || b.jobs[id] {
			left[id] = true
		}
	}
	if b.jobs = left; len(left) == 0 {
		f.log.Info("no longer polling", "type", f.Type)
	}
	return len(left) == 0
}

// sweep asks both the store and the share, because either may know of a file that the other does not.
func (f *folder) sweep(ctx context.Context) error {
	_, err := f.clean(ctx, func(s *share) ([]string, error) {
		claimed, err := s.claimedJobs()
		if err != nil {
			return nil, err
		}
		open, err := filejobs.Of(f.set.store).OpenFiles(ctx, s.inStore)
		return append(claimed, open...), err
	})
	return err
}

// clean does what is due for some jobs' files, and returns the jobs that still run.
func (f *folder) clean(ctx context.Context, choose func(*share) ([]string, error)) (running []string, err error) {
	if f.isRetired() && f.duplicate() != nil {
		// The entry that took this one's place says where files go.
		return nil, nil
	}
	share, err := f.open()
	if err != nil {
		return nil, err
	}
	defer share.close()
	ids, err := choose(share)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	for batch := range slices.Chunk(slices.Compact(ids), batchSize) {
		c := &cleanup{folder: f, share: share, lock: filejobs.Of(f.set.store).NewLock(share.inStore, f.set.lease)}
		if failure := c.run(ctx, batch); failure != nil {
			err = failure
		}
		running = append(running, c.running...)
	}
	return running, err
}

// cleanup is the work under one lock. A file that fails or must wait stays locked, so the
// next try, by any machine, comes after a lease.
type cleanup struct {
	*folder
	share *share
	lock  *filejobs.Lock

	running, done []string
	orphans       []filejobs.File
}

func (c *cleanup) run(ctx context.Context, ids []string) error {
	due, err := c.lock.Due(ctx, ids)
	if err != nil {
		return err
	}
	renew := func() error { return errors.Join(ctx.Err(), c.lock.Renew(ctx)) }
	var failures []error
	for _, file := range due {
		if err := renew(); err != nil {
			return err
		}
		if err := c.handle(ctx, file, renew); err != nil {
			failures = append(failures, fmt.Errorf("job %s: %w", file.JobID, err))
		}
	}
	if len(c.done) > 0 {
		err = c.lock.Forget(ctx, c.done)
	}
	if len(c.orphans) > 0 {
		err = errors.Join(err, c.lock.Add(ctx, c.orphans, nil))
	}
	if len(failures) > 0 {
		err = errors.Join(err, fmt.Errorf("%w (1 of %d)", failures[0], len(failures)))
	}
	return err
}

func (c *cleanup) handle(ctx context.Context, file filejobs.DueFile, renew func() error) (err error) {
	switch file.Disposition {
	case filejobs.Running:
		c.running = append(c.running, file.JobID)
		return nil
	case filejobs.Orphaned:
		if file.Path, err = c.share.locateOrphan(file.JobID); err == nil {
			c.log.Info("making a job of a claimed file that has none", "file", file.Path, "job", file.JobID)
			c.orphans = append(c.orphans, file.File)
			return nil
		}
	default:
		err = c.putAway(&file, renew)
	}
	switch {
	case errors.Is(err, errMayGrow):
		c.log.Debug("not put away yet", "file", file.Path, "job", file.JobID, "why", err)
		return nil
	case errors.Is(err, ErrStillWritten):
		return c.runAgain(ctx, file.File)
	case err != nil && !errors.Is(err, errNoFile):
		return err
	}
	if dir, err := c.share.resultsDir(file.JobID); err == nil {
		// Windows refuses while any program reads there.
		if err := dir.root.RemoveAll(dir.name); err != nil {
			return err
		}
	}
	// This fails if a cache hid the file.
	if err := c.share.claimDir(file.JobID).prune(); err != nil {
		return err
	}
	c.done = append(c.done, file.JobID)
	return nil
}

// runAgain starts a job over from its first stage. If it has been deleted, adding the file brings it back.
func (c *cleanup) runAgain(ctx context.Context, file filejobs.File) error {
	if err := c.share.withdrawResults(file.JobID); err != nil {
		return err
	}
	_, err := c.set.store.Reset(ctx, file.JobID, tasks.Changes{Type: c.Type, Metadata: file.Path})
	if err != nil && !errors.Is(err, tasks.ErrNotFound) {
		return err
	}
	c.log.Warn("a file was written to after its job had read it, so the job runs again", "file", file.Path, "job", file.JobID)
	c.orphans = append(c.orphans, file)
	return nil
}

// putAway gives ErrStillWritten, and the file its new stamp, if the job has not read all of it.
func (c *cleanup) putAway(file *filejobs.DueFile, renew func() error) error {
	from, info, err := c.share.locate(file.File)
	if err != nil {
		return err
	}
	log := c.log.With("file", file.Path, "job", file.JobID)
	m := move{share: c.share, file: file.File, from: from, renew: renew}
	// A file that failed before may have been mended, and a staged copy may have a time of its own.
	if from.root == c.share.root || file.Disposition == filejobs.Processed && !m.isStaged() {
		if err := c.checkFinal(from, info, file.Stamp); err != nil {
			file.Stamp = stampOf(info)
			return err
		}
	}
	if file.Disposition != filejobs.Processed {
		to, err := m.into(c.Errors, errorNames(file.File))
		if err == nil && to != from {
			log.Warn("moved a file to the error folder", "as", to.String(),
				"why", "its job failed, was aborted or deleted, or was completed by a worker that never had the file")
		}
		return err
	}
	if c.DeleteOriginals {
		log.Debug("deleting")
		return from.root.Remove(from.name)
	}
	to, err := m.into(c.ArchivePath(), archiveNames(file.File))
	if err == nil {
		log.Debug("archived", "as", to.String())
	}
	return err
}

var errMayGrow = errors.New("its writer may not have finished")

// checkFinal makes sure that a job has read all that will be written to its file.
// Where the system cannot see writers, only time tells.
func (f *folder) checkFinal(file location, info fs.FileInfo, stamp string) error {
	isSure, err := files.CheckUnused(file.root, file.name)
	// The server's clock may be ahead.
	age, hasChanged := time.Since(info.ModTime()).Abs(), stamp != "" && stampOf(info) != stamp
	switch {
	case errors.Is(err, files.ErrInUse), hasChanged && age < f.InputDelay:
		return errMayGrow
	case hasChanged:
		return ErrStillWritten
	case !isSure && age < stallDelays*f.InputDelay:
		return errMayGrow
	}
	return nil
}

package backup

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded/private"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

const (
	// A file is closed at either size, so that a first pass over years of jobs frees memory as it goes.
	jobsInFile, bytesInFile = 10_000, 256 << 20

	runEvery, retryAfter = time.Hour, time.Minute
	lockExpiry           = 5 * time.Minute
)

// Retention removes finished jobs when they are old. Any number may run on one store.
type Retention struct {
	Store *tasks.Store
	// Age counts from a job's last change, on the store's clock.
	Age time.Duration
	// Folder gets each job before it is removed, unless it is empty.
	Folder string
	Log    *slog.Logger
}

// Prepare makes the folder, and finds out whether files can be written there.
func (r *Retention) Prepare() error {
	if r.Folder == "" {
		return nil
	}
	if err := os.MkdirAll(r.Folder, 0o700); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(r.Folder, private.DraftPrefix)
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// Run removes old jobs now and every hour until ctx ends. It outlasts a full disk and outages of the store.
func (r *Retention) Run(ctx context.Context) error {
	for failing := false; ; {
		removed, err := r.RunOnce(ctx)
		if removed > 0 {
			r.Log.Info("retention removed old jobs", "jobs", removed, "folder", r.Folder)
		}
		if err != nil && !failing && ctx.Err() == nil {
			r.Log.Error("retention failed, keeps the jobs, and will try again", "error", err)
		}
		wait := runEvery
		if failing = err != nil; failing {
			wait = retryAfter
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// RunOnce removes the jobs that are old now, unless another process is doing that.
func (r *Retention) RunOnce(ctx context.Context) (removed int, err error) {
	token := rand.Text()
	now, err := Of(r.Store).lockRetention(ctx, token, lockExpiry)
	if now.IsZero() {
		return 0, err
	}
	defer func() {
		// Also at a stop, so that the next start need not wait. A lock that is not released expires.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = Of(r.Store).lockRetention(ending, token, 0)
	}()
	r.removeOldDrafts()
	old := &pager{}
	var stop func()
	old.pull, stop = iter.Pull2(Of(r.Store).Dump(ctx, Expired(now.Add(-r.Age))))
	defer stop()
	for old.advance(); old.more && !now.IsZero(); {
		if err := r.save(old, now); err != nil {
			return removed, err
		}
		count, err := Of(r.Store).RemoveUnchanged(ctx, old.taken)
		if removed += count; err == nil {
			now, err = Of(r.Store).lockRetention(ctx, token, lockExpiry)
		}
		if err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// save returns nil only when the next page of jobs is on disk, or is not to be kept.
func (r *Retention) save(old *pager, now time.Time) error {
	if r.Folder == "" || old.err != nil {
		return Write(io.Discard, old.next)
	}
	name := fmt.Sprintf("jobs-%s-%.8s.jsonl", now.Format("20060102T150405.000Z"), strings.ToLower(rand.Text()))
	return private.WriteFile(filepath.Join(r.Folder, name), func(w io.Writer) error { return Write(w, old.next) })
}

// removeOldDrafts clears away what a crash has left. The jobs in a draft were never removed.
func (r *Retention) removeOldDrafts() {
	entries, _ := os.ReadDir(r.Folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), private.DraftPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(r.Folder, entry.Name()))
		}
	}
}

// pager cuts a stream of jobs into a file's worth at a time.
type pager struct {
	pull  func() (*Snapshot, error, bool)
	taken []Version // the jobs of the latest page

	job  *Snapshot
	err  error
	more bool
}

func (s *pager) advance() { s.job, s.err, s.more = s.pull() }

func (s *pager) next(yield func(*Snapshot, error) bool) {
	s.taken = s.taken[:0]
	for bytes := 0; s.more && len(s.taken) < jobsInFile && bytes < bytesInFile; s.advance() {
		if !yield(s.job, s.err) {
			return
		}
		s.taken, bytes = append(s.taken, s.job.Version()), bytes+s.job.Size()
	}
}

var (
	retentionLockScript = conn.NewScript(scripts, "retention_lock", conn.Transient)
	expireScript        = conn.NewScript(scripts, "expire", conn.Durable)
)

// Expired selects the finished jobs that last changed before a time.
func Expired(before time.Time) Selection {
	return Selection{Statuses: []tasks.Status{tasks.Completed, tasks.Failed, tasks.Aborted}, To: before, changedBefore: before}
}

// Version identifies a job as it was when a snapshot was taken.
type Version struct {
	id             string
	added, changed int64
	bytes          int
}

// Version returns what RemoveUnchanged needs of a snapshot.
func (s *Snapshot) Version() Version {
	return Version{s.ID, s.AddedAt.UnixMicro(), s.UpdatedAt.UnixMilli(), s.Size()}
}

// RemoveUnchanged deletes those of the finished jobs that are still as they were.
func (s *Store) RemoveUnchanged(ctx context.Context, jobs []Version) (removed int, err error) {
	const mostJobs, mostBytes = 50, 1 << 20
	for len(jobs) > 0 {
		var args []any
		for count, bytes := 0, 0; len(jobs) > 0 && count < mostJobs && bytes < mostBytes; count, jobs = count+1, jobs[1:] {
			args, bytes = append(args, "id", jobs[0].id, "added_us", jobs[0].added, "updated_ms", jobs[0].changed), bytes+jobs[0].bytes
		}
		reply, err := s.conn.Run(ctx, expireScript, "versions", args)
		if removed += int(resp.Int(reply, 0)); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// lockRetention takes or renews the lock on removing old jobs, or releases it if it
// lasts for 0. It returns the store's time, or the zero time if another token has the
// lock. The lock only spares double work: nothing is lost without it.
func (s *Store) lockRetention(ctx context.Context, token string, lasts time.Duration) (now time.Time, err error) {
	reply, err := s.conn.Run(ctx, retentionLockScript, "holder", token, "lease_ms", lasts.Milliseconds())
	return resp.Time(resp.Int(reply, 0)), err
}

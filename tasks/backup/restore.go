package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
	"github.com/jobgate/jobgate/tasks/legacy"
)

var restoreScript = conn.NewScript(scripts, "restore", conn.NewWork)

// What one call of restore.lua is given. A larger job is staged, so that no script copies it,
// and goes alone.
const (
	restoreJobs  = 100
	restoreBytes = 256 << 10
	restoreArgs  = 6000
)

// Restore stores jobs with their past. It returns for each nil if it is stored,
// ErrDuplicateID if its id is in use, and otherwise why it is refused. A job that
// was running is New again, with its attempt returned. After an error, the
// results are those of the first jobs.
func (s *Store) Restore(ctx context.Context, jobs []*Snapshot) (results []error, err error) {
	return s.restore(ctx, jobs, false)
}

// CheckRestore gives the results of Restore, and stores no job.
func (s *Store) CheckRestore(ctx context.Context, jobs []*Snapshot) (results []error, err error) {
	return s.restore(ctx, jobs, true)
}

// restoreEntry is a job as restore.lua takes it.
type restoreEntry struct {
	index int   // among the jobs of the call
	facts []any // its arguments up to the hash
	hash  hashFields
}

func (entry restoreEntry) isLarge() bool {
	return entry.hash.bytes > restoreBytes || len(entry.hash.args) > restoreArgs/10
}

func (s *Store) restore(ctx context.Context, jobs []*Snapshot, dryRun bool) ([]error, error) {
	results := make([]error, len(jobs))
	entries := make([]restoreEntry, 0, len(jobs))
	for i, job := range jobs {
		entry, err := job.restoreEntry(s.limits)
		if entry.index, results[i] = i, err; err == nil {
			entries = append(entries, entry)
		}
	}
	for len(entries) > 0 {
		codes, err := s.restoreSome(ctx, entries, dryRun)
		if err != nil {
			return results[:entries[0].index], err
		}
		for i, code := range codes {
			switch index := entries[i].index; code {
			case 'p':
				results[index] = tasks.ErrDuplicateID
			case 'c':
				results[index] = legacy.ErrRowChanged
			case 'd':
				results[index] = legacy.ErrRowDeleted
			case 't':
				results[index] = conn.Refusal("too many types", "", s.limits.Types)
			case 'l':
				return results[:index], conn.Unavailable(errors.New("it lost a job on its way in"))
			}
		}
		entries = entries[len(codes):]
	}
	return results, nil
}

// restoreSome deals with as many of the first jobs as make a short script.
func (s *Store) restoreSome(ctx context.Context, entries []restoreEntry, dryRun bool) (codes string, err error) {
	var jobs []any
	var staged *string
	args, bytes := 0, 0
	for i, entry := range entries {
		if i == restoreJobs || bytes > restoreBytes || args > restoreArgs || i > 0 && (entry.isLarge() || entries[0].isLarge()) {
			break
		}
		hash := entry.hash.args
		if dryRun {
			hash = nil
		} else if entry.isLarge() {
			hash, staged = nil, new("jobgate:staged:"+rand.Text())
		}
		jobs = append(append(jobs, entry.facts...), "hash", hash, "staged", staged, "staged_fields", len(entry.hash.args)/2)
		args, bytes = args+len(entry.facts)/2+len(hash), bytes+entry.hash.bytes+conn.JobOverhead
	}
	if !dryRun {
		err = s.conn.CheckHeadroom(ctx, bytes)
		if err == nil && staged != nil {
			err = s.stage(ctx, *staged, entries[0].hash)
		}
		if err != nil {
			return "", err
		}
	}
	reply, err := s.conn.RunOnce(ctx, restoreScript, "max_types", s.limits.Types, "dry_run", dryRun, "jobs", jobs)
	return resp.Text(reply, 1), err
}

// stage writes a hash a field at a time. One that nobody comes for expires.
func (s *Store) stage(ctx context.Context, key string, hash hashFields) error {
	pipeline := s.conn.Redis.Pipeline()
	for field := range slices.Chunk(hash.args, 2) {
		pipeline.HSet(ctx, key, field...)
		pipeline.Expire(ctx, key, time.Hour)
	}
	_, err := pipeline.Exec(ctx)
	return conn.StoreError(err)
}

func (s Snapshot) restoreEntry(limits tasks.Limits) (restoreEntry, error) {
	if err := s.check(limits); err != nil {
		return restoreEntry{}, err
	}
	var version string
	rowUpdated := resp.Milliseconds(s.UpdatedAt)
	if s.FromTable {
		version = legacy.RowVersion(&s.Job)
	}
	if s.UpdatedAt.IsZero() {
		// Retention counts from the last change.
		s.UpdatedAt = slices.MaxFunc([]time.Time{s.AddedAt, s.StartedAt, s.CompletedAt, s.FailedAt}, time.Time.Compare)
	}
	s.endRun()
	queue, token, machine := tasks.Queue(s.TypeName()), layout.OptionalDigest(s.UserToken), layout.OptionalDigest(s.Worker)
	if s.Fields["part"] != "" {
		token = ""
	}
	message, err := s.message(queue)
	state, due := s.state()
	uniqueKey, uniqueFor := s.Fields["unique_key"], time.Until(s.UniqueUntil).Milliseconds()
	// A file does not get to choose any other key.
	if uniqueFor <= 0 || !strings.HasPrefix(uniqueKey, "asynq:{") || !strings.Contains(uniqueKey, "}:unique:") {
		uniqueKey, uniqueFor = "", 0
	}
	hash := s.hash(message, token, machine)
	hash.text("state", &state)
	return restoreEntry{hash: hash, facts: []any{
		"id", s.ID, "queue", queue, "type", s.TypeName(), "status", string(s.Status), "percent", s.Percent, "token", token, "machine", machine,
		"added_us", s.AddedAt.UnixMicro(), "state", state, "due", float64(due) / 1000, "unique_key", uniqueKey, "unique_ms", uniqueFor,
		"from_table", s.FromTable, "row_version", version, "row_updated", rowUpdated, "even_if_deleted", s.EvenIfDeleted,
	}}, err
}

func (s *Snapshot) check(limits tasks.Limits) error {
	// Lists are scored in microseconds, which a float64 holds exactly until 2255.
	const lastYear = 2200
	switch {
	case s.ID == "" || !utf8.ValidString(s.ID):
		return fmt.Errorf("%w: the id is empty or not UTF-8", tasks.ErrInvalid)
	case !slices.Contains(tasks.Statuses, s.Status):
		return fmt.Errorf("%w: status %s is none of %v", tasks.ErrInvalid, conn.Excerpt(string(s.Status)), tasks.Statuses)
	case s.AddedAt.Unix() <= 0 || s.AddedAt.Year() > lastYear:
		return fmt.Errorf("%w: the time of adding is not between 1970 and %d", tasks.ErrInvalid, lastYear)
	case s.Percent < 0 || s.Percent > 100 || s.Attempts < 0:
		return fmt.Errorf("%w: %d percent after %d attempts", tasks.ErrInvalid, s.Percent, s.Attempts)
	}
	for i, run := range s.Runs {
		if run.Number < 1 || i > 0 && run.Number <= s.Runs[i-1].Number {
			return fmt.Errorf("%w: its runs are not numbered upwards from 1", tasks.ErrInvalid)
		}
	}
	return cmp.Or(limits.CheckType(s.TypeName()), limits.CheckMetadata(resp.OrEmpty(s.Metadata)), limits.CheckUserToken(resp.OrEmpty(s.UserToken)))
}

// endRun does to an unfinished job what a worker's clean stop would.
func (s *Snapshot) endRun() {
	switch {
	case s.Status.Final():
	case s.MustAbort:
		s.Status = tasks.Aborted
	case s.Status != tasks.New:
		s.Status, s.Attempts, s.Percent, s.Worker, s.Note = tasks.New, max(s.Attempts-1, 0), 0, nil, nil
	}
}

// state gives Asynq's state for the job, and the millisecond at which it leaves that by itself.
func (s *Snapshot) state() (state string, due int64) {
	switch {
	case s.Status == tasks.Completed:
		kept := int64(layout.Forever / time.Second)
		for field, value := range layout.ProtoFields(string(s.Task)) {
			if field == layout.FieldRetention && value.Int > 0 {
				kept = min(kept, value.Int)
			}
		}
		return "completed", cmp.Or(s.CompletedAt, s.AddedAt).UnixMilli() + kept*1000
	case s.Status.Final():
		return "archived", 0
	case s.DueAt.IsZero():
		return "pending", 0
	case s.Attempts > 0:
		return "retry", s.DueAt.UnixMilli()
	}
	return "scheduled", s.DueAt.UnixMilli()
}

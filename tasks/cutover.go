package tasks

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// What a gateway needs to share its jobs with an old server.

var (
	identityScript  = newScript("identity")
	lockIDsScript   = newScript("lock_ids")
	unlockIDsScript = newScript("unlock_ids")
	rowChangeScript = newScript("row_change")
	rowsGoneScript  = newScript("rows_gone")
)

// Why Restore refuses a row of a job that RecordRowChange was told of.
var (
	ErrRowChanged = errors.New("the job has changed on the old server since the table was saved")
	ErrRowDeleted = errors.New("the job has been deleted")
)

// Identity returns a text that all users of this store get, and those of no other.
func (s *Store) Identity(ctx context.Context) (string, error) {
	reply, err := s.run(ctx, identityScript, "proposed", rand.Text())
	identity, _ := reply.(string)
	return identity, err
}

// CheckAdd refuses what Add would without asking the store, and returns ids for the jobs.
func (s *Store) CheckAdd(jobs ...NewJob) ([]string, error) { return s.checkBatch(jobs) }

// LockIDs keeps other callers of LockIDs away from job ids until unlock is called
// or the time is over. It binds nobody else. If one is locked already, unlock is nil.
func (s *Store) LockIDs(ctx context.Context, expiry time.Duration, ids ...string) (unlock func(), err error) {
	holder := rand.Text()
	locked, err := s.run(ctx, lockIDsScript, "holder", holder, "lease_ms", expiry.Milliseconds(), "ids", ids)
	if locked != int64(1) {
		return nil, err
	}
	// A lock that cannot be freed expires.
	return func() { _, _ = s.run(context.WithoutCancel(ctx), unlockIDsScript, "holder", holder, "ids", ids) }, nil
}

// RecordRowChange tells Restore of a change to a job on an old server, so that it refuses
// the job's row in a table that was saved before, and takes it from one saved afterwards.
// before is nil for a job that is added, and after for one that is deleted.
func (s *Store) RecordRowChange(ctx context.Context, before, after *Job) error {
	var updated int64
	var current string
	var outdated []string
	if after != nil {
		current = rowVersion(after)
	}
	if before != nil {
		outdated = []string{"", rowVersion(before)}
		if !before.UpdatedAt.IsZero() {
			// Upwards, as a saved table may have rounded the time.
			updated = before.UpdatedAt.Add(time.Millisecond - 1).UnixMilli()
		}
		if after != nil {
			outdated = append(outdated, abortedVersion, unstartedVersion(before))
		}
	}
	_, err := s.run(ctx, rowChangeScript, "id", cmp.Or(before, after).ID, "updated", updated, "is_gone", after == nil,
		"current", current, "outdated", outdated)
	return err
}

// RowsGone tells which jobs have been imported from an old server, moved from it or
// deleted there. A row that it still has of such a job does not count.
func (s *Store) RowsGone(ctx context.Context, ids ...string) (map[string]bool, error) {
	const idsInScript = 1000
	gone := map[string]bool{}
	for some := range slices.Chunk(ids, idsInScript) {
		reply, err := s.run(ctx, rowsGoneScript, "ids", some)
		if err != nil {
			return nil, err
		}
		found, _ := reply.([]any)
		for i := range found {
			gone[textAt(reply, i)] = true
		}
	}
	return gone, nil
}

const abortedVersion = ":aborted"

// rowVersion tells apart the rows of a job that cLastUpdatedTime does not: an abort
// leaves that time as it is, and a job has none until it starts, also after a reset.
func rowVersion(row *Job) string {
	switch {
	case row.UpdatedAt.IsZero():
		return unstartedVersion(row)
	case row.MustAbort:
		return abortedVersion
	}
	return ""
}

// unstartedVersion covers all that a client can change. Some tools pad what they save.
func unstartedVersion(row *Job) string {
	sum := sha256.Sum256(fmt.Append(nil, row.MustAbort, digest(row.TypeName()), strings.TrimSpace(orEmpty(row.Metadata))))
	return fmt.Sprintf(":%x", sum[:8])
}

// CheckImportMemory refuses so many more bytes of an old server's table, as Footprint
// counts them, while there is still memory for clients' new jobs.
func (s *Store) CheckImportMemory(ctx context.Context, bytes int64) error {
	const tablesFullAt = 75
	if bytes == 0 {
		return nil
	}
	info, err := s.serverInfo(ctx, "memory")
	if used, limit, source := info.memory(); err == nil && limit > 0 && used+bytes > limit/100*tablesFullAt {
		return full(fmt.Sprintf("Redis uses %s of %s (%s), and about %s more would take it past %d%%, where a table's import stops to leave memory for new jobs",
			mebibytes(used), mebibytes(limit), source, mebibytes(bytes), tablesFullAt), limit)
	}
	return err
}

// Footprint is about how much memory a job takes in the store.
func (s *Snapshot) Footprint() int64 { return int64(s.Size() + jobOverhead) }

// Package legacy has what the store needs to share its jobs with an old server during a
// cutover: locks on ids, and which rows of that server's table are out of date.
package legacy

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

// Store keeps track of an old server's jobs.
type Store struct {
	conn *conn.Conn
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn()} }

var (
	identityScript  = conn.NewScript(scripts, "identity", conn.Transient)
	lockIDsScript   = conn.NewScript(scripts, "lock_ids", conn.Durable)
	unlockIDsScript = conn.NewScript(scripts, "unlock_ids", conn.Transient)
	rowChangeScript = conn.NewScript(scripts, "row_change", conn.Durable)
	rowsGoneScript  = conn.NewScript(scripts, "rows_gone", conn.Durable)
)

// Why Restore refuses a row of a job that RecordRowChange was told of.
var (
	ErrRowChanged = errors.New("the job has changed on the old server since the table was saved")
	ErrRowDeleted = errors.New("the job has been deleted")
)

// Identity returns a text that all users of this store get, and those of no other.
func (s *Store) Identity(ctx context.Context) (string, error) {
	reply, err := s.conn.Run(ctx, identityScript, "proposed", rand.Text())
	identity, _ := reply.(string)
	return identity, err
}

// LockIDs keeps other callers of LockIDs away from job ids until unlock is called
// or the time is over. It binds nobody else. If one is locked already, unlock is nil.
func (s *Store) LockIDs(ctx context.Context, expiry time.Duration, ids ...string) (unlock func(), err error) {
	holder := rand.Text()
	locked, err := s.conn.Run(ctx, lockIDsScript, "holder", holder, "lease_ms", expiry.Milliseconds(), "ids", ids)
	if locked != int64(1) {
		return nil, err
	}
	// A lock that cannot be freed expires.
	return func() { _, _ = s.conn.Run(context.WithoutCancel(ctx), unlockIDsScript, "holder", holder, "ids", ids) }, nil
}

// RecordRowChange tells Restore of a change to a job on an old server, so that it refuses
// the job's row in a table that was saved before, and takes it from one saved afterwards.
// before is nil for a job that is added, and after for one that is deleted.
func (s *Store) RecordRowChange(ctx context.Context, before, after *tasks.Job) error {
	var updated int64
	var current string
	var outdated []string
	if after != nil {
		current = RowVersion(after)
	}
	if before != nil {
		outdated = []string{"", RowVersion(before)}
		if !before.UpdatedAt.IsZero() {
			// Upwards, as a saved table may have rounded the time.
			updated = before.UpdatedAt.Add(time.Millisecond - 1).UnixMilli()
		}
		if after != nil {
			outdated = append(outdated, abortedVersion, unstartedVersion(before))
		}
	}
	_, err := s.conn.Run(ctx, rowChangeScript, "id", cmp.Or(before, after).ID, "updated", updated, "is_gone", after == nil,
		"current", current, "outdated", outdated)
	return err
}

// RowsGone tells which jobs have been imported from an old server, moved from it or
// deleted there. A row that it still has of such a job does not count.
func (s *Store) RowsGone(ctx context.Context, ids ...string) (map[string]bool, error) {
	const idsInScript = 1000
	gone := map[string]bool{}
	for some := range slices.Chunk(ids, idsInScript) {
		reply, err := s.conn.Run(ctx, rowsGoneScript, "ids", some)
		if err != nil {
			return nil, err
		}
		for _, id := range resp.Texts(reply) {
			gone[id] = true
		}
	}
	return gone, nil
}

const abortedVersion = ":aborted"

// RowVersion tells apart the rows of a job that cLastUpdatedTime does not: an abort
// leaves that time as it is, and a job has none until it starts, also after a reset.
func RowVersion(row *tasks.Job) string {
	switch {
	case row.UpdatedAt.IsZero():
		return unstartedVersion(row)
	case row.MustAbort:
		return abortedVersion
	}
	return ""
}

// unstartedVersion covers all that a client can change. Some tools pad what they save.
func unstartedVersion(row *tasks.Job) string {
	sum := sha256.Sum256(fmt.Append(nil, row.MustAbort, layout.Digest(row.TypeName()), strings.TrimSpace(resp.OrEmpty(row.Metadata))))
	return fmt.Sprintf(":%x", sum[:8])
}

// CheckImportMemory refuses so many more bytes of an old server's table, as Footprint
// counts them, while there is still memory for clients' new jobs.
func (s *Store) CheckImportMemory(ctx context.Context, bytes int64) error {
	const tablesFullAt = 75
	if bytes == 0 {
		return nil
	}
	info, err := s.conn.Info(ctx, "memory")
	if used, limit, source := info.Memory(); err == nil && limit > 0 && used+bytes > limit/100*tablesFullAt {
		return conn.Full(fmt.Sprintf("Redis uses %s of %s (%s), and about %s more would take it past %d%%, where a table's import stops to leave memory for new jobs",
			conn.Mebibytes(used), conn.Mebibytes(limit), source, conn.Mebibytes(bytes), tablesFullAt), limit)
	}
	return err
}

// Package filejobs ties jobs to the files of shared folders, so that each file gets one
// job, and one machine at a time moves it.
package filejobs

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"regexp"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

// Store keeps which job each file has.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }

var (
	folderReserveScript = conn.NewScript(scripts, "folder_reserve", conn.NewWork)
	folderAddScript     = conn.NewScript(scripts, "folder_add", conn.NewWork)
	folderDueScript     = conn.NewScript(scripts, "folder_due", conn.Durable)
	folderRenewScript   = conn.NewScript(scripts, "folder_renew", conn.Transient)
	folderForgetScript  = conn.NewScript(scripts, "folder_forget", conn.Durable)
)

// fileJobMark is the middle of the id of every job that a file has made: a UUID of
// version 8, which is for such uses. By it, other jobs are told apart without a call.
const fileJobMark, fileJobMarkAt = "-8f11-8e0b-", 13

var fileJobID = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}` + fileJobMark + `[0-9a-f]{12}$`)

// IsFileJob reports whether an id is that of a job for a file in a shared folder.
func IsFileJob(id string) bool { return fileJobID.MatchString(id) }

func newFileJobID() string {
	id := uuid.NewString()
	return id[:fileJobMarkAt] + fileJobMark + id[fileJobMarkAt+len(fileJobMark):]
}

// Folder names a shared folder alike on every machine, wherever each has mounted it.
type Folder struct {
	Share string // an id that is kept on the share; it has no slash
	Type  string
}

// Name is what OpenFile calls the folder.
func (f Folder) Name() string { return f.Share + "/" + tasks.Queue(f.Type) }

// File is a file of a shared folder, with the job that it has or is to have.
type File struct {
	JobID string
	Path  string // relative to the folder, with slashes
	// Stamp stands for the contents, if they are known. Due gives that of CloseFile
	// for a processed file, and that of Add for the file of a failed job.
	Stamp string
}

// OpenFiles returns the ids of the jobs whose files are not yet put away.
func (s *Store) OpenFiles(ctx context.Context, folder Folder) ([]string, error) {
	ids, err := s.conn.Redis.HKeys(ctx, "jobgate:files:"+folder.Name()).Result()
	return ids, conn.StoreError(err)
}

// ErrLockLost means that a lock ran out, so another machine may be moving the files.
var ErrLockLost = errors.New("the lock on the files ran out (workerd.lease)")

// Lock is the sole right to move some files of a folder. What its holder
// leaves undone falls to any machine once the lease has run out.
type Lock struct {
	store     *Store
	folder    Folder
	holder    string
	lease     time.Duration
	locked    []string
	renewedAt time.Time
}

// NewLock returns a lock on no files yet, for one goroutine and one Reserve or Due.
func (s *Store) NewLock(folder Folder, lease time.Duration) *Lock {
	return &Lock{store: s, folder: folder, holder: rand.Text(), lease: lease, renewedAt: time.Now()}
}

func (l *Lock) pathDigest(path string) string { return layout.Digest(l.folder.Share + "/" + path) }

// Reserve locks the first of some paths, until capacity jobs would be waiting. It returns
// a file for each path that it got to, without a JobID if another machine is taking it.
func (l *Lock) Reserve(ctx context.Context, capacity int, paths []string) ([]File, error) {
	args, bytes := []any{}, 0
	for _, path := range paths {
		args, bytes = append(args, "path_digest", l.pathDigest(path), "id", newFileJobID()), bytes+len(path)
	}
	if err := l.store.conn.CheckHeadroom(ctx, bytes); err != nil {
		return nil, err
	}
	reply, err := l.store.conn.Run(ctx, folderReserveScript, "folder", l.folder.Name(), "holder", l.holder,
		"lease_ms", l.lease.Milliseconds(), "capacity", capacity, "files", args)
	var files []File
	for i, id := range resp.Texts(reply) {
		if files = append(files, File{JobID: id, Path: paths[i]}); id != "" {
			l.locked = append(l.locked, id)
		}
	}
	return files, err
}

// Add makes a job of each locked file that is claimed on the share, and unlocks
// those and the unclaimed ones. A job's metadata is its file's path.
func (l *Lock) Add(ctx context.Context, claimed, unclaimed []File) error {
	limits, queue := l.store.limits, tasks.Queue(l.folder.Type)
	if err := limits.CheckType(l.folder.Type); err != nil {
		return err
	}
	args, bytes := []any{}, 0
	for _, file := range claimed {
		message := layout.Message{Type: l.folder.Type, Payload: file.Path}.Encode(file.JobID, queue)
		args = append(args, "id", file.JobID, "path_digest", l.pathDigest(file.Path), "path", file.Path, "stamp", file.Stamp, "msg", []byte(message))
		bytes += len(message)
	}
	for _, file := range unclaimed {
		args = append(args, "id", file.JobID, "path_digest", l.pathDigest(file.Path), "path", file.Path, "stamp", "", "msg", "")
	}
	if err := l.store.conn.CheckHeadroom(ctx, bytes); err != nil {
		return err
	}
	reply, err := l.store.conn.Run(ctx, folderAddScript, "folder", l.folder.Name(), "holder", l.holder,
		"type", l.folder.Type, "max_types", limits.Types, "files", args)
	verdict, _ := reply.(string)
	return errors.Join(err, conn.Refusal(verdict, "", limits.Types))
}

// Disposition is what has become of a file's job.
type Disposition string

// The dispositions.
const (
	Processed   Disposition = "processed"   // the job completed, and a run of it had the file
	Unprocessed Disposition = "unprocessed" // it ended in any other way, or was deleted
	Orphaned    Disposition = "orphaned"    // the store knows no such file, so Path is empty
	Running     Disposition = "running"     // nothing is due yet, and the file is not locked
)

// DueFile is a file with its disposition.
type DueFile struct {
	File
	Disposition Disposition
}

// Due locks the files of those jobs that have ended or are unknown. It leaves out
// jobs that wait, and files that another lock has.
func (l *Lock) Due(ctx context.Context, jobIDs []string) ([]DueFile, error) {
	reply, err := l.store.conn.Run(ctx, folderDueScript, "folder", l.folder.Name(), "holder", l.holder, "lease_ms", l.lease.Milliseconds(), "ids", jobIDs)
	var due []DueFile
	for _, row := range resp.List(reply) {
		file := DueFile{File{resp.Text(row, 0), resp.Text(row, 2), resp.Text(row, 3)}, Disposition(resp.Text(row, 1))}
		if due = append(due, file); file.Disposition != Running {
			l.locked = append(l.locked, file.JobID)
		}
	}
	return due, err
}

// Renew extends the lock when that is due. Call it between steps, and stop at an
// error. A holder that is stuck in a step then loses its files to other machines.
func (l *Lock) Renew(ctx context.Context) error {
	now := time.Now()
	if now.Sub(l.renewedAt) < l.lease/3 {
		return nil
	}
	reply, err := l.store.conn.Run(ctx, folderRenewScript, "holder", l.holder, "lease_ms", l.lease.Milliseconds(), "ids", l.locked)
	if err != nil {
		return err
	}
	if reply != int64(1) {
		return ErrLockLost
	}
	l.renewedAt = now
	return nil
}

// Forget unlocks files that have been put away, and forgets them.
func (l *Lock) Forget(ctx context.Context, jobIDs []string) error {
	_, err := l.store.conn.Run(ctx, folderForgetScript, "folder", l.folder.Name(), "holder", l.holder, "ids", jobIDs)
	return err
}

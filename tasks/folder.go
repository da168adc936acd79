package tasks

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"time"

	"github.com/google/uuid"
)

var (
	folderReserveScript = newScript("folder_reserve")
	folderAddScript     = newScript("folder_add")
	folderDueScript     = newScript("folder_due")
	folderKeepScript    = newScript("folder_keep")
	folderForgetScript  = newScript("folder_forget")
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
func (f Folder) Name() string { return f.Share + "/" + Queue(f.Type) }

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
	ids, err := s.redis.HKeys(ctx, "jobgate:files:"+folder.Name()).Result()
	return ids, storeError(err)
}

// ErrHoldLost means that a hold ran out, so another machine may be moving the files.
var ErrHoldLost = errors.New("the hold on the files ran out (workerd.lease)")

// FileHold is the sole right to move some files of a folder. What its holder
// leaves undone falls to any machine once the lease has run out.
type FileHold struct {
	store  *Store
	folder Folder
	holder string
	lease  time.Duration
	held   []string
	keptAt time.Time
}

// NewFileHold returns a hold on no files yet, for one goroutine and one Reserve or Due.
func (s *Store) NewFileHold(folder Folder, lease time.Duration) *FileHold {
	return &FileHold{store: s, folder: folder, holder: rand.Text(), lease: lease, keptAt: time.Now()}
}

func (h *FileHold) pathDigest(path string) string { return digest(h.folder.Share + "/" + path) }

// Reserve holds the first of some paths, until capacity jobs would be waiting. It returns
// a file for each path that it got to, without a JobID if another machine is taking it.
func (h *FileHold) Reserve(ctx context.Context, capacity int, paths []string) ([]File, error) {
	args, bytes := []any{}, 0
	for _, path := range paths {
		args, bytes = append(args, "path_digest", h.pathDigest(path), "id", newFileJobID()), bytes+len(path)
	}
	if err := h.store.checkRoom(ctx, bytes); err != nil {
		return nil, err
	}
	reply, err := h.store.run(ctx, folderReserveScript, "folder", h.folder.Name(), "holder", h.holder,
		"lease_ms", h.lease.Milliseconds(), "capacity", capacity, "files", args)
	var files []File
	for i, id := range texts(reply) {
		if files = append(files, File{JobID: id, Path: paths[i]}); id != "" {
			h.held = append(h.held, id)
		}
	}
	return files, err
}

// Add makes a job of each held file that is claimed on the share, and lets go of
// those and of the unclaimed ones. A job's metadata is its file's path.
func (h *FileHold) Add(ctx context.Context, claimed, unclaimed []File) error {
	limits, queue := h.store.limits, Queue(h.folder.Type)
	if err := limits.CheckType(h.folder.Type); err != nil {
		return err
	}
	args, bytes := []any{}, 0
	for _, file := range claimed {
		message := encodeMessage(file.JobID, queue, NewJob{Type: &h.folder.Type, Metadata: &file.Path})
		args = append(args, "id", file.JobID, "path_digest", h.pathDigest(file.Path), "path", file.Path, "stamp", file.Stamp, "msg", []byte(message))
		bytes += len(message)
	}
	for _, file := range unclaimed {
		args = append(args, "id", file.JobID, "path_digest", h.pathDigest(file.Path), "path", file.Path, "stamp", "", "msg", "")
	}
	if err := h.store.checkRoom(ctx, bytes); err != nil {
		return err
	}
	reply, err := h.store.run(ctx, folderAddScript, "folder", h.folder.Name(), "holder", h.holder,
		"type", h.folder.Type, "max_types", limits.Types, "files", args)
	verdict, _ := reply.(string)
	return errors.Join(err, limits.refusal(verdict, ""))
}

// Disposition is what has become of a file's job.
type Disposition string

// The dispositions.
const (
	FileProcessed   Disposition = "processed"   // the job completed, and a run of it had the file
	FileUnprocessed Disposition = "unprocessed" // it ended in any other way, or was deleted
	FileOrphaned    Disposition = "orphaned"    // the store knows no such file, so Path is empty
	FileRunning     Disposition = "running"     // nothing is due yet, and the file is not held
)

// DueFile is a file with its disposition.
type DueFile struct {
	File
	Disposition Disposition
}

// Due holds the files of those jobs that have ended or are unknown. It leaves out
// jobs that wait, and files that another hold has.
func (h *FileHold) Due(ctx context.Context, jobIDs []string) ([]DueFile, error) {
	reply, err := h.store.run(ctx, folderDueScript, "folder", h.folder.Name(), "holder", h.holder, "lease_ms", h.lease.Milliseconds(), "ids", jobIDs)
	var due []DueFile
	for _, row := range list(reply) {
		file := DueFile{File{textAt(row, 0), textAt(row, 2), textAt(row, 3)}, Disposition(textAt(row, 1))}
		if due = append(due, file); file.Disposition != FileRunning {
			h.held = append(h.held, file.JobID)
		}
	}
	return due, err
}

// Keep renews the hold when that is due. Call it between steps, and stop at an
// error. A holder that is stuck in a step then loses its files to other machines.
func (h *FileHold) Keep(ctx context.Context) error {
	now := time.Now()
	if now.Sub(h.keptAt) < h.lease/3 {
		return nil
	}
	reply, err := h.store.run(ctx, folderKeepScript, "holder", h.holder, "lease_ms", h.lease.Milliseconds(), "ids", h.held)
	if err != nil {
		return err
	}
	if reply != int64(1) {
		return ErrHoldLost
	}
	h.keptAt = now
	return nil
}

// Forget lets go of held files that have been put away, and forgets them.
func (h *FileHold) Forget(ctx context.Context, jobIDs []string) error {
	_, err := h.store.run(ctx, folderForgetScript, "folder", h.folder.Name(), "holder", h.holder, "ids", jobIDs)
	return err
}

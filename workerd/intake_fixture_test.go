package workerd_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/runs"
)

// inbox is a fixture with a shared folder.
type inbox struct {
	*fixture
	folder settings.Folder
}

// files are contents by relative path.
type files = map[string]string

const shareID = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// newInbox makes a folder whose jobs play some steps.
func newInbox(t *testing.T, steps ...string) *inbox {
	if *overSOAP {
		t.Skip("folders need the store")
	}
	return newFixture(t).newInbox("in", steps...)
}

func (f *fixture) newInbox(name string, steps ...string) *inbox {
	in := &inbox{f, settings.Folder{
		Path: filepath.Join(f.dir, name), Type: theType, Limit: 100, Poll: 30 * time.Millisecond,
		Archive: filepath.Join(f.dir, name+"-done"), Errors: filepath.Join(f.dir, name, "errors"),
		Stdin: strings.Join(append([]string{"out {{path}}"}, steps...), "\n"),
	}}
	f.NoError(os.Mkdir(in.folder.Path, 0o700))
	return in
}

// polled adds the folder to a daemon.
func (in *inbox) polled(p plan) {
	p.DataDir, p.Folders = filepath.Join(in.dir, "data"), append(p.Folders, in.folder)
}

func (in *inbox) write(path, content string) string {
	in.NoError(os.MkdirAll(filepath.Dir(path), 0o700))
	in.NoError(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// drop makes a file appear whole.
func (in *inbox) drop(name, content string) string {
	path := filepath.Join(in.folder.Path, name)
	in.NoError(os.MkdirAll(filepath.Dir(path), 0o700))
	in.NoError(os.Rename(in.write(filepath.Join(in.dir, "draft"), content), path))
	return path
}

func filesIn(dir string) files {
	found := files{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(dir, path); err == nil && entry.Type().IsRegular() && name != filepath.Join(".jobgate", "id") {
			content, _ := os.ReadFile(path)
			found[filepath.ToSlash(name)] = string(content)
		}
		return nil
	})
	return found
}

// holds waits until a folder has just these files, hidden ones included.
func (in *inbox) holds(dir string, want files) {
	in.t.Helper()
	defer func() {
		if in.t.Failed() {
			in.t.Logf("%s has %q", dir, filesIn(dir))
		}
	}()
	in.until(fmt.Sprintf("%s has %q", dir, want), func() bool { return fmt.Sprint(filesIn(dir)) == fmt.Sprint(want) })
}

// fileJobs are the ids of the type's jobs, by status and then oldest first.
func (in *inbox) fileJobs(statuses ...tasks.Status) (ids []string) {
	if len(statuses) == 0 {
		return in.store.Redis().HKeys(in.ctx, "jobgate:ids").Val()
	}
	for _, status := range statuses {
		ids = append(ids, in.store.Redis().ZRange(in.ctx, "jobgate:status:"+string(status)+":ocr", 0, -1).Val()...)
	}
	return ids
}

func (in *inbox) jobOf(path string) (found string) {
	in.t.Helper()
	in.until(path+" has a job", func() bool {
		for _, id := range in.fileJobs() {
			if *in.get(id).Metadata == path {
				found = id
			}
		}
		return found != ""
	})
	return found
}

// localCopy is the path that a job's program has printed.
func (in *inbox) localCopy(id string) string {
	in.until("the job has printed its path", func() bool { return in.messages(id) != "" })
	return strings.TrimSuffix(in.messages(id), "\n")
}

func (in *inbox) inStore() filejobs.Folder { return filejobs.Folder{Share: shareID, Type: theType} }

func (in *inbox) claimOf(file filejobs.File) string {
	digest := sha256.Sum256([]byte(tasks.Queue(theType)))
	return filepath.Join(in.folder.Path, ".jobgate", fmt.Sprintf("%x", digest[:6]), file.JobID, file.Path)
}

// reserve does the first step of another machine, whose hold lasts for the given time.
func (in *inbox) reserve(path string, lease time.Duration) (*filejobs.Lock, filejobs.File) {
	in.write(filepath.Join(in.folder.Path, ".jobgate", "id"), shareID)
	hold := filejobs.Of(in.store).NewLock(in.inStore(), lease)
	reserved, err := hold.Reserve(in.ctx, 100, []string{path})
	in.NoError(err)
	return hold, reserved[0]
}

// taken makes a file's job, as another machine would.
func (in *inbox) taken(path, content string) filejobs.File {
	hold, file := in.reserve(path, time.Hour)
	in.write(in.claimOf(file), content)
	in.NoError(hold.Add(in.ctx, []filejobs.File{file}, nil))
	return file
}

// processed runs the next job, a file's, as a machine would that dies before it puts the file away.
func (in *inbox) processed(file filejobs.File) {
	info, err := os.Stat(in.claimOf(file))
	in.NoError(err)
	run := in.claimElsewhere()
	in.NoError(filejobs.Of(in.store).CloseFile(in.ctx, run.Token, tasks.RunCompleted, fmt.Sprintf("%d-%d", info.Size(), info.ModTime().Unix())))
	in.completeElsewhere(run)
}

func (in *inbox) claimElsewhere() *runs.Run {
	run, _, err := runs.Of(in.store).Claim(in.ctx, runs.Claim{Token: runs.NewRunToken(), Type: theType, Worker: "Other", Lease: time.Hour})
	in.NoError(err)
	return run
}

func (in *inbox) completeElsewhere(run *runs.Run) {
	_, err := runs.Of(in.store).Finish(in.ctx, run.Token, run.Job.ID, runs.Result{Outcome: tasks.RunCompleted})
	in.NoError(err)
}

func (in *inbox) resetJob(id string, changes tasks.Changes) {
	_, err := in.store.Reset(in.ctx, id, changes)
	in.NoError(err)
}

// isTidy waits until neither the share nor the store has a trace of a claim.
func (in *inbox) isTidy() {
	in.t.Helper()
	in.until("no claim is left", func() bool {
		claims, _ := filepath.Glob(filepath.Join(in.folder.Path, ".jobgate", "*", "*"))
		return len(claims) == 0 && len(in.store.Redis().Keys(in.ctx, "jobgate:file*").Val()) == 0
	})
}

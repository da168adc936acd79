//go:build unix

package workerd_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
)

func (in *inbox) lockAsWriter(path string) (release func()) {
	lock := flock.New(path)
	in.NoError(lock.Lock())
	return func() { in.NoError(lock.Close()) }
}

func TestFolderLinksLeadNowhere(t *testing.T) {
	in := newInbox(t)
	in.folder.Subfolders = true
	outside := filepath.Join(in.dir, "outside")
	secret := in.write(filepath.Join(outside, "secret.pdf"), "secret")
	in.NoError(os.Symlink(secret, filepath.Join(in.folder.Path, "link.pdf")))
	in.NoError(os.Symlink(outside, filepath.Join(in.folder.Path, "linked")))
	in.NoError(syscall.Mkfifo(filepath.Join(in.folder.Path, "pipe.pdf"), 0o600))
	in.NoError(os.Mkdir(in.folder.Archive, 0o700))
	in.NoError(os.Symlink(outside, filepath.Join(in.folder.Archive, "sub")))
	swapped := in.taken("swapped.pdf", "")
	in.NoError(os.Remove(in.claimOf(swapped)))
	in.NoError(os.Symlink(secret, in.claimOf(swapped)))
	in.drop("sub/a.pdf", "pages")

	second := in.newInbox("second")
	in.NoError(os.Symlink(outside, second.folder.Errors))
	second.drop("b.pdf", "stays")

	in.start(in.polled, second.polled)
	in.Contains(*in.ends(swapped.JobID, tasks.Failed).Error, "no regular file")
	in.holds(in.folder.Archive, files{"a." + in.jobOf("sub/a.pdf") + ".pdf": "pages"})
	in.isTidy()
	in.Len(in.fileJobs(), 2)
	entries, err := os.ReadDir(outside)
	in.NoError(err)
	in.Len(entries, 1)
	in.FileExists(secret)
}

func TestFolderTakesAnyName(t *testing.T) {
	in := newInbox(t, "unless-file exit 1")
	long := strings.Repeat("é", 125) + ".pdf"
	in.drop(long, "long")
	in.drop("two\nlines.pdf", "lines")
	in.start(in.polled)
	in.Equal("two_lines.pdf", filepath.Base(in.localCopy(in.jobOf("two\nlines.pdf"))))
	in.until("both are among the errors", func() bool { return len(filesIn(in.folder.Errors)) == 2 })
	in.touch("release")
	for _, id := range in.fileJobs() {
		in.resetJob(id, tasks.Changes{})
	}
	in.holds(in.folder.Archive, files{long: "long", "two\nlines.pdf": "lines"})
}

func TestFolderMayBeMountedAtAnotherPath(t *testing.T) {
	in := newInbox(t)
	in.taken("a.pdf", "pages")
	mount := filepath.Join(in.dir, "mount")
	in.NoError(os.Symlink(in.folder.Path, mount))
	in.folder.Path = mount
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"a.pdf": "pages"})
}

func TestFolderMoveToAnotherFileSystemSurvivesACrashAtEachStep(t *testing.T) {
	in := newInbox(t)
	elsewhere, err := os.MkdirTemp("/dev/shm", "jobgate-test")
	if err != nil {
		t.Skip("this needs a second file system, at /dev/shm")
	}
	t.Cleanup(func() { os.RemoveAll(elsewhere) })
	in.folder.Archive = elsewhere
	moving := func(file filejobs.File, name string) string {
		return filepath.Join(elsewhere, ".jobgate-moving", file.JobID, name)
	}
	written := time.Date(2020, 1, 2, 3, 4, 5, 0, time.Local)
	completed := func(name string) filejobs.File {
		file := in.taken(name, name)
		in.NoError(os.Chtimes(in.claimOf(file), written, written))
		in.processed(file)
		return file
	}
	completed("sub/untouched")
	in.write(moving(completed("copying"), "DRAFT"), "cop")
	in.write(moving(completed("staged"), "whole/staged"), "staged")
	for name, place := range map[string]func(filejobs.File) string{
		"removed":   func(file filejobs.File) string { return moving(file, "whole/removed") },
		"published": func(filejobs.File) string { return filepath.Join(elsewhere, "published") },
	} {
		file := completed(name)
		in.write(place(file), name)
		in.NoError(os.Remove(in.claimOf(file)))
	}
	_, forgotten := in.reserve("forgotten", time.Millisecond)
	in.NoError(os.MkdirAll(filepath.Dir(in.claimOf(forgotten)), 0o700))
	in.write(moving(forgotten, "whole/forgotten"), "forgotten")

	in.start(in.polled)
	want := files{}
	for name := range strings.FieldsSeq("sub/untouched copying staged removed published forgotten") {
		want[name] = name
	}
	in.holds(elsewhere, want)
	in.isTidy()
	info, err := os.Stat(filepath.Join(elsewhere, "copying"))
	in.NoError(err)
	in.True(written.Equal(info.ModTime()))
}

// kill makes every round of work on the share block in a system call, by putting a pipe in the place of its id.
func (in *inbox) kill() (revive func()) {
	id, pipe := filepath.Join(in.folder.Path, ".jobgate", "id"), filepath.Join(in.dir, "pipe")
	in.NoError(syscall.Mkfifo(pipe, 0o600))
	in.NoError(os.Link(pipe, pipe+"2"))
	in.NoError(os.Rename(pipe+"2", id))
	return func() {
		in.NoError(os.Rename(in.write(pipe+"2", shareID), id))
		writer, err := os.OpenFile(pipe, os.O_RDWR, 0)
		in.NoError(err)
		in.NoError(writer.Close())
	}
}

func TestFolderOnADeadShareHoldsUpNothingElse(t *testing.T) {
	dead := newInbox(t)
	living := dead.newInbox("living")
	dead.write(filepath.Join(dead.folder.Path, ".jobgate", "id"), shareID)
	dead.drop("first.pdf", "1")
	d := dead.start(dead.polled, living.polled, slots(1), attempts(5), func(p plan) { p.Workerd.Lease = time.Second })
	dead.holds(dead.folder.Archive, files{"first.pdf": "1"})
	hold, file := dead.reserve("a.pdf", time.Hour)
	t.Cleanup(dead.kill())
	dead.write(dead.claimOf(file), "pages")
	dead.NoError(hold.Add(dead.ctx, []filejobs.File{file}, nil))

	plain := dead.add("out plain")
	living.drop("b.pdf", "2")
	dead.ends(plain, tasks.Completed)
	living.holds(living.folder.Archive, files{"b.pdf": "2"})
	dead.until("the run has given up", func() bool {
		job := dead.get(file.JobID)
		return job.Error != nil && strings.Contains(*job.Error, "has not answered for 1s")
	})
	d.stop()
	dead.Equal(tasks.New, dead.get(file.JobID).Status)
}

func TestFolderRunThatWaitsForItsCopyObeysAbortAndShutdown(t *testing.T) {
	in := newInbox(t)
	in.write(filepath.Join(in.folder.Path, ".jobgate", "id"), shareID)
	in.drop("first.pdf", "1")
	d := in.start(in.polled, slots(2), func(p plan) { p.Workerd.Lease = time.Hour })
	in.holds(in.folder.Archive, files{"first.pdf": "1"})
	abortedHold, aborted := in.reserve("aborted.pdf", time.Hour)
	stoppedHold, stopped := in.reserve("stopped.pdf", time.Hour)
	t.Cleanup(in.kill())
	in.NoError(abortedHold.Add(in.ctx, []filejobs.File{aborted}, nil))
	in.NoError(stoppedHold.Add(in.ctx, []filejobs.File{stopped}, nil))
	in.until("both have started", func() bool { return len(in.fileJobs(tasks.Started)) == 2 })

	in.abort(aborted.JobID)
	in.ends(aborted.JobID, tasks.Aborted)
	d.stop()
	job := in.get(stopped.JobID)
	in.Equal([]any{tasks.New, 0}, []any{job.Status, job.Attempts})
}

func TestFolderRunKeepsItsLeaseWhileItWaitsForItsFile(t *testing.T) {
	in := newInbox(t)
	file := in.taken("a.pdf", "pages")
	in.abort(file.JobID)
	// Another machine is moving the file for two leases.
	_, err := filejobs.Of(in.store).NewLock(in.inStore(), 2*time.Second).Due(in.ctx, []string{file.JobID})
	in.NoError(err)
	in.resetJob(file.JobID, tasks.Changes{})
	in.start(in.polled, func(p plan) { p.Workerd.Lease = time.Second })
	in.Equal(1, in.ends(file.JobID, tasks.Completed).Attempts)
}

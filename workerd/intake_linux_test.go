package workerd_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/files/mounttest"
)

func shell(script string) func(plan) {
	return func(p plan) { p.handler.Command = []string{"sh", "-c", script} }
}

func TestFolderKeepsOriginalAndResultByDefault(t *testing.T) {
	in := newInbox(t)
	in.folder.Archive, in.folder.Stdin = "", "{{path}}"
	in.drop("a.pdf", "pages")
	in.start(in.polled, shell(`f=$(cat); cp "$f" "$f.txt"`))
	in.ends(in.jobOf("a.pdf"), tasks.Completed)
	in.FileExists(filepath.Join(in.folder.Path, "done", "a.pdf.txt"), "it is there once the job is Completed")
	in.holds(in.folder.Path, files{"done/a.pdf": "pages", "done/a.pdf.txt": "pages"})
}

func TestFolderResultsBringNothingFromOutsideTheRun(t *testing.T) {
	in := newInbox(t)
	in.folder.Stdin = "{{path}}"
	in.write(filepath.Join(in.dir, "private", "notes"), "private")
	in.NoError(syscall.Mkfifo(filepath.Join(in.dir, "pipe"), 0o600))
	in.drop("a.pdf", "pages")
	in.start(in.polled, shell(`d=$(dirname "$(cat)"); ln -s "$PWD/private" "$PWD/private/notes" "$d"; ln -s a.pdf "$d/same"; mv pipe "$d"`))
	in.holds(in.folder.Archive, files{"a.pdf": "pages", "same": "pages"})
	entries, err := os.ReadDir(in.folder.Archive)
	in.NoError(err)
	in.Len(entries, 3, "with .jobgate-moving")
}

func TestFolderFileTooBigForTheDataDirFailsWithThatCause(t *testing.T) {
	in := newInbox(t)
	if !mounttest.Isolate(t) {
		return
	}
	mounttest.Mount(t, filepath.Join(in.dir, "data"), "1m")
	large := strings.Repeat("x", 2<<20)
	in.drop("large.pdf", large)
	in.drop("small.pdf", "pages")
	in.start(in.polled)
	job := in.ends(in.jobOf("large.pdf"), tasks.Failed)
	in.Equal(tasks.FailureFile, job.ErrorID)
	in.Contains(*job.Error, "it has 2097152 bytes, and the disk of data_dir has only")
	in.holds(in.folder.Archive, files{"small.pdf": "pages"})
	in.until("the file is among the errors", func() bool { return filesIn(in.folder.Errors)["large."+job.ID+".pdf"] == large })
}

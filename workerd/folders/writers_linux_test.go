package folders_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/files/mounttest"
)

// stalledWriter has written one page of a new file.
func (f *fixture) stalledWriter(name string) (finish func()) {
	file, err := os.Create(filepath.Join(f.folder.Path, name))
	f.NoError(err)
	_, err = file.WriteString("one ")
	f.NoError(err)
	return func() {
		_, err := file.WriteString("two")
		f.NoError(err)
		f.NoError(file.Close())
	}
}

func TestFileIsNotTakenWhileItIsOpenForWriting(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	finish := f.stalledWriter("a.pdf")
	f.start()
	f.untilLogged("has it open for writing")
	f.Zero(f.timesLogged("msg=took"))
	finish()
	f.Equal("one two", f.next().input())
}

// unseenWriter is a stalledWriter of another account, of which Linux tells nothing, as on
// NFS and SMB. The test goes on as nobody, so it needs a process of its own.
func unseenWriter(t *testing.T) (f *fixture, finish func()) {
	const nobody = 65534
	if err := syscall.Seteuid(nobody); err != nil {
		t.Skipf("this needs a second account: %v", err)
	}
	f = newFixture(t)
	f.NoError(syscall.Seteuid(0))
	syscall.Umask(0o022)
	write := f.stalledWriter("a.pdf")
	file, err := os.Open(filepath.Join(f.folder.Path, "a.pdf"))
	f.NoError(err)
	f.NoError(syscall.Seteuid(nobody))
	// Until ten times this has passed, the file is not put away.
	f.folder.InputDelay = 2 * time.Second
	f.start()
	return f, func() {
		defer file.Close()
		write()
		// An old time saves the test that wait.
		f.NoError(errors.Join(syscall.Seteuid(0), syscall.Futimes(int(file.Fd()), []syscall.Timeval{{Sec: 1}, {Sec: 1}}), syscall.Seteuid(nobody)))
	}
}

// rerunsOnTheWholeFile checks that a job runs again, and that only this run's results remain.
func (f *fixture) rerunsOnTheWholeFile(id string) {
	again := f.next()
	f.Equal([]string{id, "one two"}, []string{again.Job.ID, again.input()})
	again.leaves(tree{"a.txt": "whole", "pages/1": "whole"}).complete()
	f.holds(f.folder.Path, tree{"done/a.pdf": "one two", "done/a.txt": "whole", "done/pages/1": "whole"})
}

func TestJobThatCompletedOnHalfAFileRunsAgain(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f, finish := unseenWriter(t)
	first := f.next().leaves(tree{"a.txt": "half", "pages/1": "half"})
	first.complete()
	f.untilLogged("its writer may not have finished")
	finish()
	f.rerunsOnTheWholeFile(first.Job.ID)
}

func TestJobThatFailedOnHalfAFileRunsAgain(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f, finish := unseenWriter(t)
	first := f.next()
	first.fail()
	f.untilLogged("its writer may not have finished")
	finish()
	f.rerunsOnTheWholeFile(first.Job.ID)
}

func TestJobWhoseFirstStageReadHalfAFileStartsOver(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f, finish := unseenWriter(t)
	first := f.next().leaves(tree{"a.txt": "half"})
	first.finish(runs.Result{Outcome: tasks.RunPassedOn, NextType: "Index"})
	finish()
	second := f.claim("Index")
	f.NoError(second.tryFetch())
	second.complete()
	f.rerunsOnTheWholeFile(first.Job.ID)
}

func TestFileThatFailsWholeAsWellGoesToTheErrors(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f, finish := unseenWriter(t)
	first := f.next()
	finish()
	first.fail()
	f.next().fail()
	f.holds(f.folder.Path, tree{"errors/a." + first.Job.ID + ".pdf": "one two"})
}

package folders_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jobgate/jobgate/workerd/files/mounttest"
	"github.com/jobgate/jobgate/workerd/folders"
)

func TestFilesWaitWhileTheArchiveIsNotMounted(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f := newFixture(t)
	f.folder.Archive = filepath.Join(f.dir, "archive")
	mounttest.Mount(t, f.folder.Archive, "1m")
	f.write(f.folder.Path, tree{"a.pdf": "1", "b.pdf": "2", "c.pdf": "3"})
	f.start()
	plain, withResult, waiting := f.next(), f.next().leaves(tree{"b.txt": "text"}), f.claim("Ocr")

	mounttest.Unmount(t, f.folder.Archive)
	plain.complete()
	for _, err := range []error{withResult.keepResults(false), waiting.tryFetch()} {
		f.ErrorContains(err, "no longer mounted")
		f.True(folders.IsMachineFault(err), "it costs no attempt")
	}
	f.untilLogged("cannot poll the folder")
	f.drop(f.folder.Path, "d.pdf", "4")
	f.untilLogged("cannot put files away")
	f.Equal(2, f.timesLogged(f.folder.Archive+" is no longer mounted"))
	hidden, err := os.ReadDir(f.folder.Archive)
	f.NoError(err)
	f.Empty(hidden)

	mounttest.Mount(t, f.folder.Archive, "1m")
	withResult.complete()
	f.NoError(waiting.tryFetch())
	waiting.complete()
	f.next().complete()
	f.holds(f.folder.Archive, tree{"a.pdf": "1", "b.pdf": "2", "b.txt": "text", "c.pdf": "3", "d.pdf": "4"})
}

func TestNoArchiveIsMadeOnTheLocalDiskBesideAMountedErrorFolder(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f := newFixture(t)
	f.folder.Errors = filepath.Join(f.dir, "errors")
	mounttest.Mount(t, f.folder.Errors, "1m")
	f.drop(f.folder.Path, "a.pdf", "pages")
	f.start()
	f.untilLogged("errors is a mount point")
	f.NoDirExists(f.folder.ArchivePath())

	f.NoError(os.Mkdir(f.folder.ArchivePath(), 0o700))
	f.next().complete()
	f.holds(f.folder.ArchivePath(), tree{"a.pdf": "pages"})
}

func TestResultsThatDoNotFitFailTheRunAndLeaveNothing(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f := newFixture(t)
	mounttest.Mount(t, f.folder.ArchivePath(), "1m")
	f.drop(f.folder.Path, "a.pdf", "pages")
	f.start()
	r := f.next().leaves(tree{"a.txt": "fits", "b.png": strings.Repeat("x", 2<<20)})
	f.ErrorContains(r.keepResults(false), "no space left")
	f.Empty(treeOf(f.folder.ArchivePath()))
}

func TestFileThatOnlyOtherRunsCrowdOutWaitsForThem(t *testing.T) {
	t.Parallel()
	if !mounttest.Isolate(t) {
		return
	}
	f := newFixture(t)
	mounttest.Mount(t, filepath.Join(f.dir, "data"), "1m")
	large := strings.Repeat("x", 700<<10)
	f.write(f.folder.Path, tree{"a": large, "b": large})
	f.start()
	first, second := f.next(), f.claim("Ocr")
	f.True(folders.IsMachineFault(second.tryFetch()), "it costs no attempt")
	first.complete()
	f.NoError(second.tryFetch())
}

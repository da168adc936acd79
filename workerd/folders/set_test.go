package folders_test

import (
	"path/filepath"
	"testing"

	"github.com/jobgate/jobgate/settings"
)

func TestUpdateAddsAFolderAndLeavesTheOthersRunning(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.start()
	f.untilLogged("msg=polling")
	added := f.newFolder("added")
	f.set.Update([]settings.Folder{added, f.folder})
	f.drop(added.Path, "a.pdf", "pages")
	f.next().complete()
	f.holds(added.Path, tree{"done/a.pdf": "pages"})
	f.Equal(2, f.timesLogged("msg=polling"))
}

func TestUpdateThatRemovesAFolderFinishesTheFilesItHadTaken(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write(f.folder.Path, tree{"a.pdf": "1", "b.pdf": "2"})
	f.start()
	running := f.next()
	f.set.Update(nil)
	running.leaves(tree{"a.txt": "text"}).complete()
	f.next().complete()
	f.untilLogged("no longer polling")
	f.Equal(tree{"done/a.pdf": "1", "done/a.txt": "text", "done/b.pdf": "2"}, treeOf(f.folder.Path))

	f.drop(f.folder.Path, "late.pdf", "3")
	f.set.Update([]settings.Folder{f.newFolder("other")})
	f.awaitScans()
	f.FileExists(filepath.Join(f.folder.Path, "late.pdf"))
	f.set.Update([]settings.Folder{f.folder})
	f.Equal("3", f.next().input())
}

func TestUpdateOfTheArchiveAppliesToAJobThatRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.drop(f.folder.Path, "a.pdf", "pages")
	f.start()
	running := f.next()
	f.folder.Archive = filepath.Join(f.dir, "kept")
	f.set.Update([]settings.Folder{f.folder})
	running.leaves(tree{"a.txt": "text"}).complete()
	f.holds(f.folder.Archive, tree{"a.pdf": "pages", "a.txt": "text"})
	f.holds(f.folder.Path, tree{})
}

func TestUpdateOfTheTypeStrandsNoFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.drop(f.folder.Path, "a.pdf", "1")
	f.start()
	waiting := f.claim("Ocr")
	f.folder.Type = "Index"
	f.set.Update([]settings.Folder{f.folder})
	f.NoError(waiting.tryFetch())
	waiting.complete()
	f.untilLogged("no longer polling")
	f.drop(f.folder.Path, "b.pdf", "2")
	f.next().complete()
	f.holds(f.folder.Path, tree{"done/a.pdf": "1", "done/b.pdf": "2"})
}

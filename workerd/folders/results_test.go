package folders_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestResultsAreArchivedBesideTheirOriginalAndReplaceNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	done := filepath.Join(f.folder.Path, "done")
	f.write(done, tree{"2026/a.txt": "older", "2026/pages/1.png": "older"})
	f.drop(f.folder.Path, "2026/a.pdf", "original")
	f.start()
	r := f.next().leaves(tree{"a.txt": "text", "a.xml": "", "pages/1.png": "one", "pages/sub/2.png": "two", "../index": "above"})
	r.complete()
	id := r.Job.ID
	f.holds(done, tree{
		"2026/a.txt": "older", "2026/pages/1.png": "older", "2026/a.pdf": "original", "2026/a." + id + ".txt": "text", "2026/a.xml": "",
		"2026/pages." + id + "/1.png": "one", "2026/pages." + id + "/sub/2.png": "two", "index": "above",
	})
	f.NoDirExists(r.copy.Dir)
	f.awaitScans()
	f.Equal(1, f.timesLogged("msg=took"), "results are not taken as work")
}

func TestWorkInPlaceIsAResult(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		deleteOriginals bool
		want            tree
	}{
		"beside the original":      {false, tree{"a.pdf": "original", "a.result.pdf": "improved", "b.pdf": "only read"}},
		"in place of the original": {true, tree{"a.pdf": "improved"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.folder.DeleteOriginals = test.deleteOriginals
			f.drop(f.folder.Path, "a.pdf", "original")
			f.start()
			f.next().leaves(tree{"a.pdf": "improved"}).complete()
			f.drop(f.folder.Path, "b.pdf", "only read")
			f.next().complete()
			want := tree{}
			for name, content := range test.want {
				want["done/"+name] = content
			}
			f.holds(f.folder.Path, want)
		})
	}
}

func TestWorkInPlaceIsAResultThoughSizeAndTimeAreAsBefore(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.folder.DeleteOriginals = true
	f.drop(f.folder.Path, "a.flac", "title: ?")
	f.start()
	r := f.next()
	before, err := os.Stat(r.copy.Stdin)
	f.NoError(err)
	r.leaves(tree{"a.flac": "title: A"})
	f.NoError(os.Chtimes(r.copy.Stdin, before.ModTime(), before.ModTime()))
	r.complete()
	f.holds(f.folder.Path, tree{"done/a.flac": "title: A"})
}

func TestARetryDoesNotKeepTheSameResultTwice(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.drop(f.folder.Path, "a.pdf", "original")
	f.start()
	r := f.next().leaves(tree{"same.txt": "same", "pages/1": "same", "dated.txt": "Monday"})
	f.NoError(r.keepResults(false))
	f.NoError(r.leaves(tree{"dated.txt": "Tuesday"}).keepResults(true))
	f.NoError(os.RemoveAll(r.copy.Dir))
	r.complete()
	f.holds(f.folder.ArchivePath(), tree{
		"a.pdf": "original", "same.txt": "same", "pages/1": "same", "dated.txt": "Monday", "dated." + r.Job.ID + ".txt": "Tuesday",
	})
}

func TestARunThatFailsOrHasLostItsJobKeepsNoResults(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.drop(f.folder.Path, "a.pdf", "original")
	f.start()
	r := f.next().leaves(tree{"a.txt": "text"})
	lost := errors.New("the job was taken over")
	f.ErrorIs(r.copy.KeepResults(f.ctx, false, func() error { return lost }), lost)
	r.fail()
	f.holds(f.folder.Path, tree{"errors/a." + r.Job.ID + ".pdf": "original"})
}

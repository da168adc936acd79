package folders_test

import (
	"strings"
	"testing"
)

func TestWhatFileServersKeepForThemselvesIsNotTaken(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := tree{}
	for dir := range strings.SplitSeq("@Recycle,@Recently-Snapshot,#recycle,#snapshot,@eaDir,$RECYCLE.BIN,System Volume Information,"+
		"DfsrPrivate,~snapshot,.snapshot,.zfs,.recycle,.stversions,@GMT-2026.03.01-12.00.00,Network Trash Folder,lost+found,sub/@Recycle", ",") {
		want[dir+"/withdrawn.pdf"] = "no"
	}
	f.write(f.folder.Path, want)
	f.drop(f.folder.Path, "@home/#1 recycle.pdf", "yes")
	f.start()
	f.next().complete()
	f.awaitScans()
	want["done/@home/#1 recycle.pdf"] = "yes"
	f.holds(f.folder.Path, want)
}

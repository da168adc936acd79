package workerd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestFolderFileIsCopiedProcessedAndThenArchived(t *testing.T) {
	in := newInbox(t, "await release")
	in.folder.Subfolders, in.folder.Extensions = true, []string{".pdf"}
	in.folder.Archive = filepath.Join(in.folder.Path, "done")
	left := files{"notes.txt": "no", ".hidden.pdf": "no", "done/old.pdf": "no", "errors/old.pdf": "no", "theirs/.jobgate-moving/a": "", "theirs/a.pdf": "no"}
	for name, content := range left {
		in.drop(name, content)
	}
	in.drop("R&D/é 1.PDF", "pages")
	in.start(in.polled)

	id := in.jobOf("R&D/é 1.PDF")
	local := in.localCopy(id)
	in.True(strings.HasPrefix(local, filepath.Join(in.dir, "data")), local)
	in.Equal(files{"R&D/é 1.PDF": "pages"}, filesIn(filepath.Dir(filepath.Dir(local))))
	in.Equal(files{"old.pdf": "no"}, filesIn(in.folder.Archive))

	in.touch("release")
	in.Nil(in.ends(id, tasks.Completed).UserToken)
	left["done/R&D/é 1.PDF"] = "pages"
	in.holds(in.folder.Path, left)
	in.isTidy()
	in.NoFileExists(local)
	in.Len(in.fileJobs(), 1)
}

func TestFolderDeletesOriginalsIfAskedAndAResetSaysSo(t *testing.T) {
	in := newInbox(t)
	in.folder.Archive, in.folder.DeleteOriginals = "", true
	in.drop("sub/b.pdf", "stays")
	in.drop("a.pdf", "pages")
	in.start(in.polled, attempts(3))
	id := in.jobOf("a.pdf")
	in.holds(in.folder.Path, files{"sub/b.pdf": "stays"})
	in.isTidy()

	in.resetJob(id, tasks.Changes{})
	job := in.ends(id, tasks.Failed)
	in.Equal([]any{tasks.FailureFile, 1}, []any{job.ErrorID, job.Attempts})
	in.Contains(*job.Error, "neither among the folder's claims nor in its error folder")
}

func TestFolderThatOthersArchiveIsLeftAloneByAMachineThatWouldDelete(t *testing.T) {
	in := newInbox(t)
	archiving := in.start(in.polled)
	in.drop("a.pdf", "first")
	in.holds(in.folder.Archive, files{"a.pdf": "first"})
	archiving.stop()

	in.folder.Archive, in.folder.DeleteOriginals = "", true
	in.start(in.polled)
	path := in.drop("b.pdf", "second")
	in.always("the file stays", 10*in.folder.Poll, func() bool { return filesIn(in.folder.Path)["b.pdf"] == "second" })

	signs, _ := filepath.Glob(filepath.Join(in.folder.Path, ".jobgate", "*-is-archived"))
	in.Len(signs, 1)
	in.NoError(os.Remove(signs[0]))
	in.ends(in.jobOf(filepath.Base(path)), tasks.Completed)
	in.holds(in.folder.Path, files{})
}

func TestFolderNeverOverwritesWhenANameIsReused(t *testing.T) {
	in := newInbox(t)
	in.folder.Subfolders = true
	in.write(filepath.Join(in.folder.Archive, "sub"), "a file")
	in.drop("scan.pdf", "first")
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"scan.pdf": "first", "sub": "a file"})
	in.NoError(in.store.Delete(in.ctx, in.jobOf("scan.pdf")))

	in.drop("scan.pdf", "second")
	in.drop("sub/x.pdf", "third")
	in.holds(in.folder.Archive, files{
		"scan.pdf": "first", "sub": "a file", "scan." + in.jobOf("scan.pdf") + ".pdf": "second", "x." + in.jobOf("sub/x.pdf") + ".pdf": "third",
	})
}

func TestFolderFileOfAFailedJobWaitsAmongTheErrorsForAReset(t *testing.T) {
	in := newInbox(t, "unless-file exit 3")
	in.folder.Subfolders = true
	in.drop("sub/a.pdf", "pages")
	in.start(in.polled, attempts(2))
	id := in.jobOf("sub/a.pdf")
	inErrors := files{"errors/sub/a." + id + ".pdf": "pages"}
	in.holds(in.folder.Path, inErrors)
	in.Equal(2, in.ends(id, tasks.Failed).Attempts)

	in.resetJob(id, tasks.Changes{})
	in.ends(id, tasks.Failed)
	in.isTidy()
	in.Equal(inErrors, filesIn(in.folder.Path))

	in.write(filepath.Join(in.folder.Errors, "sub", "a."+id+".pdf"), "mended")
	in.touch("release")
	// Metadata is any client's text, and chooses no file.
	in.resetJob(id, tasks.Changes{Metadata: "../release"})
	in.holds(in.folder.Archive, files{"sub/a.pdf": "mended"})
	in.holds(in.folder.Path, files{})
	in.isTidy()
}

func TestFolderFileGoesByHowItsJobEndedWhileNoWorkerLooked(t *testing.T) {
	in := newInbox(t)
	done := in.taken("done.pdf", "1")
	in.processed(done)
	collected := in.taken("collected.pdf", "2")
	in.processed(collected)
	in.NoError(in.store.Delete(in.ctx, collected.JobID))
	unread := in.taken("unread.pdf", "4")
	in.completeElsewhere(in.claimElsewhere())
	aborted, deleted := in.taken("aborted.pdf", "5"), in.taken("deleted.pdf", "6")
	in.abort(aborted.JobID)
	in.NoError(in.store.Delete(in.ctx, deleted.JobID))

	in.start(in.polled)
	in.isTidy()
	in.Equal(files{"done.pdf": "1", "collected.pdf": "2"}, filesIn(in.folder.Archive))
	in.Equal(files{
		"unread." + unread.JobID + ".pdf":   "4",
		"aborted." + aborted.JobID + ".pdf": "5", "deleted." + deleted.JobID + ".pdf": "6",
	}, filesIn(in.folder.Errors))
	in.Empty(in.marked("job"))
}

func TestFolderTakeThatWasCutShortIsFinishedByAnotherMachine(t *testing.T) {
	in := newInbox(t)
	const lease = 300 * time.Millisecond
	in.drop("reserved.pdf", "1")
	in.reserve("reserved.pdf", lease)
	in.drop("prepared.pdf", "2")
	_, prepared := in.reserve("prepared.pdf", lease)
	in.NoError(os.MkdirAll(filepath.Dir(in.claimOf(prepared)), 0o700))
	// An NFS rename that reports failure after it succeeded leaves the same.
	_, moved := in.reserve("sub/moved.pdf", lease)
	in.write(in.claimOf(moved), "3")

	in.start(in.polled)
	in.holds(in.folder.Archive, files{"reserved.pdf": "1", "prepared.pdf": "2", "sub/moved.pdf": "3"})
	in.isTidy()
	in.Len(in.fileJobs(), 3)
	in.ends(moved.JobID, tasks.Completed)
}

func TestFolderFileThatAnotherMachineReservedIsNotTouched(t *testing.T) {
	in := newInbox(t)
	in.drop("theirs.pdf", "1")
	in.reserve("theirs.pdf", time.Hour)
	_, moved := in.reserve("moved.pdf", time.Hour)
	in.write(in.claimOf(moved), "2")
	in.drop("ours.pdf", "3")
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"ours.pdf": "3"})
	in.Len(filesIn(in.folder.Path), 2)
	in.Len(in.fileJobs(), 1)
}

func TestFolderClaimsOutliveTheStore(t *testing.T) {
	in := newInbox(t)
	in.taken("sub/a.pdf", "pages")
	in.NoError(in.store.Redis().Del(in.ctx, in.store.Redis().Keys(in.ctx, "*").Val()...).Err())
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"sub/a.pdf": "pages"})
	in.isTidy()
}

func TestFolderPathsInTheStoreLeadNowhereElse(t *testing.T) {
	in := newInbox(t)
	secret := in.write(filepath.Join(in.dir, "secret"), "secret")
	var ids []string
	for _, path := range []string{"../../../../secret", secret} {
		hold, file := in.reserve(path, time.Hour)
		in.NoError(hold.Add(in.ctx, []filejobs.File{file}, nil))
		ids = append(ids, file.JobID)
	}
	ids = append(ids, in.addJob(tasks.NewJob{ID: "00000000-0000-8f11-8e0b-000000000000", Type: new(theType), Metadata: &secret}))
	d := in.start(in.polled)
	for _, id := range ids {
		in.Equal(tasks.FailureFile, in.ends(id, tasks.Failed).ErrorID)
	}
	d.stop()
	in.Empty(in.marked("job"))
	in.FileExists(secret)
}

func TestFolderGivesOldestFirstAndOnlyWhatCanSoonRun(t *testing.T) {
	in := newInbox(t, "await release")
	var oldestFirst []string
	for age := 6; age > 0; age-- {
		name := fmt.Sprint(age, ".pdf")
		in.NoError(os.Chtimes(in.drop(name, name), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
		oldestFirst = append(oldestFirst, name)
	}
	in.start(in.polled, slots(1))
	in.untilMarked("job", 1)
	in.jobOf("5.pdf")
	// A job that is being claimed counts for a moment as neither waiting nor running.
	in.always("few files are taken", 200*time.Millisecond, func() bool { return len(in.fileJobs()) <= 3 })

	in.touch("release")
	in.until("all have completed", func() bool { return len(in.fileJobs(tasks.Completed)) == 6 })
	for i, id := range in.fileJobs(tasks.Completed) {
		in.Equal(oldestFirst[i], *in.get(id).Metadata)
	}
}

func TestFolderPollTakesNoMoreThanItsLimit(t *testing.T) {
	in := newInbox(t)
	in.folder.Limit, in.folder.Poll = 2, time.Hour
	for _, name := range []string{"a", "b", "c"} {
		in.drop(name, name)
	}
	in.start(in.polled, slots(4))
	in.holds(in.folder.Archive, files{"a": "a", "b": "b"})
	in.Equal(files{"c": "c"}, filesIn(in.folder.Path))
}

func TestFolderIsLeftAloneByAMachineThatCannotRunItsJobs(t *testing.T) {
	in := newInbox(t)
	in.drop("a.pdf", "pages")
	in.NoError(workers.Of(in.store).SetPaused(in.ctx, "Worker1", true))
	in.start(in.polled)
	in.start(in.polled, named("Worker2"), func(p plan) { p.handler.Type = "Other" })
	twin := *in
	twin.folder.Archive = ""
	in.start(in.polled, twin.polled, named("Worker3"))
	in.always("the file is not taken", 300*time.Millisecond, func() bool { return len(in.fileJobs()) == 0 })
	in.NoError(workers.Of(in.store).SetPaused(in.ctx, "Worker1", false))
	in.jobOf("a.pdf")
}

func TestFolderFileIsTakenOnceAndWholeThoughItsWriterPauses(t *testing.T) {
	in := newInbox(t)
	in.folder.InputDelay = 700 * time.Millisecond
	in.start(in.polled)
	// It stays empty for longer than the delay.
	path := in.drop("scan.pdf", "")
	in.drop("other.pdf", "other")
	in.jobOf("other.pdf")

	// Like a copy, it has an old time from the start.
	old, content := time.Now().Add(-time.Hour), ""
	var written time.Time
	for range 4 {
		before := written
		content, written = content+"page ", time.Now()
		in.NoError(os.Chtimes(in.write(path, content), old, old))
		if !before.IsZero() && time.Since(before) >= in.folder.InputDelay {
			t.Skip("this machine held the writer up for longer than the delay")
		}
		time.Sleep(in.folder.InputDelay / 7)
	}
	in.holds(in.folder.Archive, files{"other.pdf": "other", "scan.pdf": content})
	in.Len(in.fileJobs(), 2)
	in.GreaterOrEqual(in.get(in.jobOf("scan.pdf")).AddedAt.Sub(written), in.folder.InputDelay-20*time.Millisecond)
}

func TestFolderJobRunsAgainIfItsFileGrewMeanwhile(t *testing.T) {
	in := newInbox(t, "await release")
	file := in.taken("a.pdf", "half")
	in.start(in.polled)
	in.untilMarked("job", 1)
	in.write(in.claimOf(file), "half and the rest")
	in.touch("release")
	job := in.ends(file.JobID, tasks.Completed)
	in.Len(in.marked("job"), 2)
	in.Equal(1, job.Attempts, "the first run cost none")
	in.Contains(*job.Error, "still being written")
	in.holds(in.folder.Archive, files{"a.pdf": "half and the rest"})
}

func TestFolderJobRunsAgainIfItsFileGrewAfterItsRun(t *testing.T) {
	in := newInbox(t)
	kept, deleted := in.taken("kept.pdf", "half"), in.taken("deleted.pdf", "half")
	for _, file := range []filejobs.File{kept, deleted} {
		in.processed(file)
		in.write(in.claimOf(file), "half and the rest")
	}
	in.NoError(in.store.Delete(in.ctx, deleted.JobID))
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"kept.pdf": "half and the rest", "deleted.pdf": "half and the rest"})
	in.complete([]string{kept.JobID, deleted.JobID})
	in.Len(in.marked("job"), 2)
	in.isTidy()
}

func TestFolderFileThatIsLockedIsTakenOnALaterScan(t *testing.T) {
	in := newInbox(t)
	release := in.lockAsWriter(in.drop("a-locked.pdf", "1"))
	in.drop("b.pdf", "2")
	in.start(in.polled)
	in.holds(in.folder.Archive, files{"b.pdf": "2"})
	in.Equal(files{"a-locked.pdf": "1"}, filesIn(in.folder.Path))
	release()
	in.holds(in.folder.Archive, files{"a-locked.pdf": "1", "b.pdf": "2"})
}

func TestFolderJobLosesNoAttemptOnAMachineWithoutItsFolder(t *testing.T) {
	in := newInbox(t)
	file := in.taken("a.pdf", "pages")
	in.start()
	in.until("the run has failed", func() bool { return in.get(file.JobID).Error != nil })
	job := in.get(file.JobID)
	in.Contains(*job.Error, "Worker1 cannot read the job's file: the file's folder is not among this machine's folders")
	in.Equal([]any{tasks.New, 0}, []any{job.Status, job.Attempts})
	in.Empty(in.marked("job"))
}

func TestFolderJobCanPassItselfOnWithNewMetadata(t *testing.T) {
	in := newInbox(t, `report {"outcome":"reset","type":"Index","metadata":"out second stage"}`)
	in.drop("a.pdf", "pages")
	in.start(in.polled)
	in.start(named("Worker2"), func(p plan) { p.handler.Type, p.jobType.Name = "Index", "Index" })
	in.holds(in.folder.Archive, files{"a.pdf": "pages"})
	in.Equal("second stage\n", in.messages(in.fileJobs()[0]))
}

func TestFolderFileIsPutAwayBeforeADrainingDaemonStops(t *testing.T) {
	in := newInbox(t, "await release")
	in.drop("a.pdf", "pages")
	in.write(filepath.Join(in.dir, "data", "files", "1", "left by a crash"), "x")
	d := in.start(in.polled, func(p plan) { p.Workerd.Drain = time.Hour })
	in.untilMarked("job", 1)
	in.NoFileExists(filepath.Join(in.dir, "data", "files", "1", "left by a crash"))
	go d.stop()
	in.until("the daemon is stopping", func() bool { return d.State().Stopping })
	in.touch("release")
	d.stop()
	in.Equal(files{"a.pdf": "pages"}, filesIn(in.folder.Archive))
}

func TestFolderJobIsRefusedOverSOAP(t *testing.T) {
	if !*overSOAP {
		t.Skip("this is for the repeat over SOAP")
	}
	in := newFixture(t).newInbox("in")
	file := in.taken("a.pdf", "pages")
	in.start()
	in.Contains(*in.ends(file.JobID, tasks.Failed).Error, "workerd.gateway_url cannot read shared folders")
	in.Empty(in.marked("job"))
}

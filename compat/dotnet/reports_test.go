package dotnet_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

func TestWorkerReportsProgressAndReturnsMetadata(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.jobType.ProgressRate = 7 * time.Second
		f.start()
		id := f.add("facts", "percent|20|page 1", "percent|40|", "percent|60", "await|release", "complete|<Done/>")
		f.untilPercent(id, 60)
		f.Equal(new("page 1"), f.get(id).Note, "null and empty keep the note")
		f.write(filepath.Join(f.handler.Dir, "release"), "")
		f.Equal(new("<Done/>"), f.ends(id, tasks.Completed).Metadata)
		f.Equal(id+" null Ocr 7\n", f.messages(id, 0))
	})
}

func TestHostWorksUnderLaunchersThatCloseDescriptor3(t *testing.T) {
	t.Parallel()
	testbed.EachLauncher(t, func(t *testing.T, launch func(command ...string) []string) {
		for _, p := range platforms() {
			f := newFixture(t, p)
			f.launcher = launch()
			f.start()
			job := f.ends(f.add("percent|20|page 1", "complete|<Done/>"), tasks.Completed)
			f.Equal(new("<Done/>"), job.Metadata)
		}
	})
}

func TestFailureKeepsItsIdAndMessage(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		job := f.ends(f.add("culture", "fail|-2147467259|No such page|<Partial/>"), tasks.Failed)
		f.EqualValues(-2147467259, job.ErrorID)
		f.Equal(new("No such page"), job.Error)
		f.Equal(new("<Partial/>"), job.Metadata)
		f.Empty(f.marked("UnhandledException"), "a reported failure is no termination")
	})
}

func TestNullOrEmptyMetadataKeepsTheOld(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		for step, status := range map[string]tasks.Status{
			"complete": tasks.Completed, "complete|": tasks.Completed, "fail|0": tasks.Failed, "abort|": tasks.Aborted,
		} {
			f.Equal(&step, f.ends(f.add(step), status).Metadata)
		}
	})
}

func TestFirstSetterWins(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		id := f.add("fail|0|first|kept", "complete|lost", "fail|2|second|lost", "reset|Other", "throw|late")
		job := f.ends(id, tasks.Failed)
		f.Zero(job.ErrorID)
		f.Equal(new("first"), job.Error)
		f.Equal(new("kept"), job.Metadata)
		f.Contains(f.messages(id, 0), "ResetJob changed nothing, because the run has its outcome already\nnext: Ocr\n")
		f.Empty(f.marked("UnhandledException"))
	})
}

func TestReturnWithoutStatusIsNoSuccess(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		f.Contains(*f.ends(f.add("percent|100"), tasks.Failed).Error, "returned without calling SetCompletedStatus")
	})
}

func TestResetJobChainsStages(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		machine := &f.config.Workers.Machines[0]
		machine.JobTypes = append(machine.JobTypes, settings.DefaultJobType("Export"))
		f.start()
		id := f.add("reset|Export|reset||complete|exported")
		job := f.ends(id, tasks.Completed)
		f.Equal(new("Export"), job.Type)
		f.Equal(new("exported"), job.Metadata)
		f.Len(f.marked("received"), 3)
		f.Equal("next: Export\n", f.messages(id, 2), "an empty type keeps the old one")
	})
}

func TestReportOnAnotherJobThrows(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		other := f.addJob(tasks.NewJob{Type: new("Unserved")})
		for _, step := range []string{"complete", "percent|5"} {
			f.Contains(*f.ends(f.add("id|"+other, step), tasks.Failed).Error, `cannot report on job "`+other)
		}
		f.Equal(tasks.New, f.get(other).Status)

		const own = "0f8fad5b-d9cb-469f-a165-70867728950e"
		respelt := script("id|{"+strings.ToUpper(own)+"}", "complete")
		f.ends(f.addJob(tasks.NewJob{ID: own, Type: new(theType), Metadata: &respelt}), tasks.Completed)
	})
}

func TestTextArrivesAndReturnsUnchanged(t *testing.T) {
	const text = "Größe 文字 🙂 \"\\/<&>\b\f\r\n\t\x00\x1b\u0085\u2028\ufffe\"},"
	onEachPlatform(t, func(f *fixture) {
		f.jobType.Name = "Größe 文字"
		f.handler.Env = []string{"LC_ALL=C"}
		f.start()
		metadata := script("\ufeff", "echo", text, strings.Repeat("é", 1<<20))
		id := f.addJob(tasks.NewJob{Type: &f.jobType.Name, UserToken: new(text), Metadata: &metadata})
		job := f.ends(id, tasks.Failed)
		f.Equal(new("Größe 文字 🙂 \"\\/<&>\r\n\t\u0085\u2028\"},"), job.Note, "a note loses what XML forbids")
		f.Equal(&f.jobType.Name, job.Error)
		added, intact := strings.CutPrefix(*job.Metadata, metadata)
		f.True(intact)
		f.Equal(text, added)
		f.Equal("Größe 文字\n", f.messages(id, 0))
	})
}

func TestMetadataThatIsNotTextFailsForGood(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.jobType.Attempts = 3
		f.start()
		job := f.ends(f.add("complete|\xff"), tasks.Failed)
		f.Contains(*job.Error, "not UTF-8")
		f.Equal(1, job.Attempts)
	})
}

func TestReportsFromManyThreadsStayWhole(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.start()
		f.Len(*f.ends(f.add("crowd", "complete"), tasks.Completed).Note, 300_000)
	})
}

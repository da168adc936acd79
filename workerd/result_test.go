package workerd_test

import (
	"testing"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

func resultOnStdout(p plan) { p.handler.Result = settings.ResultStdout }

func TestStdoutIsTheResultOfARunThatSucceeds(t *testing.T) {
	f := newFixture(t)
	f.start(resultOnStdout)
	for id, want := range map[string]string{
		f.add("out one", "err aside", "out two"):              "one\ntwo",
		f.add("out one", `report {"outcome":"completed"}`):    "one",
		f.add(`out "\xff"`, `report {"metadata":"reported"}`): "reported",
		f.add("err aside"): "",
	} {
		f.Equal(want, *f.ends(id, tasks.Completed).Metadata)
	}
	f.Equal("out half\nexit 1", *f.ends(f.add("out half", "exit 1"), tasks.Failed).Metadata)

	id := f.add("out stage 2", `report {"outcome":"reset","type":"Index"}`)
	f.until("it has the new type", func() bool { return f.get(id).TypeName() == "Index" })
	f.Equal("stage 2", *f.get(id).Metadata)
}

func TestStdoutThatCannotBeTheResultFailsTheJobForGood(t *testing.T) {
	f := newFixture(t)
	f.start(resultOnStdout, attempts(3))
	for step, cause := range map[string]string{"flood 3": "limits.metadata", `out "M\xfcller"`: "not text"} {
		failed := f.ends(f.add(step), tasks.Failed)
		f.Equal([]any{tasks.FailureBadReport, 1, step}, []any{failed.ErrorID, failed.Attempts, *failed.Metadata})
		f.Contains(*failed.Error, cause)
	}
}

func TestResultHasAllThatAPrestartedProcessPrinted(t *testing.T) {
	f := newFixture(t)
	f.start(resultOnStdout, prestart, playing("out early", "mark waiting", "stdin"))
	f.untilMarked("waiting", 1)
	f.Equal("early\nlate", *f.ends(f.add("out late"), tasks.Completed).Metadata)
}

func TestStdoutOfOnTerminatedIsNoResult(t *testing.T) {
	f := newFixture(t)
	f.start(resultOnStdout, onTerminated("out cleaning", `report {"outcome":"completed"}`))
	f.Equal("out half\nexit 2", *f.ends(f.add("out half", "exit 2"), tasks.Completed).Metadata)
}

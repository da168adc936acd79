package workerd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// sharing gives a daemon three cores, and a handler for each class, whose type is named after it.
func sharing(classes ...settings.Cores) func(plan) {
	return func(p plan) {
		model := *p.handler
		p.Workerd.Cores, p.Workerd.Handlers, p.Workers = 3, nil, nil
		for _, class := range classes {
			model.Type, model.Cores = string(class), class
			p.Workerd.Handlers = append(p.Workerd.Handlers, model)
		}
	}
}

func (f *fixture) addTo(class settings.Cores, steps ...string) string {
	return f.addJob(tasks.NewJob{Type: new(string(class)), Metadata: new(strings.Join(steps, "\n"))})
}

func TestSmallJobsFillEveryCoreAndCannotStarveOneThatNeedsThemAll(t *testing.T) {
	f := newFixture(t)
	var ids []string
	for range 3 {
		ids = append(ids, f.addTo("1", "mark early", "await first"))
	}
	d := f.start(sharing("1", settings.AllCores))
	f.untilMarked("early", 3)
	alone := f.addTo(settings.AllCores, "env", "mark alone", "await second")
	f.until("the large job waits for cores", func() bool { return d.State().Types[1].Hold == workers.HoldCores })
	for range 4 {
		ids = append(ids, f.addTo("1", "mark late"))
	}

	f.touch("first")
	f.untilMarked("alone", 1)
	for _, id := range ids[:3] {
		f.Equal(tasks.Completed, f.get(id).Status)
	}
	f.always("it is alone", 300*time.Millisecond, func() bool { return len(f.marked("late")) == 0 })
	f.touch("second")
	f.complete(append(ids, alone))
	f.Contains(f.messages(alone), "JOB_CORES=3\n")
}

func TestAFleetJobSplitsItselfAndItsPartsTakeEveryCore(t *testing.T) {
	f := newFixture(t)
	if *overSOAP {
		t.Skip("a daemon with cores: fleet does not start without the store")
	}
	f.start(sharing(settings.FleetCores))
	f.start(sharing(settings.FleetCores), named("Worker2"))
	steps := []string{`report {"part":"env\nreport {\"part\":\"\"}"}`}
	for range 6 {
		steps = append(steps, `report {"part":"mark part\nawait release"}`)
	}
	id := f.addTo(settings.FleetCores, steps...)
	f.untilMarked("part", 6)
	f.touch("release")

	parent := f.ends(id, tasks.Failed)
	f.Equal(&tasks.PartCounts{Total: 7, Completed: 6, Failed: 1}, parent.Parts)
	f.Contains(*parent.Error, "a part cannot")
	failed, err := f.store.Parts(f.ctx, id)
	f.NoError(err)
	f.Contains(f.messages(failed[0]), "JOB_PARENT="+id+"\n")
	f.Contains(f.messages(failed[0]), "JOB_PART=1\n")
}

func TestAnOrdinaryJobCannotAddParts(t *testing.T) {
	f := newFixture(t)
	f.start()
	job := f.ends(f.add(`report {"part":"a"}`), tasks.Failed)
	f.Equal(tasks.FailureBadReport, job.ErrorID)
	f.Contains(*job.Error, "cores: fleet")
}

func TestEachRunKeepsItsStatusAndItsReport(t *testing.T) {
	f := newFixture(t)
	f.start(attempts(2))
	id := f.add(`report {"note":"Disk full","report":"<Left/>"}`, "first-attempt exit 1", `report {"note":"Done","report":"<Removed>\u0000</Removed>"}`)
	f.ends(id, tasks.Completed)
	for i, want := range [][2]string{{"Disk full", "<Left/>"}, {"Done", "<Removed>\x00</Removed>"}} {
		run := f.runs(id)[i]
		report, err := f.store.Report(f.ctx, id, run.Number)
		f.NoError(err)
		f.Equal(want, [2]string{run.Note, report})
		f.Len(report, run.ReportBytes)
	}
}

func TestAHandlersMetadataServesAJobThatHasNone(t *testing.T) {
	f := newFixture(t)
	f.start(playing("cat"), func(p plan) { p.handler.Metadata = "<Days>30</Days>" })
	for metadata, want := range map[*string]string{nil: "<Days>30</Days>", new(""): "<Days>30</Days>", new("own"): "own"} {
		id := f.addJob(tasks.NewJob{Type: new(theType), Metadata: metadata})
		f.Equal(metadata, f.ends(id, tasks.Completed).Metadata)
		f.Equal(want, f.messages(id))
	}
}

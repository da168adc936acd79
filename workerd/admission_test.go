package workerd_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// settles waits until exactly count of the jobs have started, and checks that no more do.
func (f *fixture) settles(count int, ids []string) {
	f.t.Helper()
	started := func() (n int) {
		for _, id := range ids {
			if job := f.get(id); job.Status == tasks.Started {
				n++
			} else if job.Status == tasks.New {
				f.Zero(job.Attempts)
			}
		}
		return n
	}
	f.until("the jobs have started", func() bool { return started() == count })
	f.always("no more start", 300*time.Millisecond, func() bool { return started() == count })
}

func (f *fixture) publish(workerSettings *settings.Workers) {
	f.NoError(workers.Of(f.store).PublishSettings(f.ctx, workerSettings.Encode(), true))
}

func limited(name string, count int) settings.JobType {
	jobType := settings.DefaultJobType(name)
	jobType.MaxNumberOfJobs = count
	return jobType
}

func TestLimitChangedUnderLoadKillsNothing(t *testing.T) {
	f := newFixture(t)
	d := f.start(slots(4))
	first, second := f.addMany(4, "await first"), f.addMany(7, "await second")
	f.settles(4, append(first, second...))

	f.publish(workersWith("*", limited(theType, 1)))
	f.until("the limit has arrived", func() bool { return d.State().Types[0].Slots == 1 })
	f.settles(4, first)
	f.touch("first")
	f.complete(first)
	f.settles(1, second)

	f.publish(workersWith("*", limited(theType, 6)))
	f.settles(6, second)
	f.touch("second")
	f.complete(second)
	f.Len(f.marked("job"), 11, "each job ran once")
}

func TestOwnSettingsApplyOnlyWhileNoneArePublished(t *testing.T) {
	f := newFixture(t)
	f.publish(workersWith("worker1 ", limited(theType, 2)))
	d := f.start(slots(5))
	hasSlots := func(count int) {
		f.until("the limit applies", func() bool { types := d.State().Types; return len(types) == 1 && types[0].Slots == count })
	}
	hasSlots(2)
	f.NoError(workers.Of(f.store).PublishSettings(f.ctx, []byte("unreadable"), true))
	d.SetOwnSettings(workersWith("*", limited(theType, 7)))
	f.always("the last good settings stand", 300*time.Millisecond, func() bool { return d.State().Types[0].Slots == 2 })
	f.publish(&settings.Workers{})
	hasSlots(7)
}

func TestTypeThatIsNotListedForTheMachineTakesNoJobs(t *testing.T) {
	f := newFixture(t)
	d := f.start(func(p plan) {
		p.Workers.Machines = append(p.Workers.Machines, workersWith("Worker1", limited("Video", 1)).Machines...)
	})
	id := f.add()
	f.untilHeld(d, workers.HoldNotListed)
	f.settles(0, []string{id})
	f.Empty(f.marked("job"))
}

func TestStarHandlerServesListedTypesAndUntypedJobs(t *testing.T) {
	f := newFixture(t)
	f.start(func(p plan) {
		p.Workers = workersWith("*", limited("Video", 1), limited(theType, 1))
		p.Workerd.Handlers = append(p.Workerd.Handlers, settings.Handler{Type: "*", Command: acting("out star"), Dir: f.dir})
	})
	unlisted, own := f.addJob(tasks.NewJob{Type: new("Mail")}), f.add("out own")
	for id, said := range map[string]string{f.addJob(tasks.NewJob{}): "star\n", f.addJob(tasks.NewJob{Type: new("VIDEO")}): "star\n", own: "own\n"} {
		f.ends(id, tasks.Completed)
		f.Equal(said, f.messages(id))
	}
	f.Equal(tasks.New, f.get(unlisted).Status)
}

func TestWithoutWorkerSettingsTheDefaultsApply(t *testing.T) {
	f := newFixture(t)
	f.start(func(p plan) { p.Workers = nil })
	f.Equal(3, f.ends(f.add("exit 1"), tasks.Failed).Attempts)
	f.settles(1, f.addMany(2, "hang"))
}

func TestLimitsHoldAcrossDaemons(t *testing.T) {
	for name, c := range map[string]struct {
		second string
		limit  func(plan)
	}{
		"type on one machine":  {"WORKER1", slots(3)},
		"whole of one machine": {"WORKER1", func(p plan) { p.Workerd.MaxJobs = 3 }},
		"fleet":                {"Worker2", func(p plan) { p.jobType.FleetMaxJobs = 3 }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(slots(4), c.limit)
			f.start(slots(4), c.limit, named(c.second))
			ids := f.addMany(6, "await release")
			f.settles(3, ids)
			f.touch("release")
			f.complete(ids)
		})
	}
}

func TestABacklogDoesNotKeepTheMachinesSlotsFromAnotherType(t *testing.T) {
	f := newFixture(t)
	first := f.add("mark first", "await release")
	d := f.start(func(p plan) {
		other := *p.handler
		other.Type = "Video"
		p.Workerd.MaxJobs, p.Workerd.Handlers, p.Workers = 1, append(p.Workerd.Handlers, other), nil
	})
	f.untilMarked("first", 1)
	backlog := f.addMany(200)
	f.addJob(tasks.NewJob{Type: new("Video"), Metadata: new("mark video\nawait end")})
	f.until("the other type waits for a slot", func() bool { return d.State().Types[1].Hold == workers.HoldMachine })
	f.touch("release")
	f.untilMarked("video", 1)
	f.Equal(tasks.Completed, f.get(first).Status)
	f.Equal(tasks.New, f.get(backlog[len(backlog)-1]).Status)
	d.stop()
}

func TestPausedMachineFinishesItsJobsWhileAnotherTakesTheRest(t *testing.T) {
	f := newFixture(t)
	a := f.start(named("A"), slots(2))
	running := f.add("mark ready", "await release")
	f.untilMarked("ready", 1)
	f.NoError(workers.Of(f.store).SetPaused(f.ctx, "a", true))
	f.untilHeld(a, workers.HoldPaused)

	b := f.start(named("B"))
	for _, id := range f.addMany(3) {
		f.Equal("B", *f.ends(id, tasks.Completed).Worker)
	}
	f.touch("release")
	f.Equal("A", *f.ends(running, tasks.Completed).Worker)

	a.stop()
	b.stop()
	later := f.add()
	f.untilHeld(f.start(named("A")), workers.HoldPaused)
	f.Equal(tasks.New, f.get(later).Status, "the pause outlasts a restart")
	f.NoError(workers.Of(f.store).SetPaused(f.ctx, "A", false))
	f.ends(later, tasks.Completed)
}

func TestDaemonIsListedWhileItRuns(t *testing.T) {
	f := newFixture(t)
	d := f.start()
	id := f.add("hang")
	listed := func() []workers.Worker {
		fleet, err := workers.Of(f.store).Fleet(f.ctx)
		f.NoError(err)
		return fleet.Workers
	}
	f.until("it is listed with its job", func() bool { w := listed(); return len(w) == 1 && len(w[0].Jobs) == 1 && w[0].Jobs[0].ID == id })
	d.stop()
	f.Empty(listed())
}

func TestMissingProgramStopsTheTypeAndCostsNoAttempt(t *testing.T) {
	f := newFixture(t)
	program := filepath.Join(f.dir, "ocr-job.exe")
	d := f.start(func(p plan) { p.handler.Command[0] = program })
	ids := f.addMany(3)
	f.Contains(f.untilHeld(d, workers.HoldBroken).Problem, "ocr-job")
	f.settles(0, ids)

	f.NoError(os.WriteFile(program, []byte("no program"), 0o700))
	f.until("a start was tried", func() bool { runs := f.runs(ids[0]); return len(runs) > 0 && runs[0].Outcome == tasks.RunReturned })

	working, err := os.ReadFile(acting()[0])
	f.NoError(err)
	f.NoError(os.WriteFile(program+".new", working, 0o700))
	f.until("it is replaced", func() bool { return os.Rename(program+".new", program) == nil })
	for _, id := range ids {
		f.Equal(1, f.ends(id, tasks.Completed).Attempts)
	}
	f.Empty(d.State().Types[0].Problem)
}

func TestMachineThatCannotLoadTheProgramSparesTheQueue(t *testing.T) {
	f := newFixture(t)
	ids := f.addMany(10, "err libtiff.so.6: cannot open shared object file", "unless-file exit 127")
	d := f.start(attempts(3))
	f.Contains(f.untilHeld(d, workers.HoldBroken).Problem, "libtiff")
	f.touch("release")
	f.complete(ids)
}

func TestBadJobsDoNotStopTheirType(t *testing.T) {
	f := newFixture(t)
	ids := append(f.addMany(1, "exit 127"), f.addMany(5, "exit 1")...)
	ids = append(ids, f.addMany(3, "exit 127")...)
	good := f.add()
	f.start()
	f.ends(good, tasks.Completed)
	for _, id := range ids {
		f.ends(id, tasks.Failed)
	}
}

func TestCPUGateHoldsUnderRealLoadAtSize(t *testing.T) {
	if testbed.Size(true, false) {
		t.Skip("it takes every core, and then needs them idle: run `make drill`")
	}
	f := newSerialFixture(t)
	cores := runtime.NumCPU()
	gated := f.start(func(p plan) { p.jobType.UseCPUThreshold, p.jobType.CPUThreshold = true, 90 })

	// The load comes from another daemon, which the gate knows nothing of.
	other := f.start(named("Other"), func(p plan) { p.handler.Type, *p.jobType = "Load", limited("Load", cores) })
	for range cores {
		f.addJob(tasks.NewJob{Type: new("Load"), Metadata: new("mark load\nspin")})
	}
	f.untilMarked("load", cores)
	f.until("the load shows", func() bool { return gated.State().CPU >= 97 })
	ids := f.addMany(4*cores, "mark gated", "spin")
	f.untilHeld(gated, workers.HoldCPU)
	f.always("the gate holds", 2*time.Second, func() bool { return f.get(ids[0]).Attempts == 0 })

	other.stop()
	f.untilMarked("gated", 1)
	f.always("its own jobs shut the gate", 4*time.Second, func() bool { return len(f.marked("gated")) <= cores })
}

func TestLongJobDoesNotKeepARecoveredTypeShut(t *testing.T) {
	f := newFixture(t)
	d := f.start(slots(2))
	long := f.add("sleep 5500ms", "mark long", "hang")
	// By now it has done all that a running job can to show that the program starts.
	f.untilMarked("long", 1)
	ids := f.addMany(3, "unless-file exit 127")
	f.untilHeld(d, workers.HoldBroken)
	f.touch("release")
	f.ends(f.add(), tasks.Completed)
	f.ends(ids[2], tasks.Completed)
	f.Equal(tasks.Started, f.get(long).Status)
}

func TestJobsThatWorkAndThenMissACommandAreCharged(t *testing.T) {
	f := newFixture(t)
	f.start()
	for _, id := range f.addMany(5, "out converted", "exit 127") {
		f.ends(id, tasks.Failed)
		f.Len(f.runs(id), 1)
	}
}

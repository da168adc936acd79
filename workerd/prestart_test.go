package workerd_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func prestart(p plan) { p.handler.Prestart = true }

func TestPrestartedProcessServesOneJob(t *testing.T) {
	f := newFixture(t)
	f.start(prestart, slots(2), playing("mark waiting", "hear", "stdin", "env"))
	waiting := f.untilMarked("waiting", 2)
	id := f.add("mark served")
	f.ends(id, tasks.Completed)
	f.Contains(waiting, f.marked("served")[0])
	f.Contains(f.messages(id), `"id":"`+id)
	f.NotContains(f.messages(id), "JOB_ID")

	f.complete(f.addMany(5, "mark served"))
	f.Len(f.marked("served"), 6, "six jobs, six processes")
}

func TestNoWaitingProcessIsWasted(t *testing.T) {
	f := newFixture(t)
	f.start(prestart, slots(3), playing("mark waiting", "hear", "stdin"))
	for served := range 10 {
		f.untilMarked("waiting", 3+served)
		f.ends(f.add("mark served"), tasks.Completed)
	}
	f.untilMarked("waiting", 13)
	f.complete(f.addMany(3, "mark served"))
	waiting := f.untilMarked("waiting", 16)
	f.Subset(waiting, f.marked("served"))
	f.Len(slices.DeleteFunc(waiting, func(pid int) bool { return !alive(pid) }), 3, "the others have each served a job")
	f.Len(f.marked("waiting"), 16)
}

func TestWaitingProcessNeverRunsAnEmptyJob(t *testing.T) {
	f := newFixture(t)
	d := f.start(prestart, slots(2), playing("mark waiting", "cat", "mark ran"))
	waiting := f.untilMarked("waiting", 2)
	d.Suspend(true)
	f.until("a paused daemon keeps none waiting", func() bool { return !slices.ContainsFunc(waiting, alive) })
	d.Suspend(false)
	f.untilMarked("waiting", 4)
	d.stop()
	f.Empty(f.marked("ran"))
}

func TestWaitingProcessThatExitsIsRestartedWithBackOff(t *testing.T) {
	f := newFixture(t)
	d := f.start(prestart, playing("mark waiting", "unless-file err no model", "unless-file exit 1", "stdin"))
	f.Contains(f.untilHeld(d, workers.HoldBroken).Problem, "no model")
	id := f.add()
	f.always("it backs off and takes no job", 1500*time.Millisecond, func() bool {
		return len(f.marked("waiting")) <= 6 && f.get(id).Attempts == 0
	})
	f.untilMarked("waiting", 2)
	f.touch("release")
	f.ends(id, tasks.Completed)
}

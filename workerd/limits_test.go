package workerd_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
)

func TestJobWithoutChangingProgressIsHung(t *testing.T) {
	for name, step := range map[string]string{
		"silent": "hang", "spinning": "spin", "repeating itself": `repeat report {"percent":5,"note":"same"}`, "only printing": "repeat out $n",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(hangAfter(500 * time.Millisecond))
			failed := f.ends(f.add(`report {"metadata":"half"}`, "ignore-term", step), tasks.Failed)
			f.Equal(tasks.FailureHang, failed.ErrorID)
			f.Contains(*failed.Error, "0.5 s (AssumeHangAfter)")
			f.NotEqual("half", *failed.Metadata)
		})
	}
}

func TestAdvancingJobIsNotHung(t *testing.T) {
	const limit = 3 * time.Second
	f := newFixture(t)
	f.start(slots(3), hangAfter(limit), func(p plan) { p.handler.Progress.Output, p.handler.Prestart = true, true })
	// Started ahead, so that a slow start does not count as silence.
	f.untilMarked("job", 3)
	ids := []string{f.add(`repeat report {"percent":0.$n1}`), f.add(`repeat report {"note":"$n"}`), f.add("repeat out .")}
	time.Sleep(limit + time.Second)
	f.touch("release")
	f.complete(ids)
}

func TestHangAfterZeroDoesNotMeanAtOnce(t *testing.T) {
	f := newFixture(t)
	f.start(hangAfter(0))
	f.ends(f.add(`report {"percent":1}`, "sleep 300ms"), tasks.Completed)
}

func TestProgressCPUTellsWorkFromAHang(t *testing.T) {
	if os.Getenv("WINELOADER") != "" {
		t.Skip("Wine keeps no accounts for a Job Object")
	}
	f := newFixture(t)
	f.start(slots(2), hangAfter(time.Second), func(p plan) { p.handler.Progress.CPU = true })
	working := f.add("mark working", "spin")
	f.untilMarked("working", 1)
	// It started later, so the other would have been stopped first.
	f.Contains(*f.ends(f.add("sleep 300ms", "hang"), tasks.Failed).Error, "next to no CPU for 1 s")
	f.always("the working job runs on", 500*time.Millisecond, func() bool { return f.get(working).Status == tasks.Started })
}

func TestTimeoutStopsEvenAnAdvancingJob(t *testing.T) {
	f := newFixture(t)
	f.start(func(p plan) { p.handler.Timeout = 1500 * time.Millisecond })
	failed := f.ends(f.add(`repeat report {"note":"$n"}`), tasks.Failed)
	f.Equal(tasks.FailureTimeout, failed.ErrorID)
	f.Contains(*failed.Error, "the handler's timeout")

	task := asynq.NewTask(theType, []byte("hang"))
	info, err := asynq.NewClientFromRedisClient(f.store.Redis()).Enqueue(task, asynq.Queue("ocr"), asynq.Timeout(time.Second))
	f.NoError(err)
	f.Contains(*f.ends(info.ID, tasks.Failed).Error, "the task's own timeout")
}

func TestMemoryLimitStopsTheJobWithoutGrace(t *testing.T) {
	f := newFixture(t)
	f.start(func(p plan) { p.handler.MemoryLimit, p.Workerd.CancelGrace = 200<<20, time.Hour })
	id := f.add("ignore-term", "allocate 300")
	failed := f.ends(id, tasks.Failed)
	f.Equal(tasks.FailureMemory, failed.ErrorID)
	f.Contains(*failed.Error, "memory_limit of 200 MiB")
	run := f.runs(id)[0]
	f.Greater(run.PeakMemory, int64(200<<20))
	f.countsCPU(run.CPUTime.Seconds())
}

func onTerminated(steps ...string) func(plan) {
	return func(p plan) { p.handler.OnTerminated = acting(append([]string{"mark after"}, steps...)...) }
}

func TestOnTerminatedLearnsWhatHappened(t *testing.T) {
	for how, c := range map[string]struct {
		step    string
		limit   func(plan)
		errorID int32
	}{
		"crash": {"exit 2", patient, 2},
		"hang":  {"hang", hangAfter(3 * time.Second), tasks.FailureHang},
	} {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t)
			f.start(c.limit, onTerminated("cat", "hear", "env"))
			id := f.add("out before", c.step)
			f.Equal(c.errorID, f.ends(id, tasks.Failed).ErrorID, "the failure stands if the command says nothing")
			f.Regexp(`(?s)^before\nout before.*"terminated":"`+how+`".*JOB_TERMINATED=`+how, f.messages(id))
			f.NotEqual(f.marked("job"), f.marked("after"))
		})
	}
}

func TestOnTerminatedMaySetTheOutcome(t *testing.T) {
	f := newFixture(t)
	f.start(onTerminated(`report {"outcome":"completed","metadata":"salvaged"}`))
	f.Equal("salvaged", *f.ends(f.add("exit 2"), tasks.Completed).Metadata)
}

func TestOutputOfOnTerminatedDoesNotLowerThePercentage(t *testing.T) {
	f := newFixture(t)
	f.start(onTerminated("out 10%", "await release"), func(p plan) { p.handler.Progress.Pattern = regexp.MustCompile(`(\d+)%`) })
	id := f.add("out 60%", "exit 2")
	f.until("its output is stored", func() bool { return f.messages(id) == "60%\n10%\n" })
	f.Equal(60, f.get(id).Percent)
}

func TestOnTerminatedIsOnlyForCrashesAndKills(t *testing.T) {
	f := newFixture(t)
	f.start(onTerminated())
	f.ends(f.add(), tasks.Completed)
	f.ends(f.add(`report {"outcome":"failed"}`, "exit 1"), tasks.Failed)
	id := f.add("mark ready", "hang")
	f.untilMarked("ready", 1)
	f.abort(id)
	f.ends(id, tasks.Aborted)
	f.Empty(f.marked("after"))
}

func TestOnTerminatedThatHangsIsKilled(t *testing.T) {
	f := newFixture(t)
	f.start(hangAfter(3*time.Second), onTerminated("hang"))
	f.EqualValues(2, f.ends(f.add("exit 2"), tasks.Failed).ErrorID)
}

func TestAbortDuringOnTerminatedAborts(t *testing.T) {
	f := newFixture(t)
	f.start(onTerminated("hang"))
	id := f.add("exit 2")
	f.untilMarked("after", 1)
	f.abort(id)
	f.ends(id, tasks.Aborted)
}

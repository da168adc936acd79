package dashboard_test

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/gateway/schedules"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// startSchedule publishes a schedule whose time does not come during a test.
func (f *fixture) startSchedule(name, jobType string) {
	scheduler, err := schedules.New(f.t.Context(), f.store, []settings.Schedule{
		{Name: name, Cron: "0 2 * 2 mon#5", TimeZone: "Europe/Berlin", Type: jobType, Keep: 1000},
	}, slog.New(slog.DiscardHandler))
	f.NoError(err)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, scheduler.Run(f.t.Context())) })
	f.t.Cleanup(running.Wait)
}

// finishNext ends the next job of a type as a worker would, after adding any parts.
func (f *fixture) finishNext(jobType string, result runs.Result, parts ...string) (id string) {
	run, _, err := runs.Of(f.store).Claim(f.t.Context(), runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: "W", Lease: time.Hour, MaxAttempts: 1})
	f.NoError(err)
	if result.Parts = len(parts); result.Parts > 0 {
		f.NoError(runs.Of(f.store).AddParts(f.t.Context(), run.Token, 0, parts))
	}
	_, err = runs.Of(f.store).Finish(f.t.Context(), run.Token, run.Job.ID, result)
	f.NoError(err)
	return run.Job.ID
}

func TestSchedulesReportsAndParts(t *testing.T) {
	f := newFixture(t)
	const name, markup = "<b>R&D</b> #1?", `<img src="x" onerror="alert(1)">`
	f.startSchedule(name, "Barcode")
	f.open("#/schedules")
	f.See(".schedules", name, "0 2 * 2 mon#5", "Europe/Berlin")
	f.Click(action("pause"))
	f.See(".schedules .next .pill", "Paused")
	f.Click(action("run"))
	f.See(".schedules td.latest", "Waiting")
	f.Tolerate("409")
	f.Click(action("run"))
	f.See("#toasts", "allows no overlap")
	first := f.finishNext("Barcode", runs.Result{Outcome: tasks.RunCompleted, Progress: runs.Progress{Note: new("3 files")}, Report: markup})
	f.See(".schedules td.detail", "3 files")
	f.checkLayout(".schedules")

	for range 50 {
		_, err := f.store.RunSchedule(t.Context(), name)
		f.NoError(err)
		f.finishNext("Barcode", runs.Result{Outcome: tasks.RunFailed, Error: "no paper"})
	}
	f.startWorker(settings.Handler{Type: "Barcode", Command: []string{"true"}, Name: "Reader", Description: "Reads labels.", Metadata: "<Days/>", Cores: "all"})
	f.Click(".schedules td.name a")
	f.See(".job-layout", "no paper", "by hand")
	f.Click(action("resume"))
	f.See(action("pause"))
	f.Click(action("older"))
	f.See(row(first), "3 files")
	f.See(".job-layout", "Reads labels.", "<Days/>")
	f.checkLayout(".firings")
	f.Click(row(first) + " td.number a")
	f.See(".report pre", markup)
	f.See(".runs", "3 files")
	f.Press("3")
	f.See(`[data-type="Barcode"]`, "Reader · all cores")

	f.addMany(1, tasks.NewJob{Type: new("Upload")})
	fleet := f.finishNext("Upload", runs.Result{Outcome: tasks.RunCompleted}, "a", "b", "c")
	f.finishNext("Upload", runs.Result{Outcome: tasks.RunCompleted})
	part := f.finishNext("Upload", runs.Result{Outcome: tasks.RunFailed, Error: "jammed"})
	f.openJob(part)
	f.See(".facts", "2 of the fleet job")
	f.Click(".facts a.id")
	f.See(row(fleet)+` [aria-label="Parts"]`, "1 of 3 completed, 1 failed", "jammed", "Waiting")
	f.checkLayout(".parts")
	f.Click(".parts a.id")
	f.See(row(part))
}

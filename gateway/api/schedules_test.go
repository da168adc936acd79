package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/timetable"
)

func TestSchedulesAreReadRunAndPaused(t *testing.T) {
	f := newFixture(t)
	f.Empty(call[api.Schedules](f, "GET /schedules", "").Schedules)
	timetable := timetable.New(f.store)
	schedule := tasks.Schedule{Name: "R&D nightly", Cron: "@daily", TimeZone: "UTC", Type: "Ocr", Metadata: "<a/>", UserToken: "ops", Keep: 5}
	f.NoError(timetable.Add(schedule, func(after time.Time) time.Time { return after.Add(time.Hour) }))
	f.NoError(timetable.Publish(t.Context()))
	const path = "/schedules/r&d%20nightly"

	f.True(call[api.Schedule](f, "POST "+path+"/pause", "").Paused)
	first := call[api.Added](f, "POST "+path+"/run", "").IDs[0]
	f.refused("POST "+path+"/run", "", http.StatusConflict, "overlap", first)
	f.run("Ocr", runs.Result{Outcome: tasks.RunCompleted, Report: "<html>"})
	f.refused("POST "+path+"/run", `{"metadata":"other"}`, http.StatusBadRequest, "invalid", "metadata")
	second := call[api.Added](f, "POST "+path+"/run", "").IDs[0]
	f.False(call[api.Schedule](f, "POST "+path+"/resume", "").Paused)

	listed := call[api.Schedules](f, "GET /schedules", "").Schedules[0]
	f.Equal([]any{schedule, second, "no_worker"}, []any{listed.Schedule, listed.Latest.Job.ID, listed.Latest.Job.Waiting.Reason})
	f.Equal(listed, call[api.Schedule](f, "GET "+path, ""))
	page := call[api.History](f, "GET "+path+"/history?limit=1", "")
	f.Equal([]any{second, "no_worker"}, []any{page.Firings[0].Job.ID, page.Firings[0].Job.Waiting.Reason})
	page = call[api.History](f, "GET "+path+"/history?limit=1&cursor="+page.Next, "")
	f.Equal([]any{first, 6, ""}, []any{page.Firings[0].Job.ID, page.Firings[0].ReportBytes, page.Next})

	f.refused("GET "+path+"/history?limit=501", "", http.StatusBadRequest, "invalid", "1 to 500")
	f.refused("GET "+path+"/history?cursor=x", "", http.StatusBadRequest, "invalid", "not a cursor")
	f.refused("POST /schedules/weekly/pause", "", http.StatusNotFound, "not_found", `no such schedule: "weekly"`)
	for _, line := range []string{"schedule paused", "schedule resumed", "schedule run by hand"} {
		f.Regexp(line+`.* schedule="r&d nightly" .*by=tester`, f.log.String())
	}
}

func TestAReportIsServedAsText(t *testing.T) {
	f := newFixture(t)
	const page = "<!DOCTYPE html><script>alert(1)</script>"
	path := "GET /jobs/" + f.add(`{"type":"Ocr"}`)[0]
	f.run("Ocr", runs.Result{Outcome: tasks.RunCompleted, Progress: runs.Progress{Note: new("Fine")}, Report: page})
	run := call[api.Runs](f, path+"/runs", "").Runs[0]
	f.Equal([]any{"Fine", len(page)}, []any{run.Note, run.ReportBytes})
	_, report := f.raw(path+"/report?run=1", "")
	f.Equal(page, string(report))

	response, err := http.DefaultClient.Do(f.request(path+"/report", ""))
	f.NoError(err)
	defer response.Body.Close()
	f.Equal([]string{"text/plain; charset=utf-8", "nosniff"}, []string{response.Header.Get("Content-Type"), response.Header.Get("X-Content-Type-Options")})
}

func TestPartsAndTheirFleetJobNameEachOther(t *testing.T) {
	f := newFixture(t)
	id := f.add(`{"type":"Upload"}`)[0]
	f.Empty(call[api.Page](f, "GET /jobs/"+id+"/parts", "").Jobs)
	run, _, err := runs.Of(f.store).Claim(t.Context(), runs.Claim{Token: runs.NewRunToken(), Type: "Upload", Lease: time.Hour, MaxAttempts: 1})
	f.NoError(err)
	f.NoError(runs.Of(f.store).AddParts(t.Context(), run.Token, 0, []string{"a", "b", "c", "d"}))
	_, err = runs.Of(f.store).Finish(t.Context(), run.Token, id, runs.Result{Outcome: tasks.RunCompleted, Parts: 4})
	f.NoError(err)
	f.run("Upload", runs.Result{Outcome: tasks.RunCompleted})
	f.run("Upload", runs.Result{Outcome: tasks.RunFailed})

	f.Equal(&tasks.PartCounts{Total: 4, Completed: 1, Failed: 1}, call[api.Job](f, "GET /jobs/"+id, "").Parts)
	parts := call[api.Page](f, "GET /jobs/"+id+"/parts?limit=2", "").Jobs
	f.Len(parts, 2)
	f.Equal([]any{id, 2, tasks.Failed, 3, "no_worker"}, []any{parts[0].Parent, parts[0].Part, parts[0].Status, parts[1].Part, parts[1].Waiting.Reason})
	f.refused("GET /jobs/"+id+"/parts?limit=0", "", http.StatusBadRequest, "invalid", "1 to 500")
}

func TestAnAbortedJobIsNotAbortedAgain(t *testing.T) {
	f := newFixture(t)
	abort := "POST /jobs/" + f.add(`{}`)[0] + "/abort"
	f.Equal(1, call[api.Changed](f, abort, "").Changed)
	for _, again := range []string{abort, "POST /bulk/abort?all=true", "POST /bulk/abort?status=Aborted"} {
		f.Zero(call[api.Changed](f, again, "").Changed, again)
	}
	f.Equal(1, strings.Count(f.log.String(), "job aborted"))
}

package dashboard_test

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestNewcomerIsLedFromNothingToABusyOverview(t *testing.T) {
	f := newFixture(t)
	f.open("#/nowhere")
	f.See("h1", "No such page")
	f.Click(`nav [href="#/workers"]`)
	f.See(".empty", "No worker is running", "jobgate workerd")
	f.Click(`nav [href="#/"]`)
	f.See(".empty", "No jobs yet", "No worker is running")
	f.Equal(f.url+"asynq/", f.Eval(`document.querySelector("nav a:last-child").href`))

	f.add()
	f.See(`[data-queue="ocr"]`, "Ocr", "No worker")
	f.See(`[data-figure="Waiting"]`, "1", "oldest for")
	f.Until(`/^\d+ m?s$/.test(document.querySelector('[data-title="Oldest wait"]').innerText)`)

	f.add("fail no luck")
	f.addMany(3, tasks.NewJob{Type: new("Ocr"), Metadata: new("await never")})
	f.startWorker()
	f.See(`[data-queue="ocr"]`, "Slots full")
	f.See(".legend", "Last hour", "1 completed", "2 failed")
	f.See(`.plot [data-tone="bad"]`)
	f.See(`[data-figure="Running"]`, "2\n", "in 2 slots")
	f.Count(".plot div", 20)
	f.Click(".plot div")
	f.See(".legend", "0 completed", "0 failed")
	f.Press(kb.ArrowRight)
	f.Count(`.plot[aria-valuenow="1"]`, 1)

	f.Click(`[data-queue="ocr"] [data-title="Failed"] a`)
	f.See(`[data-tab="Failed"][aria-current="true"]`, "1")
	f.See("tr[data-job]", "Error 1: no luck")
	f.Count("tr[data-job]", 1)
}

func TestFilterAndPageLiveInTheAddress(t *testing.T) {
	f := newFixture(t)
	f.startWorker()
	ran := f.add()
	oldest := f.addMany(105, tasks.NewJob{Type: new("Orc"), UserToken: new("a&b=c")})[0]
	untyped := f.addMany(1, tasks.NewJob{UserToken: new("")})[0]
	only := func(id string) {
		t.Helper()
		f.See(row(id))
		f.Count("tr[data-job]", 1)
	}

	f.open("#/jobs")
	f.See(`[data-tab="All"]`, "107")
	f.Fill("[name=user_token]", "a&b=c")
	f.Press(kb.Enter)
	f.Count(row(untyped), 0)
	f.Count("tr[data-job]", 50)
	f.awaitFocus("[name=user_token]")
	f.Click(action("older"))
	f.Click(action("older"))
	f.See(row(oldest), "No live worker", `"Ocr"`, "Place 1 ")
	f.Do(chromedp.Reload())
	f.Count("tr[data-job]", 5)
	f.Equal("a&b=c", f.Eval(`document.querySelector("[name=user_token]").value`))
	f.Click(action("newer"))
	f.See(".pager", "Page 2")
	f.Count("tr[data-job]", 50)

	f.clearFilter()
	f.Fill("[name=worker]", "worker1")
	f.Press(kb.Enter)
	only(ran)
	f.Click(`[data-tab="Waiting"]`)
	f.See(".empty", "No job matches")
	f.Eval(`history.back()`)
	only(ran)

	f.clearFilter()
	f.Eval(`document.querySelector("[name=type]").focus()`)
	f.Press("U")
	only(untyped)
	f.Equal("#/jobs?type=", f.Eval(`location.hash`))
	f.Eval(`location.hash = "#/jobs?user_token="`)
	f.Count(`[name=user_token][placeholder="The empty one"]`, 1)
	only(untyped)

	f.Tolerate("status of 400")
	f.Eval(`location.hash = "#/jobs?status=Broken"`)
	f.See(".notice", "Broken", "is none of")
}

func TestDayIsTheVisitors(t *testing.T) {
	f := newFixture(t)
	id := f.add()
	// At any hour, one of these is not in the same day as UTC.
	for _, name := range []string{"Pacific/Kiritimati", "Pacific/Pago_Pago"} {
		zone, err := time.LoadLocation(name)
		f.NoError(err)
		day := f.job(id).AddedAt.In(zone)
		command(f, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
		f.open("#/jobs?day=" + day.AddDate(0, 0, 1).Format(time.DateOnly))
		f.See(".empty", "No job matches")
		f.Eval(`(([field]) => (field.value = $[0], field.dispatchEvent(new Event("change"))))(document.getElementsByName("day"))`,
			day.Format(time.DateOnly))
		f.See(row(id))
	}
}

func TestJobPageFollowsItsRuns(t *testing.T) {
	f := newFixture(t)
	id := f.add("print \x1b[1;32mattempt #\x1b[0m", "print \x1b]0;title\a10%\r55%\r", "percent 40", "note Page 2 of 5",
		"await more", "print later", "percent 80", "await end", "fail out of paper")
	f.openJob(id)
	f.See(".standing", "Waiting", "No live worker")
	f.See(`pre[aria-label="Metadata"]`, "note Page 2 of 5")

	f.startWorker()
	f.See(".standing", "Running", "40%", "Page 2 of 5")
	f.Until(`document.querySelector(".messages pre").textContent === $[0]`, "attempt 1\n55%\n")
	f.Eval(`((text) => getSelection().setBaseAndExtent(text, 0, text, 7))(document.querySelector(".messages pre").firstChild)`)
	f.release("more")
	f.See(".messages", "later")
	f.Count(`[role=progressbar][aria-valuenow="80"]`, 1)
	f.Equal("attempt", f.Eval(`String(getSelection())`))

	f.release("end")
	f.See(".standing", "Failed", "Error 1: out of paper")
	f.See(`[data-run="2"]`, "Failed", "Worker1", "out of paper")
	f.See(".messages", "attempt 2")
	f.Click(`[data-run="1"] button`)
	f.See(".messages", "attempt 1")
	f.Click("details.card summary")
	f.See(`pre[aria-label="Raw record"]`, `"status": "Failed"`, `"attempts": 2`)

	f.Tolerate("status of 404")
	f.NoError(f.store.Delete(t.Context(), id))
	f.See(".empty", "No job has this id")
	f.enqueue("later", asynq.ProcessAt(time.Date(2099, 6, 15, 12, 0, 0, 0, time.UTC)))
	f.openJob("later")
	f.See(".standing", "Delayed until", ", 2099")
}

func TestWorkersShowTheirStateAndPause(t *testing.T) {
	f := newFixture(t)
	f.NoError(workers.Of(f.store).SetPaused(t.Context(), "Gone/1", true))
	f.startWorker(
		settings.Handler{Type: "Barcode", Command: []string{"no-such-program"}},
		settings.Handler{Type: "Fax", Command: []string{"fax"}})
	id := f.add("await never")
	const worker = `[data-worker="Worker1"] `

	f.open("#/workers")
	f.See(worker, "Working", "CPU", "core", id[:8])
	f.See(worker+`[data-type="Ocr"]`, "1 of 2", "Ready")
	f.See(worker+`[data-type="Barcode"]`, "Handler broken")
	f.See(worker+".notice", "Barcode", "no-such-program")
	f.See(worker+`[data-type="Fax"]`, "Not listed")
	f.Click(worker + "summary")
	f.See(".settings tr", "attempts\t3\t2")
	f.See(".settings tr", "max_retry_delay\t1 h")

	f.Click(worker + action("pause"))
	f.See(worker+`[data-type="Ocr"]`, "Paused")
	f.awaitFocus(action("resume"))
	f.See(`[data-worker="Gone/1"]`, "Paused, not running")
	f.Click(`[data-worker="Gone/1"] ` + action("resume"))
	f.Count("[data-worker]", 1)
	fleet, err := workers.Of(f.store).Fleet(t.Context())
	f.NoError(err)
	f.Equal([]string{"Worker1"}, fleet.Paused)
	f.Click(worker + action("resume"))
	f.See(worker+`[data-type="Ocr"]`, "Ready")
	f.See(".settings") // still open
}

package dashboard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/chromium"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// stopReading leaves a tab with only the stream to tell it anything.
const stopReading = `void (window.fetch = () => new Promise(() => {}))`

func TestManyTabsShareOneStream(t *testing.T) {
	f := newFixture(t)
	// As on an office network, where browsers withhold the features of secure sites.
	address := strings.Replace(f.url, "127.0.0.1", "gateway.test", 1)
	f.startWorker()
	id := f.add("percent 10", "await more", "percent 60", "await end")
	tabs := []*chromium.Tab{f.Tab}
	for range 6 {
		tabs = append(tabs, f.NewTab())
	}
	for _, tab := range tabs {
		tab.Open(address + "#/jobs")
		tab.See(row(id), "10%")
		tab.Eval(stopReading)
	}
	f.Equal(false, f.Eval(`isSecureContext`))
	f.release("more")
	for _, tab := range tabs {
		tab.See(row(id), "60%")
	}
	f.Equal(1, f.called("GET /events"))

	f.Open(address + "#/jobs/" + id)
	f.Click(action("watch"))
	f.See("#toasts", "allows no notifications")
	f.release("end")
	f.See("#toasts", id[:8]+": completed")
}

func TestFloodOfEventsCostsFewReadsAndMovesNothingInUse(t *testing.T) {
	f := newFixture(t)
	first := f.add()
	f.open("#/jobs")
	f.See(row(first))
	f.awaitCalls("GET /events", 1)
	f.Press("j")
	f.awaitFocus(row(first) + " a")

	began, reads := time.Now(), f.called("GET /jobs")
	var last string
	for range 100 {
		last = f.addMany(100, tasks.NewJob{Type: new("Barcode")})[99]
		time.Sleep(20 * time.Millisecond)
	}
	f.See(`[data-tab="Waiting"]`, "10,001")
	f.LessOrEqual(f.called("GET /jobs")-reads, 2+int(2*time.Since(began).Seconds()))

	// The row is far off the page by now, but stays, and stays true.
	_, err := f.store.Abort(t.Context(), first, nil)
	f.NoError(err)
	f.See(row(first), "Aborted")
	f.See(".held", "Rows keep their places")
	f.awaitFocus(row(first) + " a")

	f.Eval(`(getSelection().selectAllChildren(document.querySelector("td.type")), document.activeElement.blur())`)
	f.awaitCalls("GET /jobs", f.called("GET /jobs")+1)
	f.Equal("Ocr", f.Eval(`String(getSelection())`))

	f.Click("[name=worker]")
	f.Press("half typed")
	f.See(row(last))
	f.See(row(f.add()))
	f.Equal("half typed", f.Eval(`document.activeElement.value`))
}

func TestOutagesShowAndPass(t *testing.T) {
	f := newFixture(t)
	f.Tolerate("net::ERR_", "status of 503", "status of 401", "favicon.ico")
	before := f.add()
	run, _, err := runs.Of(f.store).Claim(t.Context(), runs.Claim{Token: runs.NewRunToken(), Type: "Ocr", Worker: "Worker1", Lease: time.Hour, MaxAttempts: 1})
	f.NoError(err)
	f.open("#/jobs")
	f.See(row(before))
	f.awaitCalls("GET /events", 1)

	f.link.Cut()
	f.See("#outage", "The gateway does not answer")
	f.Click(row(before) + " " + action("delete"))
	f.Click(action("confirm"))
	f.See("dialog [role=alert]", "unknown whether this took effect")
	f.Click(action("cancel"))
	f.Click("h1")
	during := f.add()
	f.link.Mend()
	f.See(row(during))
	f.Count("#outage p", 0)

	f.redis.Kill()
	f.See("#outage", "cannot reach its store")
	f.See(row(before))
	f.redis.Start()
	f.Count("#outage p", 0)

	f.Eval(stopReading)
	for percent := 1; f.Eval(`document.querySelector("[role=progressbar]").ariaValueNow`) == "0"; percent++ {
		f.LessOrEqual(percent, 100, "the stream did not come back")
		_, _ = runs.Of(f.store).Renew(t.Context(), run.Token, runs.Progress{Percent: &percent}) // it may meet a dead connection
		time.Sleep(testbed.Timeout / 100)
	}

	f.Click(action("logout"))
	f.See("body", "Signed out")
	f.signedOut.Store(true)
	f.Do(chromedp.Evaluate[chromedp.Void](`location = "./"`))
	f.See("body", "Sign in")
	f.Equal(f.url+"login", f.Eval(`location.href`))
}

func TestBrowserWithoutSharedWorkersStillFollowsJobs(t *testing.T) {
	f := newFixture(t)
	command(f, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `delete window.SharedWorker`})
	id := f.add()
	f.openJob(id)
	f.Click(action("watch"))
	f.awaitCalls("GET /jobs/"+id, 2)
	f.startWorker()
	f.See("#toasts", "completed")
	f.Zero(f.called("GET /events"))
}

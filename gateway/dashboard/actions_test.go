package dashboard_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestAddAbortResetAndDelete(t *testing.T) {
	f := newFixture(t)
	f.Tolerate("status of 400", "status of 404")
	f.startWorker()
	f.open("#/jobs")
	f.Click(action("add-first"))
	f.Fill("dialog [name=type]", " Ocr ")
	f.Fill("dialog [name=user_token]", "Zoë")
	f.Fill("dialog [name=metadata]", "percent 10\nawait never")
	f.Fill("dialog [name=id]", "nope")
	f.Click(action("confirm"))
	f.See("dialog [role=alert]", "nope")
	const id = "0f8fad5b-d9cb-469f-a165-70867728950e"
	f.Fill("dialog [name=id]", "{"+strings.ToUpper(id)+"}")
	f.confirm("Added job 0f8fad5b")
	f.See(row(id)+" .standing", "Running", "10%")
	added := f.job(id)
	f.Equal([]string{"Ocr", "Zoë", "percent 10\nawait never"}, []string{*added.Type, *added.UserToken, *added.Metadata})

	f.Click(action("abort"))
	f.Fill("dialog [name=reason]", "wrong file")
	f.confirm("to stop")
	f.See(".standing", "Aborted", "wrong file")

	f.Click(action("reset"))
	f.Fill("dialog [name=metadata]", "print second try")
	f.confirm("Reset job")
	f.See(".standing", "Completed")
	f.See(".messages", "second try")

	f.Click(action("delete"))
	f.Click(action("cancel"))
	f.Click(action("delete"))
	f.NotNil(f.job(id))
	f.confirm("Deleted job")
	f.See(".empty", "No jobs yet")
	f.Nil(f.job(id))
}

func TestBulkChangesKeepToTheFilter(t *testing.T) {
	f := newFixture(t)
	mine := f.addMany(60, tasks.NewJob{Type: new("Ocr"), UserToken: new("mine")})[0]
	other := f.addMany(2, tasks.NewJob{Type: new("Ocr"), UserToken: new("other")})[0]
	untyped := f.addMany(3, tasks.NewJob{})[0]

	// The click that leaves the field must act on what was typed into it.
	f.open("#/jobs")
	f.Fill("[name=user_token]", "mine")
	f.Click(action("abort-all"))
	f.See("dialog", "Abort all matching jobs?", "mine")
	f.confirm("Aborted 60 jobs.")
	f.Equal([]tasks.Status{tasks.Aborted, tasks.New}, []tasks.Status{f.job(mine).Status, f.job(other).Status})

	f.clearFilter()
	f.Click(`[data-tab="Aborted"]`)
	f.See(`[data-tab="Aborted"][aria-current="true"]`, "60")
	f.Click(action("reset-all"))
	f.See("dialog", "Aborted", "60 jobs at present")
	f.Fill("dialog [name=type]", "Barcode")
	f.confirm("Reset 60 jobs.")
	f.Equal([]string{"Barcode", "Ocr"}, []string{*f.job(mine).Type, *f.job(other).Type})

	f.open("#/jobs?type=")
	f.Count("tr[data-job]", 3)
	f.Click(action("delete-all"))
	f.See("dialog")
	late := f.addMany(1, tasks.NewJob{})[0]
	f.confirm("Deleted 3 jobs.")
	f.Nil(f.job(untyped))
	f.NoError(f.store.Delete(t.Context(), late), "a job that came during the question is spared")

	f.clearFilter()
	f.Click(action("delete-all"))
	f.Click(action("confirm"))
	f.awaitFocus("[name=every]:invalid")
	f.Equal(1, f.called("POST /bulk/delete"))
	f.Click("[name=every]")
	f.confirm("Deleted 62 jobs.")
	f.See(".empty", "No jobs yet")
}

func TestBulkResetKeepsEveryJobsMetadata(t *testing.T) {
	f := newFixture(t)
	id := f.add("scan-1.tif")
	f.open("#/jobs?type=Ocr")
	// What was typed into another dialog must not come along.
	f.Click(action("reset"))
	f.Fill("dialog [name=metadata]", "Pdf")
	f.Click(action("cancel"))
	f.Click(action("reset-all"))
	f.Fill("dialog [name=type]", "Pdf")
	f.Count("dialog :is(input, textarea, details)", 1)
	f.confirm("Reset 1 job.")
	f.Equal([]string{"Pdf", "scan-1.tif"}, []string{*f.job(id).Type, *f.job(id).Metadata})
}

func TestSingleResetStartsFromTheWholeText(t *testing.T) {
	f := newFixture(t)
	long := "\r\n" + strings.Repeat("<Page>Größe</Page>\r\n", 100)
	id := f.add(long)
	f.open("#/jobs")
	f.Click(row(id) + " " + action("reset"))
	f.Until(`document.querySelector("dialog [name=metadata]").value === $[0]`, strings.ReplaceAll(long, "\r", ""))
	f.Equal("Ocr", f.Eval(`document.querySelector("dialog [name=type]").value`))
	f.Fill("dialog [name=metadata]", "")
	f.Press(kb.Backspace)
	f.Click(action("confirm"))
	f.See("dialog [role=alert]", "cannot make the metadata empty")
	f.Fill("dialog [name=metadata]", "one\ntwo")
	f.confirm("Reset job")
	f.Equal("one\r\ntwo", *f.job(id).Metadata, "it keeps its kind of line end")

	// A field that was not edited is not sent, so it undoes no other change.
	f.open("#/jobs")
	f.Click(action("reset"))
	f.See("dialog [name=metadata]")
	_, err := f.store.Reset(t.Context(), id, tasks.Changes{Type: "Pdf", Metadata: "newer"})
	f.NoError(err)
	f.confirm("Reset job")
	f.Equal([]string{"Pdf", "newer"}, []string{*f.job(id).Type, *f.job(id).Metadata})

	for _, inexact := range []string{"a\r\nb\nc", "a\rb", "\x89PNG", "a\x00b"} {
		id := f.add(inexact)
		f.openJob(id)
		f.Click(action("reset"))
		f.See("dialog", "The metadata stays as it is")
		f.Fill("dialog [name=type]", "Pdf")
		f.confirm("Reset job")
		f.Equal([]string{"Pdf", inexact}, []string{*f.job(id).Type, *f.job(id).Metadata})
	}
}

func TestResetAllRunsAFailedFleetJobButNotItsOldPart(t *testing.T) {
	f := newFixture(t)
	id, split := f.add(), f.claim()
	f.NoError(runs.Of(f.store).AddParts(t.Context(), split.Token, 0, []string{"part"}))
	f.finish(split, runs.Result{Outcome: tasks.RunCompleted, Parts: 1})
	f.finish(f.claim(), failed)
	f.open("#/jobs?status=Failed")
	f.Count("tr[data-job]", 2)
	f.Click(action("reset-all"))
	f.confirm("Reset ")
	f.Click(`[data-tab="All"]`)
	f.See(row(id), "Waiting")
	f.Count("tr[data-job]", 1)
}

func TestNoClickIsLostAfterTypingAFilter(t *testing.T) {
	f := newFixture(t)
	// Long counts make the tabs move far when a token takes them away.
	mine := f.addMany(1000, tasks.NewJob{Type: new("Ocr"), UserToken: new("mine")})
	f.finish(f.claim(), failed)
	typeAndPress := func(press func(string), selector string) {
		f.open("#/jobs")
		f.See(`[data-tab="All"]`, "1,000")
		f.Count("tr[data-job]", 50)
		f.Eval(`document.querySelector("[name=user_token]").focus()`)
		f.Press("mine")
		press(selector)
	}
	for _, press := range []func(string){f.Click, f.Tap} {
		typeAndPress(press, `[data-tab="Failed"]`)
		f.Until(`location.hash === "#/jobs?user_token=mine&status=Failed"`)
		f.See(row(mine[0]))
		press(action("reset-all"))
		f.See("dialog", "Failed", "mine")

		typeAndPress(press, row(mine[999])+" a")
		f.See("h1", mine[999])
		typeAndPress(press, row(mine[999])+" "+action("abort"))
		f.See("dialog", "Abort this job?", mine[999])
		typeAndPress(press, action("delete-all"))
		f.See("dialog", "Delete all matching jobs?", "mine")
		typeAndPress(press, "h1")
		f.Until(`location.hash === "#/jobs?user_token=mine"`)
		f.BecomePhone()
	}
}

func TestBulkChangeSparesAJobThatFailsDuringTheQuestion(t *testing.T) {
	f := newFixture(t)
	seen, unseen := f.add(), f.add()
	f.finish(f.claim(), failed)
	f.open("#/jobs?status=Failed")
	f.See(row(seen))
	f.Click(action("delete-all"))
	f.See("dialog", "1 job at present")
	f.finish(f.claim(), failed)
	f.See(".held", "Rows keep their places")
	f.confirm("Deleted 1 job.")
	f.Nil(f.job(seen))
	f.See(row(unseen), "Failed")
}

func TestCancelStopsABulkChange(t *testing.T) {
	f := newFixture(t)
	gate := make(chan struct{})
	f.bulkGate.Store(&gate)
	f.addMany(650, tasks.NewJob{Type: new("Ocr")})
	for i, cancel := range []func(){func() { f.Click(action("cancel")) }, func() { f.Press(kb.Escape) }} {
		f.open("#/jobs?type=Ocr")
		f.Click(action("delete-all"))
		f.Click(action("confirm"))
		gate <- struct{}{}
		f.See("dialog", "100 jobs so far")
		cancel()
		f.See("dialog", "Stopping…")
		gate <- struct{}{}
		f.See("#toasts", "Deleted 200 jobs, and stopped there.")
		f.Count("dialog", 0)
		f.See(`[data-tab="All"]`, strconv.Itoa(450-200*i))
		f.Equal(2+2*i, f.called("POST /bulk/delete"))
	}

	close(gate)
	f.Click(action("delete-all"))
	f.confirm("Deleted 250 jobs.")
}

func TestWatchedJobNotifiesOnceFromAHiddenTab(t *testing.T) {
	f := newFixture(t)
	_, err := chromedp.CallBrowser(f.Context, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "notifications"}, Setting: "granted",
		BrowserContextID: chromedp.FromContext(f.Context).BrowserContextID,
	})
	f.NoError(err)
	command(f, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		window.notified = [];
		window.Notification = class extends Notification {
			constructor(title, options) { super(title, options); notified.push(title); }
		};`})
	f.startWorker()
	unwatched, watched := f.add("await first"), f.add("await second")

	f.openJob(unwatched)
	f.Click(action("watch"))
	f.See("#toasts", "You will be notified")
	f.Click(action("watch") + `[aria-pressed="true"]`)
	f.openJob(watched)
	f.Click(action("watch"))
	f.open("#/jobs")
	f.release("first")
	f.See(row(unwatched), "Completed")

	f.NewTab(chromedp.WithNewWindow(false)).Open("about:blank")
	f.Until(`document.hidden`)
	reads := f.called("GET /jobs")
	f.release("second")
	f.Until(`notified.length`)
	f.Equal([]any{"Job " + watched[:8] + ": completed"}, f.Eval(`notified`))
	f.LessOrEqual(f.called("GET /jobs"), reads+1, "a hidden tab reads nothing but what was in flight")
}

package dashboard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

const markup = `"><img src=x onerror=alert(1)><b id=find>&amp;</b>`

func TestUsersTextStaysText(t *testing.T) {
	f := newFixture(t)
	f.startWorker()
	failed := f.addMany(1, tasks.NewJob{
		Type: new("Ocr"), UserToken: new(markup), Metadata: new("print " + markup + "\nnote " + markup + "\nfail " + markup),
	})[0]
	typed := f.addMany(1, tasks.NewJob{Type: new(markup)})[0]
	f.addMany(1, tasks.NewJob{Type: new("constructor")})
	f.NoError(workers.Of(f.store).SetPaused(t.Context(), markup, true))
	showsText := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			f.See(selector, markup)
		}
		f.Count(":is(main, dialog, #toasts) :is(img, b)", 0)
	}

	f.open("")
	showsText("[data-queue]", row(typed), row(failed)+" .token", row(failed)+`[data-status="Failed"] .detail`)
	f.See(`[data-queue="constructor"] .trend`, "0")
	f.Click(row(failed) + " a")
	showsText(".standing", ".messages", ".runs", ".facts", `pre[aria-label="Metadata"]`)
	f.Click(`.facts [href*="user_token"]`)
	f.Click(action("abort-all"))
	showsText("dialog")
	f.Press(kb.Escape + "3")
	f.Click(action("resume"))
	showsText("#toasts")

	// Were a module to try, the browser would refuse.
	f.Tolerate("TrustedHTML")
	f.Equal("TypeError", f.Eval(`(async () => document.body.innerHTML = "<b>")().catch((error) => error.name)`))
}

func TestIDsOfAnyText(t *testing.T) {
	f := newFixture(t)
	f.open("#/jobs")
	for _, id := range []string{"scans/2027/a#1?b=100%", "../%2F ü//", markup} {
		f.enqueue(id)
		f.Fill("#find", " "+id+" ")
		f.Press(kb.Enter)
		f.See("h1", id)
		f.Click(action("abort"))
		f.confirm("Aborted job " + id)
		f.Equal(tasks.Aborted, f.job(id).Status)
		f.Click(".trail a")
		f.Click(`tr[data-status="Aborted"] a`)
		f.See(".standing", "Aborted")
		f.See("h1", id)
	}
	f.enqueue("100%")
	f.Eval(`location.hash = "#/jobs/100%"`)
	f.See(".standing", "Waiting")
	f.open("#/jobs/..")
	f.See(".notice", "Use the jobgate command")
}

func TestLargestMetadataIsCutShortAndReadSeldom(t *testing.T) {
	f := newFixture(t)
	steps := "percent 10\nawait more\npercent 60\nawait end\n"
	metadata := steps + strings.Repeat("<", tasks.DefaultLimits.Metadata-len(steps))
	id := f.addMany(1, tasks.NewJob{Type: new("Ocr"), Metadata: &metadata, UserToken: new(strings.Repeat("W", tasks.DefaultLimits.UserToken))})[0]
	f.openJob(id)
	f.See(`section[aria-label="Metadata"]`, "The first 50,000 of 4,194,304 characters")
	f.Less(f.Eval(`document.body.textContent.length`), 100_000.0)
	f.InDelta(len(metadata), f.Eval(`(await (await fetch(document.querySelector("[download]").href)).blob()).size`), 0)
	f.awaitCalls("GET /events", 1)

	f.startWorker()
	f.See(".standing", "10%")
	began, reads := time.Now(), f.called("GET /jobs/"+id)
	f.release("more")
	f.See(".standing", "60%")
	f.awaitCalls("GET /jobs/"+id+"/runs", f.called("GET /jobs/"+id+"/runs")+6)
	f.LessOrEqual(f.called("GET /jobs/"+id), reads+1+int(time.Since(began)/(30*time.Second)))
	f.release("end")
	f.See(".standing", "Completed")
}

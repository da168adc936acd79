package monitor_test

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/gateway/monitor"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/chromium"
	"github.com/jobgate/jobgate/tasks"
)

// visit is an operator in asynqmon, behind a real gateway. Its tab fails the test
// on any error, on a breach of the content policy and on a request to another host.
type visit struct {
	*fixture
	*chromium.Tab
	home string
	// questions are those that the page has asked. They are refused while agrees is false.
	questions chan string
	agrees    *atomic.Bool
}

func startVisit(t *testing.T) (visit, *tasks.Store) {
	t.Parallel()
	gateway := gatewaytest.Start(t)
	v := visit{fixtureOn(t, gateway.Store), chromium.Start(t), gateway.URL + "/asynq/", make(chan string, 100), &atomic.Bool{}}
	v.NoError(chromedp.Listen(v.Context, func(event any) {
		if dialog, ok := event.(*page.EventJavascriptDialogOpening); ok {
			answer := page.HandleJavaScriptDialogParams{Accept: v.agrees.Load()}
			v.questions <- dialog.Message
			go func() { _, _ = chromedp.Call(v.Context, page.HandleJavaScriptDialog, answer) }()
		}
	}))
	v.Open(v.home + "redis")
	v.Fill("[name=token]", gateway.AdminToken)
	v.Press("\r")
	v.See("main", "Redis Info", "embedded")
	return v, gateway.Store
}

func (v visit) nextQuestion() string {
	select {
	case question := <-v.questions:
		return question
	case <-time.After(testbed.Timeout):
		return "no question"
	}
}

func TestOnAPhoneNothingIsDeletedOrAbortedWithoutAQuestion(t *testing.T) {
	v, _ := startVisit(t)
	// asynqmon logs a refused question as a failed request.
	v.Tolerate("Async")
	v.BecomePhone()
	tap := func(within, title string) { v.Tap(v.mark(within, title)) }
	open := func(state string) {
		v.Open(v.home + "queues/" + state + "?status=" + state)
		v.See("tbody tr")
	}
	const more = "tbody tr td:last-child button"
	for _, list := range []struct {
		state   string
		buttons map[string]string
	}{
		{"active", map[string]string{"Cancel": "Abort"}},
		{"archived", map[string]string{"Run": "Run"}},
		{"pending", map[string]string{"Archive": "Abort", "Delete": "Delete"}},
	} {
		id := v.jobIn(list.state, list.state)
		before := v.job(id)
		for title, verb := range list.buttons {
			open(list.state)
			v.Tap(more)
			tap("tbody tr", title)
			v.Contains(v.nextQuestion(), verb+" the "+list.state+" task "+id)
			v.Count("tbody button:disabled", 0)
			open(list.state)
			v.Tap("thead input[type=checkbox]")
			tap("main", title)
			v.Contains(v.nextQuestion(), verb+" 1 selected "+list.state)
		}
		open(list.state)
		v.Tap("button[aria-label=actions]")
		v.Until(`getComputedStyle(document.querySelector("#action-menu .MuiPaper-root")).transform === "none"`)
		v.Tap("#action-menu li:first-child")
		v.Contains(v.nextQuestion(), "ALL "+list.state+" tasks")
		v.Equal(before, v.job(id))
	}

	v.agrees.Store(true)
	open("pending")
	v.Tap(more)
	tap("tbody tr", "Delete")
	v.Contains(v.nextQuestion(), "Delete the pending task")
	v.Count("tbody tr", 0)
	v.Empty(v.counts("pending"))
	v.Empty(v.questions, "a tap on the dots only shows the buttons")
}

func TestInABrowser(t *testing.T) {
	v, store := startVisit(t)
	v.agrees.Store(true)
	v.Equal(false, v.Eval(`/NaN|undefined/.test(document.body.innerText)`))

	v.seeEveryState()
	v.cancelFromTheWorkersPage()
	v.useTheButtonsOfAnOddQueue()

	// As behind a proxy that adds a prefix.
	proxy := httptest.NewServer(http.StripPrefix("/jobs", monitor.Handler(store, slog.New(slog.DiscardHandler))))
	defer proxy.Close()
	v.Open(proxy.URL + "/jobs/asynq/queues/c?status=pending")
	v.Click("tbody tr td:nth-child(3)")
	v.See("main", "Task Info", "pending")
}

func (v visit) seeEveryState() {
	for _, state := range states[:6] {
		id := v.jobIn(state, "Größe "+state)
		v.Open(v.home + "queues/größe " + state + "?status=" + state)
		v.See("tbody tr", id[:8], "Größe "+state, "<Page>1</Page>")
		v.Click("tbody tr td:nth-child(3)")
		v.See("main", "Task Info", id, state)
	}
}

func (v visit) cancelFromTheWorkersPage() {
	id := v.jobIn("active", "")
	v.listWorker("", id)
	v.Open(v.home + "servers")
	v.See("tbody tr", "Worker1:4242", "1/3")
	v.Click("tbody a")
	v.See("tbody tr", id[:8], "Running")
	v.pressInRow("tbody tr", "Cancel")
	v.See("tbody tr", "Canceling")
	v.True(v.job(id).MustAbort)
}

func (v visit) useTheButtonsOfAnOddQueue() {
	const jobType, link = "C# 100%", `a[href$="/c!23 100!25"]`
	for _, state := range []string{"retry", "pending", "pending", "pending"} {
		v.jobIn(state, jobType)
	}
	bystander := v.jobIn("pending", "C")
	v.Open(v.home)
	v.See(link)
	v.Click(link)
	tab := func(place string, rows int) {
		v.Click("main .MuiChip-clickable:not(nav *):nth-child(" + place + ")")
		v.Count("tbody tr", rows)
	}

	const pending, retry, archived = "2", "5", "6"
	tab(pending, 3)
	v.pressInRow("tbody tr", "Archive")
	v.Count("tbody tr", 2)
	v.Click("thead input[type=checkbox]")
	v.press("main", "Delete")
	v.See("[role=alert]", "2 pending tasks deleted")
	v.Equal(map[tasks.Status]int{tasks.New: 1, tasks.Aborted: 1}, v.counts(jobType))

	for _, place := range []string{retry, archived} {
		tab(place, 1)
		v.pressInRow("tbody tr", "Run")
		v.Count("tbody tr", 0)
	}
	v.Equal(map[tasks.Status]int{tasks.New: 2}, v.counts(jobType))
	tab(pending, 2)
	v.Click("button[aria-label=actions]")
	v.Click("#action-menu li:first-child")
	v.Count("tbody tr", 0)
	v.Empty(v.counts(jobType))

	v.Open(v.home)
	v.pressInRow("tr:has("+link+")", "Delete")
	v.Click("[role=dialog] button:last-child")
	v.Count(link, 0)
	v.Equal("pending", v.stateOf("c", bystander))
}

// pressInRow uses one of the buttons that show while the mouse is on a row's last cell.
func (v visit) pressInRow(row, title string) {
	v.See(row)
	v.Eval(`document.querySelector($[0]).dispatchEvent(new MouseEvent("mouseover", {bubbles: true}))`, row+" td:last-child")
	v.press(row, title)
}

func (v visit) press(within, title string) { v.Click(v.mark(within, title)) }

// mark gives a button a selector, because it loses its title to a tooltip under the mouse.
func (v visit) mark(within, title string) string {
	id := rand.Text()
	v.Until(`document.querySelector($[0]).id = $[1]`, within+" button[title="+title+"]", id)
	return `[id="` + id + `"]`
}

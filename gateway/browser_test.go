package gateway_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed/chromium"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

const (
	onDashboard = `[data-action="logout"]`
	tokenField  = `input[name="token"]`
)

func TestSigningInInABrowser(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, func(c *settings.Config) { c.Gateway.AdminToken = `odd+token%41&#"/?=<b>` })
	tab := chromium.Start(t)
	tab.Tolerate("status of 401")
	signOut := func() {
		tab.Open(g.URL)
		tab.Click(onDashboard)
		tab.See("main", "admin-token", "data_dir")
	}
	typeToken := func(token string) {
		tab.Fill(tokenField, token)
		tab.Click("button")
	}

	tab.Open(g.URL + "/#/workers")
	typeToken("a wrong one")
	tab.See(`[role="alert"]`, "the token is wrong")
	typeToken(g.AdminToken)
	tab.See(onDashboard)
	assert.Equal(t, g.URL+"/#/workers", tab.Eval("location.href"))
	assert.Empty(t, tab.Eval("document.cookie"))

	signOut()
	tab.Open(g.URL + "/asynq/servers?a=b")
	typeToken(g.AdminToken)
	tab.Until("location.href == $[0]", g.URL+"/asynq/servers?a=b")

	signOut()
	tab.Open(g.LoginLink)
	tab.See(onDashboard)
	assert.Equal(t, g.URL+"/", tab.Eval("location.href"))
	assert.NotContains(t, tab.Eval("document.referrer + navigation.entries().map((entry) => entry.url)"), "token")

	// Another installation on the same host shares the cookie jar.
	tab.Open(gatewaytest.Start(t).LoginLink)
	tab.See(onDashboard)
	tab.Open(g.URL)
	tab.See(onDashboard)
}

func TestSigningInUnderAProxysPrefix(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, behindProxy, func(c *settings.Config) { c.Gateway.Hosts = []string{"jobs.test"} })
	target, err := url.Parse(g.URL)
	require.NoError(t, err)
	var seen sync.Map
	proxy := httptest.NewServer(http.StripPrefix("/ops", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		seen.Store(r.In.RequestURI+" "+r.In.Referer(), true)
		r.SetURL(target)
		r.SetXForwarded()
	}}))
	t.Cleanup(proxy.Close)
	base := strings.Replace(proxy.URL, "127.0.0.1", "jobs.test", 1) + "/ops"
	tab := chromium.Start(t)

	tab.Open(strings.Replace(g.LoginLink, g.URL, base, 1))
	tab.See(onDashboard)
	assert.Equal(t, base+"/", tab.Eval("location.href"))
	tab.Tolerate("status of 401")
	tab.Click(onDashboard)
	tab.See(tokenField)
	tab.Open(base + "/metrics")
	tab.See(tokenField)
	for logLine := range seen.Range {
		assert.NotContains(t, logLine, g.AdminToken)
	}
}

// tries makes every kind of change that a page can ask for, with the visitor's
// cookies. It gives the statuses, which are 0 where the browser hides them.
const tries = `Promise.all([
	["/JobService.svc", {"Content-Type": "text/xml", SOAPAction: $[2]}, $[3]],
	["/api/v1/jobs", {"Content-Type": "application/json"}, '{"user_token": "scans", "metadata": "from a page"}'],
	["/api/v1/jobs/" + $[1] + "/abort"],
	["/asynq/api/queues/ocr/pending_tasks/" + $[1] + ":archive"],
	["/logout"],
].flatMap(([path, headers, body]) => ["cors", "no-cors"].map((mode) =>
	fetch($[0] + path, {method: "POST", mode, headers, body, credentials: "include"}).then((answer) => answer.status, () => 0))))`

func TestAPageInTheOperatorsBrowserCanDriveNothing(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t)
	ids, err := g.Store.Add(t.Context(), tasks.NewJob{Type: new("Ocr")})
	require.NoError(t, err)
	job := g.URL + "/api/v1/jobs/" + ids[0]
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><form method="post" action="`+job+`/abort"><button>Win</button></form>`)
	}))
	t.Cleanup(site.Close)
	tab := chromium.Start(t)
	tab.Tolerate("") // every try is an error
	tab.Open(g.LoginLink)
	tab.See(onDashboard)
	try := func(base string) any {
		return tab.Eval(tries, base, ids[0], addJob.Action, addJobMessage(t, "from a page"))
	}
	status := func() tasks.Status {
		now, err := g.Store.Get(t.Context(), ids[0])
		require.NoError(t, err)
		return now.Status
	}

	// The first is another port of the same host, to which SameSite is no bar.
	for _, page := range []string{site.URL, strings.Replace(site.URL, "127.0.0.1", "page.test", 1)} {
		tab.Open(page)
		try(g.URL)
		assert.Equal(t, "error", tab.Eval(`new Promise((done) => document.body.append(Object.assign(document.createElement("script"),
			{src: $[0], onload: () => done("load"), onerror: () => done("error")})))`, g.URL+"/static/parts/theme.js"), "loading as a script")
		tab.Click("button")
		tab.See("body", "a page of another site may not post here")
	}

	// After DNS rebinding, a page's own origin is the gateway under the page's name.
	rebound := strings.Replace(g.URL, "127.0.0.1", "page.test", 1)
	tab.Do(chromedp.Navigate(rebound + "/healthz"))
	for _, refused := range try(rebound).([]any) {
		assert.EqualValues(t, http.StatusForbidden, refused)
	}
	assert.EqualValues(t, http.StatusForbidden, tab.Eval(`(await fetch("/JobService.svc?wsdl", {referrerPolicy: "no-referrer"})).status`))

	assert.Empty(t, stored(t, g))
	assert.Equal(t, tasks.New, status())

	// The same tries work from the gateway's own pages, so the session has outlived them.
	tab.Open(g.URL)
	tab.See(onDashboard)
	tab.Eval(strings.Replace(tries, `["/logout"],`, "", 1), g.URL, ids[0], addJob.Action, addJobMessage(t, "from a page"))
	assert.GreaterOrEqual(t, len(stored(t, g)), 2)
	assert.Equal(t, tasks.Aborted, status())
}

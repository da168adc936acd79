//go:build linux

package bench

import (
	"testing"

	"github.com/jobgate/jobgate/integration/testbed/chromium"
)

// untilShown gives the milliseconds from the start of a page's load until it has an element.
const untilShown = `new Promise((done) => setInterval(() => document.querySelector($[0]) && done(performance.now()), 1))`

// BenchmarkDashboard loads each page in Chromium with 50,000 jobs stored, against 500.
func BenchmarkDashboard(b *testing.B) {
	signIn := func(jobs int) (tab *chromium.Tab, url string) {
		url, tab = startWithHistory(b, "redis", jobs).URL, chromium.Start(b)
		tab.Tolerate("401")
		tab.Open(url)
		tab.Fill(`input[name="token"]`, adminToken)
		tab.Press("\r")
		tab.See(`[data-queue="ocr"]`)
		return tab, url
	}
	long, longURL := signIn(50_000)
	short, shortURL := signIn(500)
	for _, page := range []struct{ name, address, shows string }{
		{"overview", "/#/", `[data-queue="ocr"]`}, {"jobs", "/#/jobs", "tr[data-job]"},
	} {
		loading := func(tab *chromium.Tab, url string) func() float64 {
			return func() float64 {
				tab.Open(url + page.address)
				return tab.Eval(untilShown, page.shows).(float64)
			}
		}
		b.Run(page.name, func(b *testing.B) {
			compare(b, "ms", contender{"50000", loading(long, longURL)}, contender{"500", loading(short, shortURL)})
		})
	}
}

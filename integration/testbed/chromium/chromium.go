// Package chromium lets tests work a page in a real browser. It is apart from
// testbed because its libraries slow the linking of every test that imports them.
package chromium

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// shared is the one Chromium of the tests that run at the same time.
var shared struct {
	sync.Mutex
	tests   int
	browser context.Context
	stop    context.CancelFunc
}

// windows limits the tests that use the browser at once, since it does their work on one thread.
var windows = make(chan struct{}, 3)

// Start opens a window with cookies, storage and permissions of its own, which closes
// when the test ends. The browser resolves no names but those under .test, which lead
// to loopback and, unlike its address, do not count as secure.
func Start(t testing.TB) *Tab {
	t.Helper()
	browser := acquire(t, testbed.Program(t, "chromium"))
	windows <- struct{}{}
	t.Cleanup(func() { <-windows })
	return newTab(browser, t, chromedp.WithNewBrowserContext())
}

func acquire(t testing.TB, program string) context.Context {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	t.Cleanup(release)
	if shared.tests++; shared.tests == 1 {
		var allocator context.Context
		allocator, shared.stop = chromedp.NewExecAllocator(context.Background(), options(program)...)
		shared.browser, _ = chromedp.NewContext(allocator)
		require.NoError(t, chromedp.Do(shared.browser))
	}
	return shared.browser
}

func release() {
	shared.Lock()
	defer shared.Unlock()
	if shared.tests--; shared.tests == 0 {
		shared.stop()
	}
}

func options(program string) []chromedp.ExecAllocatorOption {
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(1360, 1000), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Each of these starts a process that no test needs.
		chromedp.Flag("disable-features", "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess,Translate"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
}

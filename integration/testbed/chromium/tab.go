package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// Tab is a tab of a headless Chromium, worked with mouse and keyboard. Its
// methods take CSS selectors, and wait for what they need. The test fails if
// the page logs an error, or asks for anything from a host that Open was not given.
//
// The dashboard's buttons have a data-action: add, abort, reset or delete opens
// a dialog, and confirm sends it. Fields are named as in the JSON API. A job's
// row, and its page, have data-job and data-status.
type Tab struct {
	// Context is for what only chromedp itself can do.
	Context context.Context

	t          testing.TB
	mu         sync.Mutex
	hosts      []string
	complaints []string
	tolerated  []string
}

// NewTab opens another tab of the same browser, by default in a window of its own.
func (tab *Tab) NewTab(options ...chromedp.ContextOption) *Tab {
	tab.t.Helper()
	return newTab(tab.Context, tab.t, options...)
}

func newTab(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, options...)
	tab := &Tab{Context: ctx, t: t}
	t.Cleanup(func() {
		closeTab()
		tab.mu.Lock()
		defer tab.mu.Unlock()
		assert.Empty(t, slices.DeleteFunc(tab.complaints, func(complaint string) bool {
			return slices.ContainsFunc(tab.tolerated, func(part string) bool { return strings.Contains(complaint, part) })
		}), "errors in the browser")
	})
	require.NoError(t, chromedp.Listen(ctx, tab.observe))
	return tab
}

func (tab *Tab) observe(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	complain := func(parts ...any) { tab.complaints = append(tab.complaints, fmt.Sprintln(parts...)) }
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		complain(&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails})
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" && len(event.Args) > 0 {
			complain("console.error:", event.Args[0].Description, string(event.Args[0].Value))
		}
	case *log.EventEntryAdded:
		if event.Entry.Level == "error" {
			complain(event.Entry.Text, event.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		if to, err := url.Parse(event.Request.URL); err == nil && to.Host != "" && !slices.Contains(tab.hosts, to.Host) {
			complain("a request to another host:", to)
		}
	}
}

// Tolerate allows errors that contain one of these texts. Chromium logs every
// refused request, as "status of 404" for example.
func (tab *Tab) Tolerate(texts ...string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.tolerated = append(tab.tolerated, texts...)
}

// Do runs chromedp's actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.Context, testbed.Timeout)
	defer cancel()
	require.NoError(tab.t, chromedp.Do(ctx, actions...))
}

// Open loads an address afresh.
func (tab *Tab) Open(address string) {
	tab.t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(tab.t, err)
	tab.mu.Lock()
	tab.hosts = append(tab.hosts, parsed.Host)
	tab.mu.Unlock()
	// A page that is still loading would act on the new address before the reload.
	tab.Until(`document.readyState === "complete"`)
	// Going to another fragment of the same page would load nothing.
	if tab.Eval(`location.href.split("#")[0] === $[0].split("#")[0] && !history.pushState(null, "", $[0])`, address) == true {
		tab.Do(chromedp.Reload())
	} else {
		tab.Do(chromedp.Navigate(address))
	}
}

// Eval returns the value of a JavaScript expression, in which $ is the list of arguments.
func (tab *Tab) Eval(expression string, arguments ...any) any {
	tab.t.Helper()
	value, err := tab.eval(expression, arguments)
	require.NoError(tab.t, err, expression)
	return value
}

func (tab *Tab) eval(expression string, arguments []any) (any, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(tab.Context, testbed.Timeout)
	defer cancel()
	script := fmt.Sprintf("(async ($) => (%s))(%s)", expression, encoded)
	return chromedp.Run(ctx, chromedp.Evaluate[any](script, chromedp.EvalAwaitPromise))
}

// Until waits for an expression as in Eval to be true. It outlasts a change of page.
func (tab *Tab) Until(condition string, arguments ...any) {
	tab.t.Helper()
	var err error
	tab.await(func() bool {
		var value any
		value, err = tab.eval("!!("+condition+")", arguments)
		return value == true
	}, func() string { return fmt.Sprintf("%s with %.200q (%v)", condition, arguments, err) })
}

func (tab *Tab) await(done func() bool, what func() string) {
	tab.t.Helper()
	if !testbed.Within(testbed.Timeout, done) {
		tab.t.Fatalf("waited in vain for %s on:\n%.3000s", what(), tab.Eval(`location + "\n" + document.body.innerText`))
	}
}

// See waits for a visible element that shows all the texts.
func (tab *Tab) See(selector string, texts ...string) {
	tab.t.Helper()
	tab.Until(`[...document.querySelectorAll($[0])].some((element) =>
		element.checkVisibility() && ($[1] ?? []).every((text) => element.innerText.includes(text)))`, selector, texts)
}

// Count waits until so many elements match.
func (tab *Tab) Count(selector string, count int) {
	tab.t.Helper()
	tab.Until(`document.querySelectorAll($[0]).length == $[1]`, selector, fmt.Sprint(count))
}

// Click points at the first element that matches, once it is enabled and uncovered, and clicks.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	var x, y float64
	tab.await(func() bool {
		// Near its start, since the end of a long link may be cut off.
		target, _ := tab.eval(`(() => {
			const element = document.querySelector($[0]);
			element.scrollIntoView({block: "nearest"});
			const box = element.getClientRects()[0];
			return element.ariaDisabled === "true" ? null : [box.x + Math.min(box.width / 2, 16), box.y + box.height / 2];
		})()`, []any{selector})
		point, found := target.([]any)
		if !found {
			return false
		}
		x, y = point[0].(float64), point[1].(float64)
		tab.Do(chromedp.MouseEvent("mouseMoved", x, y))
		// A live page may have moved it meanwhile.
		return tab.Eval(`!!document.querySelector($[0])?.matches(":hover")`, selector) == true
	}, func() string { return "a chance to click " + selector })
	tab.Do(chromedp.MouseClickXY(x, y))
}

// BecomePhone gives the tab a touch screen that is 390 pixels wide.
func (tab *Tab) BecomePhone() {
	tab.t.Helper()
	tab.Do(send(emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 390, Height: 844, DeviceScaleFactor: 1, Mobile: true}),
		send(emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true}))
}

// Tap touches the middle of the first element that matches.
func (tab *Tab) Tap(selector string) {
	tab.t.Helper()
	tab.See(selector)
	point := tab.Eval(`(async (element) => {
		element.scrollIntoView({block: "center", inline: "center"});
		await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2 - visualViewport.offsetLeft, box.y + box.height / 2 - visualViewport.offsetTop];
	})(document.querySelector($[0]))`, selector).([]any)
	finger := []*input.TouchPoint{{X: point[0].(float64), Y: point[1].(float64)}}
	tab.Do(send(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: finger}),
		send(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: finger[:0]}))
}

// Fill replaces the text of a field, as pasting over it would.
func (tab *Tab) Fill(selector, text string) {
	tab.t.Helper()
	tab.Click(selector)
	tab.Eval(`document.activeElement.select()`)
	tab.Do(send(input.InsertText, input.InsertTextParams{Text: text}))
}

// Press types keys wherever the focus is. The package chromedp/kb names the special ones.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	for _, key := range keys {
		// The text goes with the key's press, not apart as chromedp sends it, so that a page can prevent it.
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		tab.Do(send(input.DispatchKeyEvent, down), send(input.DispatchKeyEvent, up))
	}
}

func send[Params, Result any](command cdp.Command[Params, Result], params Params) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, command, params)
		return err
	})
}

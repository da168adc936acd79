package integration

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/wsdl"
)

// besieged is a gateway whose peak memory is checked when the test ends.
type besieged struct {
	*testbed.Node
	t     *testing.T
	store *tasks.Store
	token string
}

func startBesieged(t *testing.T, limits string, memoryCap int) *besieged {
	t.Helper()
	redis := testbed.StartRedis(t)
	g := &besieged{Node: testbed.StartNode(t, "gateway", fmt.Sprintf("redis: {url: '%s'}\nlimits: {%s}", redis.URL, limits)), t: t}
	token, err := os.ReadFile(filepath.Join(g.Dir, "data", "admin-token"))
	require.NoError(t, err)
	g.token = strings.TrimSpace(string(token))
	g.store, err = tasks.Open(t.Context(), redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	t.Cleanup(func() {
		g.store.Close()
		assert.Less(t, g.peakMiB(), memoryCap, "the gateway's peak memory, in MiB")
	})
	return g
}

func (g *besieged) peakMiB() int {
	peak := peakMiB(g.PID())
	require.NotZero(g.t, peak, "the gateway has ended")
	return peak
}

// posting is a request to a SOAP operation of JobService.svc, or without one to the JSON API.
type posting struct{ operation, body string }

func soapPosting(t *testing.T, operation string, request wsdl.Value) posting {
	t.Helper()
	body, err := wsdl.JobService(wsdl.JobProcessor).Operation(operation).AppendRequest(nil, request)
	require.NoError(t, err)
	return posting{operation, string(body)}
}

func (p posting) padded(length int) posting {
	return posting{p.operation, p.body + strings.Repeat(" ", length-len(p.body))}
}

func (g *besieged) head(p posting) string {
	if p.operation == "" {
		return "POST /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + g.token + "\r\n"
	}
	return "POST /JobService.svc HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/xml\r\nSOAPAction: " +
		wsdl.JobService(wsdl.JobProcessor).Operation(p.operation).Action + "\r\n"
}

// postOn sends all of a request before it looks for the answer, as WCF does.
func (g *besieged) postOn(conn net.Conn, p posting, chunked bool) (answer string, err error) {
	framing, end := fmt.Sprintf("Content-Length: %d\r\n\r\n", len(p.body)), ""
	if chunked {
		framing, end = fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n", len(p.body)), "\r\n0\r\n\r\n"
	}
	_ = conn.SetDeadline(time.Now().Add(4 * testbed.Timeout))
	_, err = io.Copy(conn, io.MultiReader(strings.NewReader(g.head(p)+framing), &byPieces{p.body}, strings.NewReader(end)))
	if err != nil {
		return "", err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %.2000s", response.StatusCode, body), err
}

// byPieces keeps each caller from making its own copy of a long text, as a strings.Reader's WriteTo would.
type byPieces struct{ rest string }

func (r *byPieces) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (g *besieged) dial() net.Conn {
	conn, err := net.Dial("tcp", g.Addr)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { conn.Close() })
	return conn
}

// expect makes a request from many callers at once, half of them without a declared length.
func (g *besieged) expect(callers int, p posting, answer string) {
	g.t.Helper()
	var group errgroup.Group
	began := time.Now()
	for caller := range callers {
		conn := g.dial()
		group.Go(func() error {
			defer conn.Close()
			got, err := g.postOn(conn, p, caller%2 == 1)
			if err == nil && !regexp.MustCompile("(?s)^"+answer).MatchString(got) {
				err = fmt.Errorf("got %s", got)
			}
			return err
		})
	}
	require.NoError(g.t, group.Wait(), "expected %s", answer)
	g.t.Logf("%-8s %-32s %6d KiB, %d callers: %5.1f s, peak %d MiB", p.operation, answer, len(p.body)>>10, callers, time.Since(began).Seconds(), g.peakMiB())
}

func TestInputPastEachLimitIsRefusedAtSize(t *testing.T) {
	t.Parallel()
	request, metadata, batch := testbed.Size(512<<10, 32<<20), testbed.Size(64<<10, 4<<20), testbed.Size(100, 10_000)
	callers := testbed.Size(4, 100)
	g := startBesieged(t, testbed.Size("request: 512KiB, metadata: 64KiB, batch: 100", ""), 768)
	long := func(length int) string { return strings.Repeat("x", length) }
	addJob := func(member, text string) posting {
		return soapPosting(t, "AddJob", wsdl.Record("request", wsdl.String(member, text)))
	}
	inside := func(markup string) posting {
		return posting{"AddJob", strings.Replace(addJob("JobType", "Ocr").body, "</request>", markup+"</request>", 1)}
	}
	addJobs := func(count int) posting {
		jobs := make([]wsdl.Value, count)
		for i := range jobs {
			jobs[i] = wsdl.Record("", wsdl.String("JobType", fmt.Sprint("t", i)))
		}
		return soapPosting(t, "AddJobs", wsdl.List("request", jobs...))
	}
	json := func(key, text string) posting { return posting{body: `{"` + key + `":"` + text + `"}`} }

	for _, c := range []struct {
		posting
		answer string
	}{
		{addJob("JobType", "Ocr").padded(request + 1), "413 .*limits.request"},
		{addJob("JobMetadata", long(metadata+1)), "500 .*limits.metadata"},
		{addJob("JobMetadata", long(request-1000)), "500 .*limits.metadata"},
		{addJob("JobType", long(101)), "500 .*limits.type_length"},
		{addJob("UserToken", long(64<<10+1)), "500 .*limits.user_token"},
		{addJobs(batch + 1), "500 .*limits.batch"},
		{inside(strings.Repeat("<x>", request/4)), "400 .*limits.xml_depth"},
		{inside("<x " + strings.Repeat(`xmlns:a="b" `, request/16) + "/>"), "400 .*attributes"},
		{posting{"AddJob", `<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>` + inside("&b;").body}, "400 .*DTD"},
		{json("type", "Ocr").padded(request + 1), "413 .*limits.request"},
		{json("metadata", long(metadata+1)), "413 .*limits.metadata"},
		{json("metadata", long(request-1000)), "413 .*limits.metadata"},
		{json("type", long(101)), "413 .*limits.type_length"},
		{json("user_token", long(64<<10+1)), "413 .*limits.user_token"},
		{posting{body: "[" + strings.Repeat("{},", request/4) + "{}]"}, "413 .*limits.batch"},
		{posting{body: strings.Repeat("[", request)}, "400 .*expected a JSON object"},
	} {
		g.expect(callers, c.posting, c.answer)
	}
	queues, err := admin.Of(g.store).Queues(t.Context())
	require.NoError(t, err)
	require.Empty(t, queues, "nothing is stored")

	for added := 0; added < tasks.DefaultLimits.Types; added += batch {
		jobs := make([]tasks.NewJob, min(batch, tasks.DefaultLimits.Types))
		for i := range jobs {
			jobs[i].Type = new(fmt.Sprint("t", added+i))
		}
		_, err := g.store.Add(t.Context(), jobs...)
		require.NoError(t, err)
	}
	g.expect(callers, addJob("JobType", "Ocr"), "500 .*limits.types")
	g.expect(callers, json("type", "Ocr"), "413 .*limits.types")
}

func TestTheLongestLegalRequestsTakeTurnsAtSize(t *testing.T) {
	t.Parallel()
	request, callers := testbed.Size(512<<10, 32<<20), testbed.Size(8, 100)
	g := startBesieged(t, fmt.Sprint("request: ", request), 768)
	// Each batch has an id that is taken, so it goes all the way to the store and still fills no Redis.
	const id = "3f2c8a10-5b7e-4d19-9c44-0e6a1b2d7f85"
	_, err := g.store.Add(t.Context(), tasks.NewJob{ID: id})
	require.NoError(t, err)
	metadata := strings.Repeat("<Page>"+strings.Repeat("x", 116), (request/8-1000)/128)
	values := []wsdl.Value{wsdl.Record("", wsdl.String("JobId", id))}
	objects := `[{"id":"` + id + `"}`
	for range 8 {
		values, objects = append(values, wsdl.Record("", wsdl.String("JobMetadata", metadata))), objects+`,{"metadata":"`+metadata+`"}`
	}
	const tryAgain = "|503 .*too many long requests"
	g.expect(callers, soapPosting(t, "AddJobs", wsdl.List("request", values...)).padded(request), "(500 .*"+id+tryAgain+")")
	g.expect(callers, posting{body: objects + "]"}.padded(request), "(409 .*"+id+tryAgain+")")
	g.expect(2, soapPosting(t, "AddJobs", wsdl.List("request", values[1:]...)).padded(request), "200")
}

func TestIdleAndSlowConnectionsLeaveRoomAtSize(t *testing.T) {
	t.Parallel()
	testbed.NeedRoot(t) // jobgate hides its descriptors from its own user
	most := testbed.Size(32, 4096)
	g := startBesieged(t, fmt.Sprint("connections: ", most), 768)
	call, caller := soapPosting(t, "AddJob", wsdl.Record("request")), g.dial()
	callAgain := func() {
		answer, err := g.postOn(caller, call, false)
		require.NoError(t, err)
		require.Regexp(t, "^200 ", answer)
	}
	callAgain()

	var manyHeaders strings.Builder
	for n := 0; manyHeaders.Len() < 60<<10; n++ {
		fmt.Fprintf(&manyHeaders, "%x:\r\n", n)
	}
	for _, sent := range []string{
		"", g.head(call), g.head(call) + manyHeaders.String(), "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
		g.head(call) + "Content-Length: 30000000\r\n\r\n" + strings.Repeat(" ", 60<<10),
	} {
		var flood []net.Conn
		// Parsing that many headers takes 3 ms of CPU a connection.
		for range min(2*most, 64<<20/(len(sent)+1)) {
			flood = append(flood, g.dial())
			// The gateway may cut it off at any point.
			_, _ = io.WriteString(flood[len(flood)-1], sent)
		}
		assert.True(t, testbed.Ready(g.URL))
		g.expect(2, call, "200")
		callAgain()
		descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", g.PID()))
		require.NoError(t, err)
		assert.Less(t, len(descriptors), most+30)
		for _, conn := range flood {
			conn.Close()
		}
	}
	assert.Contains(t, g.Log(), "limits.connections")
}

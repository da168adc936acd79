package gateway_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/wsdl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const token = "scans"

var (
	contract = wsdl.JobService(wsdl.JobProcessor)
	addJob   = contract.Operation("AddJob")

	web = &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: testbed.Timeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
)

// addJobMessage is a request that adds a job under token.
func addJobMessage(t *testing.T, metadata string) string {
	t.Helper()
	message, err := addJob.AppendRequest(nil, wsdl.Record("request", wsdl.String("UserToken", token), wsdl.String("JobMetadata", metadata)))
	require.NoError(t, err)
	return string(message)
}

// stored returns the metadata of the jobs under token.
func stored(t *testing.T, g *gatewaytest.Gateway) []string {
	t.Helper()
	ids, err := g.Store.ClientJobs(t.Context(), token)
	require.NoError(t, err)
	var all []string
	for _, id := range ids {
		job, err := g.Store.Get(t.Context(), id)
		require.NoError(t, err)
		all = append(all, *job.Metadata)
	}
	return all
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request with headers given as names and values in turn. A body
// that is no *strings.Reader goes in chunks.
func send(t *testing.T, method, url string, body io.Reader, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := web.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return answer{response.StatusCode, response.Header, string(content)}
}

func get(t *testing.T, url string, headers ...string) answer {
	t.Helper()
	return send(t, http.MethodGet, url, nil, headers...)
}

func postFrom(t *testing.T, url string, message io.Reader, headers ...string) answer {
	t.Helper()
	return send(t, http.MethodPost, url, message,
		append([]string{"Content-Type", wsdl.ContentType, "SOAPAction", `"` + addJob.Action + `"`}, headers...)...)
}

// post calls AddJob, unless the headers say otherwise.
func post(t *testing.T, url, message string, headers ...string) answer {
	t.Helper()
	return postFrom(t, url, strings.NewReader(message), headers...)
}

func chunked(message string) io.Reader { return io.MultiReader(strings.NewReader(message)) }

func (a answer) is(t *testing.T, status int, text string) {
	t.Helper()
	assert.Equal(t, status, a.status, "%.500s", a.body)
	assert.Contains(t, a.body, text)
}

func (a answer) fault(t *testing.T) *wsdl.Fault {
	t.Helper()
	require.Equal(t, http.StatusInternalServerError, a.status, "%.500s", a.body)
	require.Equal(t, wsdl.ContentType, a.header.Get("Content-Type"))
	_, err := addJob.ReadReply(a.body)
	var fault *wsdl.Fault
	require.ErrorAs(t, err, &fault)
	return fault
}

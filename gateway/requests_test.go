package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/wsdl"
)

func TestEveryFormOfARequestStoresTheSameJob(t *testing.T) {
	t.Parallel()
	const metadata = "naïve 😀\r\n"
	g, message := gatewaytest.Start(t), addJobMessage(t, metadata)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(message)
	require.NoError(t, err)

	answers := map[string]answer{
		"plain":           post(t, g.JobService, message),
		"chunked":         postFrom(t, g.JobService, chunked(message)),
		"100-continue":    post(t, g.JobService, message, "Expect", "100-continue"),
		"bare action":     post(t, g.JobService, message, "SOAPAction", addJob.Action),
		"byte order mark": post(t, g.JobService, "\uFEFF"+message, "Content-Type", `text/xml;charset="UTF-8"`),
		"UTF-16":          post(t, g.JobService, utf16, "Content-Type", "text/xml; charset=utf-16"),
	}
	for _, path := range []string{"/JobService.svc", "//a//b/../jobservice.SVC/", "/my%20site/JobService.svc?x=1", "/JobService.svc/cloud"} {
		answers[path] = post(t, g.URL+path, message)
	}
	for name, a := range answers {
		assert.Equal(t, http.StatusOK, a.status, name)
		assert.Equal(t, "text/xml; charset=utf-8", a.header.Get("Content-Type"), name)
	}
	jobs := stored(t, g)
	require.Len(t, jobs, len(answers))
	for _, job := range jobs {
		assert.Equal(t, metadata, job)
	}
}

func TestBadRequestsAreRefusedWithTheirCauseAndStoreNothing(t *testing.T) {
	t.Parallel()
	g, message := gatewaytest.Start(t), addJobMessage(t, "café")
	edited := func(old, replacement string) string { return strings.Replace(message, old, replacement, 1) }

	post(t, g.JobService, message, "Content-Type", wsdl.MexContentType).is(t, http.StatusUnsupportedMediaType, "expected text/xml")
	post(t, g.JobService, message, "Content-Type", `multipart/related; type="application/xop+xml"`).is(t, http.StatusUnsupportedMediaType, "multipart")
	post(t, g.JobService, "").is(t, http.StatusBadRequest, "no root element")
	post(t, g.JobService, edited("</s:Envelope>", "")).is(t, http.StatusBadRequest, "ends inside <s:Envelope>")
	post(t, g.JobService, edited("é", "\xe9")).is(t, http.StatusBadRequest, "is not UTF-8")
	post(t, g.JobService, "<!DOCTYPE a>"+message).is(t, http.StatusBadRequest, "DTD")
	post(t, g.JobService, "<html/>").is(t, http.StatusBadRequest, "not a SOAP message")

	for _, c := range []struct {
		answer
		code wsdl.Name
	}{
		{post(t, g.JobService, message, "SOAPAction", addJob.Action+"2"), wsdl.ActionNotSupported},
		{post(t, g.JobService, message, "SOAPAction", ""), wsdl.ActionNotSupported},
		{post(t, g.JobService, message, "SOAPAction", contract.Operation("DeleteJob").Action), wsdl.DeserializationFailed},
		{post(t, g.JobService, edited("café", "<Unescaped/>")), wsdl.DeserializationFailed},
		{post(t, g.JobService, edited("<s:Body>", `<s:Header><Security s:mustUnderstand="1"/></s:Header><s:Body>`)), wsdl.MustUnderstand},
	} {
		assert.Equal(t, c.code, c.fault(t).Code)
	}
	assert.Empty(t, stored(t, g))
}

func TestAPostIsNeverRedirected(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t)
	for _, path := range []string{"//", "//Other.svc", "/a/../healthz", "/healthz//", "/NotJobService.svc", "/JobService.svc/other"} {
		assert.Equal(t, http.StatusNotFound, post(t, g.URL+path, "").status, path)
	}
}

func TestLimitsAreInclusiveAndRefusalsNameTheirSetting(t *testing.T) {
	t.Parallel()
	const request, metadata = 1 << 20, 600 << 10
	g := gatewaytest.Start(t, func(c *settings.Config) {
		c.Limits.Request, c.Limits.Metadata, c.Limits.XMLDepth = request, metadata, 6
	})
	message := addJobMessage(t, strings.Repeat("m", metadata))
	longest := message + strings.Repeat(" ", request-len(message))
	nested := func(levels int) string {
		return strings.Replace(message, "</request>", strings.Repeat("<x>", levels)+strings.Repeat("</x>", levels)+"</request>", 1)
	}

	post(t, g.JobService, longest+" ").is(t, http.StatusRequestEntityTooLarge, "more than 1048576 bytes (limits.request)")
	postFrom(t, g.JobService, chunked(longest+" ")).is(t, http.StatusRequestEntityTooLarge, "limits.request")
	post(t, g.JobService, nested(3)).is(t, http.StatusBadRequest, "more than 6 levels (limits.xml_depth)")
	assert.Contains(t, post(t, g.JobService, addJobMessage(t, strings.Repeat("m", metadata+1))).fault(t).Reason, "limits.metadata")
	require.Empty(t, stored(t, g))

	post(t, g.JobService, longest).is(t, http.StatusOK, "AddJobResult")
	postFrom(t, g.JobService, chunked(longest)).is(t, http.StatusOK, "AddJobResult")
	post(t, g.JobService, nested(2)).is(t, http.StatusOK, "AddJobResult")
	assert.Len(t, stored(t, g), 3)
}

func TestTypedFaultsCarryTheirErrorID(t *testing.T) {
	t.Parallel()
	const id = "3f2c8a10-5b7e-4d19-9c44-0e6a1b2d7f85"
	g := gatewaytest.Start(t, func(c *settings.Config) { c.Limits.Batch = 2 })
	job := func(id string) wsdl.Value {
		return wsdl.Record("request", wsdl.String("JobId", id), wsdl.String("UserToken", token), wsdl.String("JobMetadata", ""))
	}
	for _, family := range []wsdl.Family{wsdl.JobProcessor, wsdl.Cloud} {
		client := wsdl.Client{URL: g.JobService, Contract: wsdl.JobService(family), HTTP: web}
		for _, c := range []struct {
			errorID   int64
			reason    string
			operation string
			request   wsdl.Value
		}{
			{soap.ErrorBadID, "not a GUID", "AddJob", job(strings.Repeat("\x1b", 10_000))},
			{soap.ErrorBadID, "job 2 of 2", "AddJobs", wsdl.List("request", job(""), job("nope"))},
			{soap.ErrorDuplicateID, id, "AddJobs", wsdl.List("request", job(id), job(id))},
			{soap.ErrorNoRequest, "nil or absent", "GetClientJobs", wsdl.Value{Name: "request"}},
			{soap.ErrorNoRequest, "job 2 of 2", "AddJobs", wsdl.List("request", job(""), wsdl.Value{})},
			{soap.ErrorLimit, "more than 2 items in a batch (limits.batch)", "AddJobs", wsdl.List("request", job(""), job(""), job(""))},
			{soap.ErrorLimit, "limits.type_length", "ResetJob", wsdl.Record("request", wsdl.String("JobType", strings.Repeat("t", 101)))},
		} {
			_, err := client.Call(t.Context(), c.operation, c.request)
			var fault *wsdl.Fault
			require.ErrorAs(t, err, &fault, c.reason)
			assert.Equal(t, wsdl.ClientFault, fault.Code)
			assert.Equal(t, fmt.Sprint(family, "Fault"), fault.Detail.Name)
			assert.Equal(t, c.errorID, fault.Detail.Get("ErrorId").Int(), c.reason)
			assert.Contains(t, fault.Detail.Get("ErrorMessage").Text(), c.reason)
			assert.Regexp(t, `^\PC{1,1000}$`, fault.Reason, "any client can read it")
		}
	}
	assert.Empty(t, stored(t, g))
}

func TestAStoreThatIsDownGives503UntilItIsBack(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	g := gatewaytest.Start(t, gatewaytest.On(redis.URL))
	get(t, g.URL+"/readyz").is(t, http.StatusOK, "ok")

	redis.Kill()
	client := wsdl.Client{URL: g.JobService, Contract: contract, HTTP: web}
	for _, operation := range contract.Operations {
		request := map[string]wsdl.Value{
			"AddJob":        wsdl.Record("request"),
			"AddJobs":       wsdl.List("request", wsdl.Record("")),
			"GetClientJobs": wsdl.Record("request", wsdl.String("UserToken", token)),
		}[operation.Name]
		if request.IsNil() {
			request = wsdl.Record("request", wsdl.String("ID", "any"))
		}
		_, err := client.Call(t.Context(), operation.Name, request)
		var refusal *wsdl.StatusError
		require.ErrorAs(t, err, &refusal, operation.Name)
		assert.Equal(t, &wsdl.StatusError{Code: http.StatusServiceUnavailable, Body: "the store is unavailable\n"}, refusal)
	}
	get(t, g.URL+"/readyz").is(t, http.StatusServiceUnavailable, "store")
	get(t, g.URL+"/healthz").is(t, http.StatusOK, "ok")
	get(t, g.JobService+"?wsdl").is(t, http.StatusOK, "definitions")

	redis.Start()
	testbed.Until(t, "the gateway is ready", func() bool { return get(t, g.URL+"/readyz").status == http.StatusOK })
	post(t, g.JobService, addJobMessage(t, "")).is(t, http.StatusOK, "AddJobResult")
}

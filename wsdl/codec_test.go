package wsdl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/wsdl"
)

var (
	jobs   = wsdl.JobService(wsdl.JobProcessor)
	addJob = jobs.Operation("AddJob")
	limits = wsdl.Limits{Depth: 64, Items: 10_000}
)

func sample(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name + ".xml")
	require.NoError(t, err)
	return string(content)
}

// edited is a sample with each old text replaced by the new one after it.
func edited(t *testing.T, name string, changes ...string) string {
	t.Helper()
	message := sample(t, name)
	for i := 0; i < len(changes); i += 2 {
		require.Contains(t, message, changes[i])
		message = strings.ReplaceAll(message, changes[i], changes[i+1])
	}
	return message
}

func TestMessagesAreWrittenByteForByteAsWCFWritesThem(t *testing.T) {
	require.Len(t, jobs.Operations, 7)
	for _, operation := range jobs.Operations {
		request, reply := sample(t, operation.Name+".request"), sample(t, operation.Name+".reply")

		parameters, err := operation.ReadRequest(request, limits)
		require.NoError(t, err)
		written, err := operation.AppendRequest(nil, parameters.Parts()...)
		require.NoError(t, err)
		assert.Equal(t, request, string(written))

		results, err := operation.ReadReply(reply)
		require.NoError(t, err)
		written, err = operation.AppendReply(nil, results.Parts()...)
		require.NoError(t, err)
		assert.Equal(t, reply, string(written))
	}
}

func TestValuesAreReadWithTheirKinds(t *testing.T) {
	results, err := jobs.Operation("GetJobInformation").ReadReply(edited(t, "GetJobInformation.reply",
		"Attempts>0", "Attempts> +2\n", "MustAbort>false", "MustAbort>1",
		"LastUpdatedTime>2027-01-02T07:17:57.902Z", "LastUpdatedTime>2027-01-02T09:17:57.902+02:00",
		`<a:FailedTime i:nil="true"/>`, "<a:FailedTime>2027-01-02T07:17:57.902</a:FailedTime>"))
	require.NoError(t, err)

	job := results.Get("GetJobInformationResult", "JobInformation")
	assert.Equal(t, "New", job.Get("Status").Text())
	assert.EqualValues(t, 2, job.Get("Attempts").Int())
	assert.True(t, job.Get("Abort", "MustAbort").Bool())
	for name, zone := range map[string]*time.Location{"AddedTime": time.UTC, "LastUpdatedTime": time.UTC, "FailedTime": wsdl.NoZone} {
		assert.Equal(t, time.Date(2027, 1, 2, 7, 17, 57, 902e6, zone), job.Get(name).Time(), name)
	}
	assert.Zero(t, job.Get("CompletedTime").Time())
	assert.Contains(t, job.Get("Metadata", "JobMetadata").Text(), "</ImageFileName>\r\n</OcrData>")
	assert.True(t, job.Get("No", "Such").IsNil())
}

func TestNilAndEmptyStayApart(t *testing.T) {
	parameters, err := jobs.Operation("AddJobs").ReadRequest(sample(t, "AddJobs.request"), limits)
	require.NoError(t, err)
	second := parameters.Get("request").Parts()[1]
	assert.Nil(t, second.Get("JobType").Optional())
	assert.Equal(t, new(""), second.Get("UserToken").Optional())
}

func TestOtherSpellingsOfARequestReadTheSame(t *testing.T) {
	header := func(content string) []string {
		return []string{"<s:Body>", "<s:Header>" + content + "</s:Header><s:Body>"}
	}
	for name, changes := range map[string][]string{
		"indented":             {"><a:", ">\r\n  <a:", "<s:Body>", "\n<s:Body>\n"},
		"declaration":          {"<s:Envelope", `<?xml version="1.0" encoding="utf-8"?><s:Envelope`},
		"other prefixes":       {"<a:", "<dc:", "</a:", "</dc:", "xmlns:a", "xmlns:dc"},
		"CDATA":                {">scans<", "><![CDATA[scans]]><"},
		"not nil":              {"<a:JobType>", `<a:JobType i:nil="false">`},
		"reverse order":        {"<a:UserToken>scans</a:UserToken>", "", "<a:JobId>", "<a:UserToken>scans</a:UserToken><a:JobId>"},
		"unknown member":       {"<a:JobType>", "<a:Priority><a:JobType>x</a:JobType></a:Priority><a:JobType>"},
		"a serializer's marks": {"<a:JobType>", `<a:JobType id="ref1" i:type="a:string" xml:space="preserve">`},
		"unknown header":       header(`<ActivityId xmlns="x" s:mustUnderstand="0"><y/></ActivityId>`),
		"others' headers":      header(`<Route xmlns="x" s:mustUnderstand="1" s:actor="urn:router"/>`),
	} {
		parameters, err := addJob.ReadRequest(edited(t, "AddJob.request", changes...), limits)
		require.NoError(t, err, name)
		written, err := addJob.AppendRequest(nil, parameters.Parts()...)
		require.NoError(t, err)
		assert.Equal(t, sample(t, "AddJob.request"), string(written), name)
	}
}

func TestRequestsThatDoNotFitGetTheFaultThatNamesWhy(t *testing.T) {
	for _, c := range []struct {
		code    wsdl.Name
		reason  string
		changes []string
	}{
		{wsdl.MustUnderstand, `"Security"`, []string{"<s:Body>", `<s:Header><Security s:mustUnderstand="1"/></s:Header><s:Body>`}},
		{wsdl.VersionMismatch, "SOAP 1.1", []string{"schemas.xmlsoap.org/soap/envelope/", "www.w3.org/2003/05/soap-envelope"}},
		{wsdl.DeserializationFailed, `Body holds "AbortJob"`, []string{"AddJob", "AbortJob"}},
		{wsdl.DeserializationFailed, "Body holds more than one", []string{"</s:Body>", "<more/></s:Body>"}},
		{wsdl.DeserializationFailed, `AddJob/request holds "JobID"`, []string{"JobId", "JobID"}},
		{wsdl.DeserializationFailed, `ServiceContracts/2010/01" where "JobType"`, []string{"a:JobType", "JobType"}},
		{wsdl.DeserializationFailed, "AddJob/request/JobType is given twice", []string{"<a:JobType>", "<a:JobType/><a:JobType>"}},
		{wsdl.DeserializationFailed, "UserToken holds the element <b>", []string{"scans", "<b>scans</b>"}},
		{wsdl.DeserializationFailed, `request holds the text "oops"`, []string{"<a:JobType>", "oops<a:JobType>"}},
		{wsdl.DeserializationFailed, `JobType has nil="yes"`, []string{"<a:JobType>", `<a:JobType i:nil="yes">`}},
	} {
		_, err := addJob.ReadRequest(edited(t, "AddJob.request", c.changes...), limits)
		var fault *wsdl.Fault
		require.ErrorAs(t, err, &fault, c.reason)
		assert.Equal(t, c.code, fault.Code, c.reason)
		assert.Contains(t, fault.Reason, c.reason)
	}
}

func TestWhatCannotBeReadWholeNeverBecomesABlankJob(t *testing.T) {
	for item, cause := range map[string]string{
		`<a:AddJobRequest href="#ref1"/>`:                                                                                       "refers to another element with href",
		`<a:AddJobRequest><a:JobMetadata href="#ref1"/></a:AddJobRequest>`:                                                      "JobMetadata refers to another element",
		`<a:AddJobRequest><a:JobType xmlns:z="urn:z" z:Ref="2" i:nil="true"/></a:AddJobRequest>`:                                "JobType refers to another element with Ref",
		`<a:AddJobRequest><a:JobType>Ocr</a:JobType><a:JobMetdata>m</a:JobMetdata><a:Priority>1</a:Priority></a:AddJobRequest>`: `holds "JobMetdata"`,
		`<a:AddJobRequest><a:UserToken>u</a:UserToken><a:job_type>Ocr</a:job_type></a:AddJobRequest>`:                           `holds "job_type"`,
		`<a:AddJobRequest><a:JobId/><a:Payload>m</a:Payload></a:AddJobRequest>`:                                                 `holds "Payload"`,
		`<a:AddJobRequest Build="2" Type="Ocr"><a:UserToken>u</a:UserToken></a:AddJobRequest>`:                                  `has the attribute "Type"`,
		`<a:AddJobRequest><a:JobType value="Ocr"/></a:AddJobRequest>`:                                                           `has the attribute "value"`,
		`<a:AddJobRequest JobType="Ocr"/>`:                                                                                      `has the attribute "JobType"`,
		`<a:AddJobRequest><a:JobType i:nil="true">Ocr</a:JobType></a:AddJobRequest>`:                                            "is nil, and yet has content",
		`<a:AddJobRequest><a:JobType>Ocr</a:JobType><a:Metadata>m</a:Metadata></a:AddJobRequest>`:                               "none of its members: JobId, JobMetadata,",
		`<a:AddJobRequest><a:job><a:JobType>Ocr</a:JobType></a:job></a:AddJobRequest>`:                                          `holds "job"`,
	} {
		_, err := jobs.Operation("AddJobs").ReadRequest(edited(t, "AddJobs.request", "</request>", item+"</request>"), limits)
		var fault *wsdl.Fault
		require.ErrorAs(t, err, &fault, item)
		assert.Equal(t, wsdl.DeserializationFailed, fault.Code, item)
		assert.Contains(t, fault.Reason, cause)
	}
}

func TestALaterClientMayAddMembersAndLeaveOthersOut(t *testing.T) {
	for name, changes := range map[string][]string{
		"a new member":           {"<a:JobType>", "<a:Priority>5</a:Priority><a:JobType>"},
		"one with a longer name": {"<a:JobType>", "<a:ParentJobId>7</a:ParentJobId><a:JobType>"},
		"one that is nil":        {"<a:JobType>", `<a:Token i:nil="true"/><a:JobType>`},
		"a new parameter":        {"</request>", "</request><options>fast</options>"},
		"a note on the request":  {"<request ", `<request version="2" `},
		"a note on a member":     {"<a:JobType>", `<a:JobType xmlns:old="http://www.w3.org/1999/XMLSchema-instance" old:type="string">`},
	} {
		request := regexp.MustCompile(`<a:(JobId|UserToken)>[^<]*</a:\w+>`).ReplaceAllString(edited(t, "AddJob.request", changes...), "")
		parameters, err := addJob.ReadRequest(request, limits)
		require.NoError(t, err, name)
		assert.Len(t, parameters.Get("request").Parts(), 2, name)
		assert.NotEmpty(t, parameters.Get("request", "JobType").Text(), name)
	}
}

func TestARequestCutShortAnywhereIsMalformed(t *testing.T) {
	request := sample(t, "AddJob.request")
	for length := range len(request) {
		_, err := addJob.ReadRequest(request[:length], limits)
		var syntax *wsdl.SyntaxError
		require.ErrorAs(t, err, &syntax, request[:length])
	}
}

func TestXMLWithoutEnvelopeOrBodyIsNotSOAP(t *testing.T) {
	for _, message := range []string{"<html/>", edited(t, "AddJob.request", "s:Body", "s:Corpus")} {
		_, err := addJob.ReadRequest(message, limits)
		assert.ErrorIs(t, err, wsdl.ErrNotSOAP)
	}
}

func TestListsRefuseForeignItemsAndTooMany(t *testing.T) {
	addJobs := jobs.Operation("AddJobs")
	_, err := addJobs.ReadRequest(edited(t, "AddJobs.request", "a:AddJobRequest", "AddJobRequest"), limits)
	require.ErrorContains(t, err, `where "AddJobRequest" in namespace`)

	_, err = addJobs.ReadRequest(sample(t, "AddJobs.request"), wsdl.Limits{Depth: 64, Items: 2})
	require.NoError(t, err)
	_, err = addJobs.ReadRequest(sample(t, "AddJobs.request"), wsdl.Limits{Depth: 64, Items: 1})
	require.ErrorIs(t, err, wsdl.ErrTooManyItems)
}

func TestRepliesThatDoNotFitAreErrorsButNoFaults(t *testing.T) {
	for want, changes := range map[string][]string{
		`Status holds "Paused", which is no JobStatus`: {">New<", ">Paused<"},
		`Attempts holds "", which is no int`:           {"Attempts>0", "Attempts>"},
		`Attempts holds "2147483648"`:                  {"Attempts>0", "Attempts>2147483648"},
		"Attempts cannot be nil":                       {"<a:Attempts>0</a:Attempts>", `<a:Attempts i:nil="true"/>`},
		"which is no boolean":                          {">false<", ">False<"},
		"which is no dateTime":                         {"2027-01-02T", "02/01/2027 "},
		"mustUnderstand":                               {"<s:Body>", `<s:Header><x s:mustUnderstand="1"/></s:Header><s:Body>`},
	} {
		_, err := jobs.Operation("GetJobInformation").ReadReply(edited(t, "GetJobInformation.reply", changes...))
		require.ErrorContains(t, err, want)
		assert.NotErrorAs(t, err, new(*wsdl.Fault))
	}
}

func TestValuesThatDoNotFitAreNotWritten(t *testing.T) {
	for want, member := range map[string]wsdl.Value{
		`JobInformation has no member "Id"`:   wsdl.String("Id", "x"),
		"Status was given a value that is no": wsdl.String("Status", "Paused"),
		"Attempts was given a value":          wsdl.Int("Attempts", 1<<31),
		"Worker was given a value":            wsdl.Bool("Worker", true),
	} {
		_, err := jobs.Operation("GetJobInformation").AppendReply(nil,
			wsdl.Record("GetJobInformationResult", wsdl.Record("JobInformation", member)))
		assert.ErrorContains(t, err, want)
	}
}

func TestFaultsRoundTrip(t *testing.T) {
	const reason = "JobId is not a GUID."
	typed := &wsdl.Fault{Code: wsdl.ClientFault, Reason: reason,
		Detail: wsdl.Record("JobProcessorFault", wsdl.Int("ErrorId", 1), wsdl.String("ErrorMessage", reason))}
	message, err := typed.Append(nil, addJob.Faults)
	require.NoError(t, err)
	assert.Equal(t, sample(t, "Fault.reply"), string(message))

	for _, fault := range []*wsdl.Fault{typed, {Code: wsdl.ActionNotSupported, Reason: "<no>"}, {Code: wsdl.Name{Local: "Bare"}}} {
		message, err := fault.Append(nil, addJob.Faults)
		require.NoError(t, err)
		_, err = addJob.ReadReply(string(message))
		assert.Equal(t, fault, err)
	}

	_, err = addJob.ReadReply(edited(t, "Fault.reply", "JobProcessorFault", "ExceptionDetail"))
	assert.Equal(t, &wsdl.Fault{Code: wsdl.ClientFault, Reason: reason}, err, "an undeclared detail")
	_, err = addJob.ReadReply(edited(t, "Fault.reply", "<ErrorId>1</ErrorId>", ""))
	require.ErrorContains(t, err, "ErrorId is required")
	_, err = typed.Append(nil, nil)
	require.ErrorContains(t, err, "declares no fault")
}

func TestBodiesAreDecodedByCharsetOrByteOrderMark(t *testing.T) {
	text := strings.Repeat("<é>😀</é>", 100)
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		body, err := unicode.UTF16(order, mark).NewEncoder().String(text)
		require.NoError(t, err)
		return body
	}
	for header, body := range map[string]string{
		`text/xml`:                      text,
		`Text/XML;Charset="UTF-8"`:      "\uFEFF" + text,
		`text/xml; charset=utf-8`:       utf16(unicode.LittleEndian, unicode.UseBOM),
		`text/xml; charset=utf-16`:      utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		`text/xml; charset="utf-16"`:    utf16(unicode.BigEndian, unicode.UseBOM),
		`text/xml; charset=unicodeFFFE`: utf16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		charset, err := wsdl.ParseContentType(header, wsdl.ContentType)
		require.NoError(t, err, header)
		message, err := charset.Decode(body)
		require.NoError(t, err, header)
		assert.Equal(t, text, message, header)
	}
	for _, header := range []string{"", "text/plain", wsdl.MexContentType, `multipart/related; type="application/xop+xml"`, "text/xml; charset=koi8-r"} {
		_, err := wsdl.ParseContentType(header, wsdl.ContentType)
		assert.ErrorIs(t, err, wsdl.ErrMediaType, header)
	}
}

// FuzzWhatIsReadCanBeWritten also shows that no message makes the codec panic.
func FuzzWhatIsReadCanBeWritten(f *testing.F) {
	for i, operation := range jobs.Operations {
		f.Add(uint8(i), sample(f, operation.Name+".request"))
		f.Add(uint8(i), sample(f, operation.Name+".reply"))
	}
	f.Add(uint8(0), sample(f, "Fault.reply"))
	f.Fuzz(func(t *testing.T, i uint8, message string) {
		operation := jobs.Operations[int(i)%len(jobs.Operations)]
		_, _ = operation.ReadReply(message)
		parameters, err := operation.ReadRequest(message, limits)
		if err != nil {
			return
		}
		first, err := operation.AppendRequest(nil, parameters.Parts()...)
		require.NoError(t, err)
		parameters, err = operation.ReadRequest(string(first), limits)
		require.NoError(t, err)
		second, err := operation.AppendRequest(nil, parameters.Parts()...)
		require.NoError(t, err)
		require.Equal(t, string(first), string(second))
	})
}

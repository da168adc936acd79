package settings

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const fullXML = `<Workers>
  <!-- Büro -->
  <Worker Name="Büro" NewJobCheckPeriod="2">
    <JobTypes>
      <JobType Name="Ocr" MaxNumberOfJobs="0" CpuThreshold="70" UseCpuThreshold="True" ProgressRate="3"
               AssumeHangAfter="0" Attempts="4" FleetMaxJobs="5" RetryDelay="6" MaxRetryDelay="7" />
    </JobTypes>
  </Worker>
  <Worker Name="*"><JobTypes><JobType Name="OCR"/><JobType Name="Echo"/></JobTypes></Worker>
</Workers>
`

func fullWorkers() *Workers {
	return &Workers{Machines: []Machine{
		{Name: "Büro", NewJobCheckPeriod: 2 * time.Second, JobTypes: []JobType{{
			Name: "Ocr", MaxNumberOfJobs: 0, CPUThreshold: 70, UseCPUThreshold: true, ProgressRate: 3 * time.Second,
			AssumeHangAfter: new(time.Duration(0)), Attempts: 4, FleetMaxJobs: 5, RetryDelay: 6 * time.Second, MaxRetryDelay: 7 * time.Second,
		}}},
		{Name: "*", NewJobCheckPeriod: 5 * time.Second, JobTypes: []JobType{DefaultJobType("OCR"), DefaultJobType("Echo")}},
	}}
}

func loadXML(t *testing.T, text string) (*Config, error) {
	t.Helper()
	folder := t.TempDir()
	write(t, filepath.Join(folder, "Workers.xml"), text)
	return Load(write(t, filepath.Join(folder, "config.yaml"), "workers_file: Workers.xml"))
}

func encode(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := as.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// savedForms gives a text as editors save it.
func savedForms(t *testing.T, text string) map[string]string {
	t.Helper()
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"plain":             text,
		"no last line end":  strings.TrimSpace(text),
		"Windows line ends": windows,
		"UTF-8 with BOM":    encode(t, unicode.UTF8BOM, windows),
		"UTF-16 LE":         encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), windows),
		"UTF-16 BE":         encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text),
	}
}

func TestWorkersLoadAsPeopleSaveThem(t *testing.T) {
	declared := func(label string) string { return `<?xml version="1.0" encoding="` + label + `"?>` + "\n" + fullXML }
	forms := savedForms(t, fullXML)
	for name, form := range savedForms(t, declared("UTF-16")) {
		forms["declared UTF-16, "+name] = form
	}
	forms["declared windows-1252"] = encode(t, charmap.Windows1252, declared("Windows-1252"))
	forms["declared windows-1252, saved with a BOM"] = encode(t, unicode.UTF8BOM, declared("windows-1252"))
	forms["a long ASCII start"] = "<!--" + strings.Repeat(" ", 5000) + "-->" + fullXML
	forms["other letter case"] = strings.NewReplacer("Worker", "worker", "JobType", "JOBTYPE", "Cpu", "CPU", "True", "TRUE").Replace(fullXML)
	forms["blanks in values"] = strings.NewReplacer(`="`, `=" `, `" `, ` " `).Replace(fullXML)
	forms["namespaces"] = strings.Replace(fullXML, "<Workers>",
		`<Workers xmlns="urn:w" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:w w.xsd">`, 1)
	forms["prefixed attributes"] = strings.Replace(fullXML, `Attempts=`, `xmlns:w="urn:w" w:Attempts=`, 1)
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			config, err := loadXML(t, form)
			require.NoError(t, err)
			assert.Equal(t, fullWorkers(), config.Workers)
		})
	}
}

func TestInlineWorkers(t *testing.T) {
	assert.Equal(t, fullWorkers(), mustLoad(t, `
workers:
  - name: Büro
    new_job_check_period: 2
    job_types:
      - {name: Ocr, max_number_of_jobs: 0, cpu_threshold: 70, use_cpu_threshold: true, progress_rate: 3s,
         assume_hang_after: 0, attempts: 4, fleet_max_jobs: 5, retry_delay: 6, max_retry_delay: 7000ms}
  - {name: "*", job_types: [{name: OCR}, {name: Echo}]}
`).Workers)
}

func TestDefaultJobType(t *testing.T) {
	assert.Equal(t, JobType{
		Name: "Ocr", MaxNumberOfJobs: 1, CPUThreshold: 80, ProgressRate: 10 * time.Second, Attempts: 3, MaxRetryDelay: time.Hour,
	}, DefaultJobType("Ocr"))
}

// jobTypes gives a file with the given elements from line 2 on.
func jobTypes(elements string) string {
	return "<Workers><Worker Name='A'><JobTypes>\n" + elements + "\n</JobTypes></Worker></Workers>"
}

var workersMistakes = []mistake{
	{jobTypes(`<JobType Name="a" MaxNumberOfJob="2"/>`), 2, "unknown attribute MaxNumberOfJob; the nearest known one is MaxNumberOfJobs"},
	{jobTypes("<JobType Name='z'/><JobType\r\n Name='a'\r\n Attempts='2'\r\n Attempt='2'\r\n/>"), 5, "unknown attribute Attempt;"},
	{jobTypes("<JobType Name='a'\n CpuThreshold='180'\n Attempts='2'/>"), 3, `CpuThreshold is "180": expected at most 100`},
	{jobTypes(`<JobType Name="a" Attempts="0"/>`), 2, "expected at least 1"},
	{jobTypes(`<JobType Name="a" Attempts=""/>`), 2, "Attempts: expected a whole number"},
	{jobTypes(`<JobType Name="a" Attempts="1" attempts="2"/>`), 2, "Attempts: written twice"},
	{jobTypes(`<JobType Name="a" UseCpuThreshold="Ture"/>`), 2, "expected true or false"},
	{jobTypes(`<JobType Name="a" AssumeHangAfter="-1"/>`), 2, "expected a number of seconds"},
	{jobTypes(`<JobType Name="a" RetryDelay="7200"/>`), 2, "longer than its maximum"},
	{jobTypes(`<JobType Attempts="1"/>`), 2, "the attribute Name is missing"},
	{jobTypes(`<JobType Name=" "/>`), 2, "the name is empty"},
	{jobTypes(`<JobType Name="*"/>`), 2, "listed by name"},
	{jobTypes("<JobType Name='a'/>\n<JobType Name='A '/>"), 3, `"A" is listed twice`},
	{jobTypes(`<JobTyp Name="a"/>`), 2, "unknown element <JobTyp>; expected <JobType>"},
	{jobTypes("<JobType Name='a'>\n<Attempts>2</Attempts></JobType>"), 3, "are attributes"},
	{jobTypes("<JobType Name='a'/>\n\n Attempts='2'/>"), 4, "outside any attribute"},
	{jobTypes("<JobType Name='B\xfcro'/>"), 2, "name its encoding in the first line"},
	{jobTypes("<JobType Name='a'>"), 3, "not valid XML"},
	{"<Workers>\n<Worker Name='a'/>\n<Worker Name='A'/></Workers>", 3, `"A" is listed twice`},
	{"<Workers><Worker Name='a'>\n<JobType Name='b'/></Worker></Workers>", 2, "expected <JobTypes>"},
	{"<Workers><Worker Name='a'><JobTypes/>\n<JobTypes/></Worker></Workers>", 2, "JobTypes: written twice"},
	{"<Workers Attempts='2'/>", 1, "<Workers> takes none"},
	{"<Workers/>\n<Workers/>", 2, "Workers: written twice"},
	{"<configuration/>", 1, "expected <Workers>"},
	{`<?xml version="1.0" encoding="klingon"?><Workers/>`, 1, "klingon"},
	{"<\x00W\x00", 1, "byte-order mark"},
	{"", 0, "no <Workers> element"},
}

func TestMistakesInWorkersNameTheirPlaceAndCause(t *testing.T) {
	checkMistakes(t, "Workers.xml", loadXML, workersMistakes)
}

func TestAMissingWorkersFileIsAnError(t *testing.T) {
	_, err := loadText(t, "workers_file: Gone.xml")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Regexp(t, "^workers_file: .*Gone.xml", err.Error())
}

func TestStarIsOnlyAFallback(t *testing.T) {
	listed, star := fullWorkers().Machines[0], fullWorkers().Machines[1]
	workers := &Workers{Machines: []Machine{star, listed}}
	for name, want := range map[string]Machine{"BÜRO  ": listed, "other": star} {
		machine, found := workers.For(name)
		assert.True(t, found)
		assert.Equal(t, want, machine)
	}
	for _, workers := range []*Workers{nil, {}, {Machines: []Machine{listed}}} {
		_, found := workers.For("other")
		assert.False(t, found)
	}
}

func TestTypeNames(t *testing.T) {
	assert.Equal(t, []string{"Ocr", "Echo"}, fullWorkers().TypeNames())
}

// Gateways and workers of different releases exchange this text.
const published = `{"machines":[{"name":"Büro","new_job_check_period_ns":2000000000,"job_types":[{"name":"Ocr",` +
	`"max_number_of_jobs":0,"cpu_threshold":70,"use_cpu_threshold":true,"progress_rate_ns":3000000000,"assume_hang_after_ns":0,` +
	`"attempts":4,"fleet_max_jobs":5,"retry_delay_ns":6000000000,"max_retry_delay_ns":7000000000}]}]}`

func TestPublishedForm(t *testing.T) {
	first := &Workers{Machines: fullWorkers().Machines[:1]}
	assert.JSONEq(t, published, string(first.Encode()))
	for text, want := range map[string]*Workers{
		string(fullWorkers().Encode()): fullWorkers(),
		string(new(Workers).Encode()):  {Machines: []Machine{}},
		strings.Replace(published, `"attempts"`, `"from_a_later_release":1,"attempts"`, 1): first,
	} {
		decoded, err := DecodeWorkers([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, decoded)
	}
	for _, text := range []string{"", "null", "{}", published[:50]} {
		_, err := DecodeWorkers([]byte(text))
		assert.ErrorContains(t, err, "published worker settings", text)
	}
}

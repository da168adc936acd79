package jobstable

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

const (
	guid    = "6F9619FF-8B86-D011-B42D-00C04FC964F1"
	xmlData = "<a b=\"c\">\r\n\r\n  one</a>"
)

var (
	header    = strings.Join(columnNames[:], ",") + "\r\n"
	rule      = strings.Repeat("-----,", 17) + "-----\r\n"
	berlin, _ = time.LoadLocation("Europe/Berlin")
	inBerlin  = Options{Zone: berlin}
)

// line gives a Completed row with some cells replaced.
func line(changes map[column]string) string {
	cells := [columnCount]string{
		guid, "Completed", "Worker1", "1", "100", "2024-03-05 10:00:00.123", "NULL", "2024-03-05 09:00:05.000",
		"2024-03-05 10:00:05.000", "NULL", "0", "NULL", "0", "NULL", "Müller", "in.tif", "NULL", "Ocr",
	}
	for c, text := range changes {
		cells[c] = text
	}
	return strings.Join(cells[:], ",") + "\r\n"
}

func with(c column, text string) string { return line(map[column]string{c: text}) }

func expected(metadata string) tasks.Job {
	ended := time.Date(2024, 3, 5, 9, 0, 5, 0, time.UTC)
	return tasks.Job{
		ID: strings.ToLower(guid), Type: new("Ocr"), UserToken: new("Müller"), Metadata: &metadata, Status: tasks.Completed,
		Percent: 100, Worker: new("Worker1"), Attempts: 1, AddedAt: time.Date(2024, 3, 5, 9, 0, 0, 123e6, time.UTC),
		UpdatedAt: ended, CompletedAt: ended,
	}
}

type result struct {
	jobs   []tasks.Job
	faults []string
	notes  string
	err    error
}

func read(text string, options Options) (r result) {
	reader := NewReader(strings.NewReader(text), options)
	for row, err := range reader.Rows() {
		if r.err = err; row.Fault != nil {
			r.faults = append(r.faults, fmt.Sprint(row.Line, ": ", row.Fault))
		} else if err == nil {
			r.jobs = append(r.jobs, row.Job.Job)
		}
	}
	r.notes = strings.Join(reader.Notes(), "\n")
	return r
}

func readWell(t *testing.T, text string, options Options) result {
	t.Helper()
	r := read(text, options)
	require.NoError(t, r.err)
	require.Empty(t, r.faults)
	for i := range r.jobs {
		r.jobs[i].AddedAt = r.jobs[i].AddedAt.Truncate(time.Millisecond)
	}
	return r
}

func TestEachToolsFileGivesTheSameJobs(t *testing.T) {
	t.Parallel()
	bare, doubled := with(cJobMetadata, xmlData), with(cJobMetadata, `"`+strings.ReplaceAll(xmlData, `"`, `""`)+`"`)
	bcp := strings.NewReplacer(",", "\t", "NULL", "").Replace(bare)
	padded := strings.NewReplacer("Completed,", "Completed   ,", ",1,", ",    1,", "Müller", "Müller  ", "NULL", "NULL ", "Ocr", "Ocr  ").Replace(bare)
	wizard := `"{` + guid + `}","Completed","Worker1","1","100","2024-03-05 10:00:00.123000000",,"2024-03-05 09:00:05",` +
		`"2024-03-05 10:00:05",,"0",,"False",,"Müller","` + xmlData + `",,"Ocr"` + "\r\n"
	moved := func(row string) string {
		cells := strings.Split(strings.TrimSuffix(row, "\r\n"), ",")
		cells[cGUID], cells[cJobType] = cells[cJobType], cells[cGUID]
		cells[cGUID+1], cells[cJobMetadata] = cells[cJobMetadata], cells[cGUID+1]
		return "7," + strings.Join(cells, ",") + "\r\n"
	}
	for name, text := range map[string]string{
		"SSMS without quotes":   bare + bare,
		"SSMS with quotes":      header + doubled + doubled,
		"SSMS as text":          header + rule + padded + padded + "\r\n(2 rows affected)\r\n\r\nCompletion time: 2027-01-31T08:00:00+01:00\r\n",
		"semicolons":            "sep=;\r\n" + strings.ReplaceAll(header+doubled+doubled, ",", ";"),
		"sqlcmd":                "Changed database context to 'Jobs'.\r\n" + header + rule + bare + bare + "\r\n(2 Zeilen betroffen)\r\n",
		"bcp":                   bcp + bcp,
		"the wizard":            header + wizard + wizard,
		"other columns":         moved(strings.ToUpper(header)) + moved(doubled) + moved(doubled),
		"numbers with a point":  strings.ReplaceAll(doubled+doubled, ",0,", ",0.0,"),
		"two files joined":      header + doubled + "\r\n" + header + doubled,
		"CR":                    strings.Join([]string{strings.TrimSpace(header), strings.TrimSpace(doubled), strings.TrimSpace(bare), ""}, "\r"),
		"CR without a header":   strings.Repeat(strings.TrimSuffix(doubled, "\n"), 2),
		"CR CR LF":              strings.TrimSpace(header) + "\r\r\n" + strings.Repeat(strings.TrimSpace(bare)+"\r\r\n", 2),
		"a blank after commas":  strings.ReplaceAll(header+doubled+doubled, ",", ", "),
		"blanks around bars":    strings.ReplaceAll(bare+bare, ",", " | "),
		"no end of a last line": strings.TrimSuffix(doubled+doubled, "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, []tasks.Job{expected(xmlData), expected(xmlData)}, readWell(t, text, inBerlin).jobs)
		})
	}
}

func TestExportCsvOfPowerShell(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "jobs.csv")
	command := exec.Command(testbed.Program(t, "pwsh"), "-NoProfile", "-File", "testdata/export-csv.ps1", file)
	command.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	saved, err := os.ReadFile(file)
	require.NoError(t, err)

	require.ErrorContains(t, read(string(saved), inBerlin).err, "--date-order")
	r := readWell(t, string(saved), Options{Zone: berlin, DateOrder: "mdy"})
	want := expected(xmlData)
	want.AddedAt, want.Error, want.AbortReason, want.Note = want.AddedAt.Truncate(time.Second), new(""), new(""), new("")
	assert.Equal(t, []tasks.Job{want}, r.jobs)
	assert.Contains(t, r.notes, "NULL and the empty text alike")

	ascii, err := os.ReadFile(file + ".ascii")
	require.NoError(t, err)
	assert.Contains(t, read(string(ascii), Options{Zone: berlin, DateOrder: "mdy"}).faults[0], `cUserToken is "M?ller": the file seems to be saved as ASCII`)
}

func TestNullIsToldFromText(t *testing.T) {
	t.Parallel()
	bcp := func(token string) string {
		return strings.Replace(strings.ReplaceAll(line(nil), "NULL", ""), "Müller", token, 1)
	}
	for text, want := range map[string]*string{
		with(cUserToken, "NULL"): nil, with(cUserToken, ""): new(""), with(cUserToken, `""`): new(""), with(cUserToken, "null"): new("null"),
		line(map[column]string{cUserToken: `"NULL"`, cJobType: `"Ocr"`}): new("NULL"),
		bcp(""): nil, bcp("\x00"): new(""), bcp("NULL"): new("NULL"), bcp(`""`): new(""), bcp(" a "): new(" a "),
	} {
		assert.Equal(t, want, readWell(t, text, inBerlin).jobs[0].UserToken, "%q", text)
	}
	assert.Contains(t, read(bcp(""), inBerlin).notes, "Empty user tokens are read as NULL")
}

func TestNullIsToldFromTextInARowOfTheViewThatHasEveryTime(t *testing.T) {
	t.Parallel()
	const at = "2024-03-05 10:00:01.000"
	job := readWell(t, line(map[column]string{
		cLastStartedTime: at, cFailedTime: at, cWorker: `"Worker1"`, cFailedMessage: `"NULL"`, cAbortReason: "",
		cUserToken: "", cJobMetadata: `""`, cWorkerMetadata: "", cJobType: `"Ocr"`,
	}), inBerlin).jobs[0]
	assert.Equal(t, []*string{new("NULL"), nil, nil, new("")}, []*string{job.Error, job.AbortReason, job.UserToken, job.Metadata})
}

func TestQuotesThatAreText(t *testing.T) {
	t.Parallel()
	message := func(text string, options Options) string { return *readWell(t, text, options).jobs[0].Error }
	assert.Equal(t, `"a.tif" is missing`, message(with(cFailedMessage, `"a.tif" is missing`), inBerlin))
	assert.Equal(t, `"a"`, message(line(map[column]string{cFailedMessage: `"a"`, cJobMetadata: xmlData}), inBerlin))
	assert.Contains(t, read(with(cFailedMessage, `"a"`), inBerlin).faults[0], "--quotes")
	assert.Equal(t, `"a"`, message(with(cFailedMessage, `"a"`), Options{Zone: berlin, Quotes: QuotesNone}))
	assert.Equal(t, `a`, message(with(cFailedMessage, `"a"`), Options{Zone: berlin, Quotes: QuotesDoubled}))
}

func TestARowInQuotesIsOnlyText(t *testing.T) {
	t.Parallel()
	r := readWell(t, with(cJobMetadata, "\"\r\n"+line(nil)+`"`), inBerlin)
	assert.Equal(t, []tasks.Job{expected("\r\n" + line(nil))}, r.jobs)
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	t.Parallel()
	for row, cause := range map[string]string{
		with(cGUID, "17"):                             `cGuid is "17": expected a GUID`,
		with(cStatus, "Done"):                         `cStatus is "Done"`,
		with(cAttempts, "many"):                       `cAttempts is "many"`,
		with(cMustAbort, "2"):                         `cMustAbort is "2"`,
		with(cAddedTime, "45356.41"):                  "expected a time",
		with(cAddedTime, "13/02/24 10:00"):            "four digits",
		with(cAddedTime, "2024-03-31 02:30:00"):       "skipped this time",
		with(cStatus, " Completed"):                   "more blanks follow",
		with(cJobMetadata, "a,b"):                     "19 fields for 18 columns",
		with(cJobMetadata, "<a>1,2,3\r\n</a>"):        "20 fields for 18 columns",
		with(cJobMetadata, `"never closed`+"\r\nx,y"): "never closed",
		with(cJobMetadata, strings.Repeat("é", 4000)): "Invoke-Sqlcmd cuts",
		line(nil) + "stray\r\n":                       "a line that is no row follows",
		guid + ",New\r\n":                             "only 2 of 18",
	} {
		r := read(header+line(nil)+row+line(nil), inBerlin)
		require.NoError(t, r.err, cause)
		assert.Len(t, r.jobs, 2, cause)
		require.Len(t, r.faults, 1, cause)
		assert.Regexp(t, "^3: ", r.faults[0])
		assert.Contains(t, r.faults[0], cause)
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	for text, cause := range map[string]string{
		"":                                      "neither a header",
		strings.ReplaceAll(line(nil), ",", " "): "neither a header",
		strings.Replace(header, "cWorker,", "", 1):   "lacks cWorker;",
		"cStatus," + header:                          "cStatus twice",
		"c\x00G\x00u\x00i\x00d\x00":                  "utf-16le",
		header + line(nil) + "(2 rows affected)\r\n": "saved with 2 rows, and 1 were found",
	} {
		assert.ErrorContains(t, read(text, inBerlin).err, cause)
	}
}

func TestATextAtAToolsLimitIsWholeIfTheFileHasALongerOne(t *testing.T) {
	t.Parallel()
	cut := with(cJobMetadata, strings.Repeat("x", 256))
	assert.Contains(t, read(header+rule+cut, inBerlin).faults[0], "sqlcmd cuts")
	quoted := with(cJobMetadata, `",`+strings.Repeat("x", 255)+`"`)
	for _, text := range []string{cut, header + cut, header + quoted, header + with(cFailedMessage, strings.Repeat("x", 256))} {
		assert.Contains(t, strings.Join(read(text, inBerlin).faults, ""), "sqlcmd cuts")
	}
	readWell(t, quoted, inBerlin)
	readWell(t, header+rule+cut, Options{Zone: berlin, Uncut: true})
	readWell(t, header+rule+with(cJobMetadata, strings.Repeat("x", 257))+cut, inBerlin)
}

func TestATextKeepsItsOwnBlanksAfterThoseOfTheDelimiter(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []tasks.Job{expected("  x ")}, readWell(t, strings.ReplaceAll(with(cJobMetadata, "  x "), ",", ", "), inBerlin).jobs)
}

func TestLettersThatBecameQuestionMarksAreNoticed(t *testing.T) {
	t.Parallel()
	ascii := func(metadata string) string {
		return line(map[column]string{cUserToken: "ann", cJobMetadata: metadata})
	}
	for _, damaged := range []string{"M?ller", `<?xml version="1.0"?><a>S:\?bersicht.tif</a>`, "Caf?.tif", "Gr??e", "????"} {
		assert.Contains(t, strings.Join(read(ascii(damaged), inBerlin).faults, ""), "-Encoding UTF8", damaged)
		readWell(t, ascii(damaged), Options{Zone: berlin, KnownEncoding: true})
		readWell(t, line(nil)+ascii(damaged), inBerlin)
	}
	for _, whole := range []string{"Why? Why??", `<?xml version='1.0' ?><?pi?>`, "http://a/b.svc?wsdl", "get?id=1", `\\?\C:\a.tif`} {
		readWell(t, ascii(whole), inBerlin)
	}
}

func TestRowsAreTheSameWhereverTheBufferEnds(t *testing.T) {
	t.Parallel()
	for _, metadata := range []string{xmlData, `"` + strings.ReplaceAll(xmlData, `"`, `""`) + `"`} {
		row := with(cJobMetadata, metadata)
		for shift := range len(row) + 2 {
			first := with(cJobMetadata, strings.Repeat("x", firstRead-len(line(nil))-shift))
			r := readWell(t, first+row+row, inBerlin)
			require.Equal(t, []tasks.Job{expected(xmlData), expected(xmlData)}, r.jobs[1:], shift)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(header + rule + with(cJobMetadata, xmlData) + with(cFailedMessage, `"a,""b"`) + "(2 rows affected)")
	f.Fuzz(func(t *testing.T, text string) {
		r := read(text, inBerlin)
		assert.LessOrEqual(t, len(r.jobs)+len(r.faults), strings.Count(text, "\n")+strings.Count(text, "\r")+1)
	})
}

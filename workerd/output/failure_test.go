package output_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/output"
)

// explain also checks what holds for every message.
func explain(t *testing.T, stdout, stderr string) string {
	t.Helper()
	var logs [2]output.Log
	for i, printed := range []string{stdout, stderr} {
		for read := range slices.Chunk([]byte(printed), 4093) {
			logs[i].Add(read)
		}
	}
	message, _ := output.Explain(&logs[0], &logs[1])
	assert.LessOrEqual(t, len(message), 4000)
	assert.NoError(t, xml.Unmarshal([]byte("<a><![CDATA["+message+"]]></a>"), new(string)))
	return message
}

func lines(count int, format string) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format+"\n", i)
	}
	return all.String()
}

var longLog = lines(5000, "INFO read page %d with 0 errors")

// failing runs a command that must fail, in a folder with a source file if there is one.
func failing(t *testing.T, name, source string, commands ...[]string) (stdout, stderr string) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600))
	var out, errs bytes.Buffer
	for i, words := range commands {
		out.Reset()
		errs.Reset()
		command := exec.Command(testbed.Program(t, words[0]), words[1:]...)
		command.Dir, command.Stdout, command.Stderr = dir, &out, &errs
		require.Equal(t, i == len(commands)-1, command.Run() != nil, "%s%s", &out, &errs)
	}
	return out.String(), errs.String()
}

func TestMessageStartsWithTheCauseThatARealProgramPrinted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these are Debian's programs")
	}
	for name, c := range map[string]struct {
		file, source string
		commands     [][]string
		starts, has  string
	}{
		"Mono": {"a.cs", `class A { static void Main() { F(60); } static void F(int n) { if (n > 0) F(n - 1); throw new System.IO.IOException("no toner"); } }`,
			[][]string{{"mcs", "a.cs"}, {"mono", "a.exe"}}, `^System.IO.IOException: no toner\n`, "at A.F"},
		"Java": {"A.java", `class A { public static void main(String[] a) { try { f(200); } catch (Exception e) { throw new RuntimeException("no scan", e); } }
			static void f(int n) throws Exception { if (n > 0) f(n - 1); throw new java.io.IOException("no toner"); } }`,
			[][]string{{"java", "-XX:TieredStopAtLevel=1", "A.java"}}, `^Exception in thread "main" java.lang.RuntimeException: no scan\n`, "Caused by: java.io.IOException: no toner"},
		"Python": {"a.py", "class Jam(Exception): pass\ntry: {}['a']\nexcept KeyError: raise Jam('no toner')",
			[][]string{{"python3", "a.py"}}, `^Jam: no toner\n`, `a.py", line 3`},
		"Node": {"a.js", `require("fs").readFileSync("toner")`, [][]string{{"node", "a.js"}}, `^Error: ENOENT.*toner`, "a.js:1"},
		"Go": {"a.go", "package main\nfunc f(n int) { if n > 0 { f(n - 1) }; panic(\"no toner\") }\nfunc main() { f(90) }",
			[][]string{{"go", "run", "a.go"}}, `^panic: no toner\n`, "a.go:2"},
		"ffmpeg without its input": {"a", "", [][]string{{"ffmpeg", "-i", "toner.avi", "b.mp4"}}, `^.*No such file or directory\n`, "toner.avi"},
		"ffmpeg with a bad size": {"a", "", [][]string{{"ffmpeg", "-f", "lavfi", "-i", "testsrc=d=1:s=33x33", "-pix_fmt", "yuv420p", "b.mp4"}},
			`^.*Error .*encoder`, "width not divisible by 2"},
		"ImageMagick": {"a.png", "text", [][]string{{"convert", "-monitor", "a.png", "b.jpg"}}, `^.*improper image header`, "a.png"},
		"ocrmypdf":    {"a.pdf", "text", [][]string{{"ocrmypdf", "-v1", "a.pdf", "b.pdf"}}, `^.*UnsupportedImageFormatError`, "cannot identify image file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stdout, stderr := failing(t, c.file, c.source, c.commands...)
			for where, message := range map[string]string{
				"as printed":    explain(t, stdout, stderr),
				"in a long log": explain(t, longLog, longLog+stderr+longLog),
			} {
				t.Log(message)
				assert.Regexp(t, c.starts, message, where)
				assert.Contains(t, message, c.has, where)
			}
		})
	}
}

func TestCauseStartsTheMessageWhereverItWasPrinted(t *testing.T) {
	frames := lines(30, `   at Ocr.Engine.Step%d(String path, Int32 page, CancellationToken token) in C:\src\Ocr\Engine\Recognition\Steps.cs:line 100`)
	for name, c := range map[string]struct{ stdout, stderr, cause string }{
		".NET": {"", "Unhandled exception. System.IO.FileNotFoundException: No scan.\r\nFile name: 'a.tif'\r\n" + frames,
			"Unhandled exception. System.IO.FileNotFoundException: No scan."},
		".NET Framework":            {"", "\r\nUnhandled Exception: System.Exception: Kein Toner\r\n" + frames, "Unhandled Exception: System.Exception: Kein Toner"},
		"any words above frames":    {"", longLog + "Kein Toner\n" + frames + longLog, "Kein Toner"},
		"on stdout":                 {longLog + "ERROR no toner\n" + longLog, "DeprecationWarning: unknown option\n", "ERROR no toner"},
		"in colour":                 {"", longLog + "\x1b[1;31merror\x1b[0m: no\x00 toner\a\r\n" + longLog, "error: no toner"},
		"in a JSON log":             {longLog + `{"level":"error","msg":"no toner"}` + "\n" + longLog, "", `{"level":"error","msg":"no toner"}`},
		"in plain words":            {"", longLog + "cp: cannot stat 'a'\n" + longLog, "cp: cannot stat 'a'"},
		"among progress bars":       {"", strings.Repeat("\r50%", 20_000) + "\rfatal: no toner\r" + strings.Repeat("\r60%", 20_000), "fatal: no toner"},
		"after an earlier error":    {"", "ERROR busy, trying again\n" + longLog + "ERROR no toner\n", "ERROR no toner"},
		"beside a user's own words": {"Dear Sir, your cheque is missing\n", "no toner\n", "no toner"},
	} {
		first, _, _ := strings.Cut(explain(t, c.stdout, c.stderr), "\n")
		assert.Equal(t, c.cause, first, name)
	}
}

func TestMessageHoldsACauseThatItDoesNotStartWith(t *testing.T) {
	for name, c := range map[string]struct{ stdout, stderr string }{
		"before a repeated complaint": {"", longLog + "ERROR no toner\n" + lines(5000, "ERROR page %d was skipped")},
		"before a summary":            {"", longLog + "no toner\nERROR giving up\n" + longLog},
		"last, after an exception":    {"", "TimeoutException: trying again\n" + longLog + "no toner\n"},
		"first, before the usage":     {"", "no toner\n" + longLog},
		"last on stdout":              {longLog + "no toner", "ERROR giving up\n"},
		"at the start of a long line": {"", "no toner" + strings.Repeat("😀", 100_000)},
		"at the end of a long line":   {strings.Repeat("\xff", 100_000), strings.Repeat("é", 100_000) + "no toner"},
	} {
		assert.Contains(t, explain(t, c.stdout, c.stderr), "no toner", name)
	}
}

func TestShortOutputIsTheMessageAsItStands(t *testing.T) {
	assert.Equal(t, "tray 2\nno toner", explain(t, "", "tray 2\r\nno toner\r\n"))
	assert.Equal(t, "Error: no toner\ntray 2", explain(t, "", "Error: no toner\ntray 2\n"))
	assert.Equal(t, "30%\nno toner", explain(t, "", "10%\r20%\r30%\rno toner\n"))
	assert.Empty(t, explain(t, "\n", "\x1b[0m"))
}

func BenchmarkLog(b *testing.B) {
	var log output.Log
	read := []byte(lines(1000, "2027-01-04 12:00:00 INFO read page %d of the scan in 12 ms"))
	b.SetBytes(int64(len(read)))
	for b.Loop() {
		log.Add(read)
	}
}

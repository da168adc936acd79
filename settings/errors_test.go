package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type mistake struct {
	text string
	line int
	want string
}

func (m mistake) check(t *testing.T, file string, err error) {
	t.Helper()
	var located *Error
	require.ErrorAs(t, err, &located)
	assert.Equal(t, file, filepath.Base(located.Source))
	assert.Equal(t, m.line, located.Line, err)
	assert.ErrorContains(t, err, m.want)
}

var configMistakes = []mistake{
	{"gateway:\n  lisen: :80", 2, "config.yaml, line 2: unknown key gateway.lisen; the nearest known one is gateway.listen"},
	{"gateway:\nlisten: :80", 2, "nearest known one is gateway.listen"},
	{"log: {}\ngatway:\n  listen: :80", 2, "unknown key gatway; the nearest known one is gateway"},
	{"gateway: {allow: [10.0.0.1]}", 1, "nearest known one is gateway.job_service.allow"},
	{handlerWith("comand: [a]"), 4, "unknown key workerd.handlers[0].comand; the nearest known one is command"},
	{"workers:\n- name: a\n  job_types:\n  - {name: b, MaxNumberOfJobs: 1}", 4, "nearest known one is max_number_of_jobs"},
	{"printers: []", 1, "unknown key printers"},
	{"file: other.yaml", 1, "unknown key file"},
	{"workerd: {gateway_url: x}", 1, "workerd.gateway_url: expected a URL"},
	{handlerWith("command: a", "cores: 0"), 3, "expected a whole number from 1, all or fleet"},

	{"data_dir: a\nData_Dir: b", 2, "data_dir: written twice"},
	{"log: {level: info}\nlog: {format: json}", 2, "log: written twice"},
	{"log: {}\n---\ndata_dir: a", 3, "second document"},
	{"- a", 1, `expected keys with values, such as "data_dir: …"`},
	{"log: debug", 1, `log: expected keys with values, such as "level: …"`},
	{"data_dir: [a]", 1, "data_dir: expected one value"},
	{"workerd:\n  handlers:\n    type: a", 3, "workerd.handlers: expected a list"},
	{"workers_file: W.xml\nworkers: []", 2, "workers_file is set too"},

	{"workerd:\n  lease: 500ms", 2, `workerd.lease is "500ms": expected at least 1s`},
	{"workerd: {drain: -5s}", 1, "expected a number of seconds"},
	{"workerd: {drain: 00:05:00}", 1, "expected a number of seconds"},
	{"workerd: {drain: 99999999999999}", 1, "expected a number of seconds"},
	{"workerd: {max_jobs: -1}", 1, "expected a whole number"},
	{"limits: {batch: 10.000}", 1, "expected a whole number"},
	{"limits: {batch: 4MiB}", 1, "expected a whole number"},
	{"limits: {batch: 0}", 1, "expected at least 1"},
	{"limits:\n  request: 1,5 MB", 2, `limits.request is "1,5 MB": expected a number of bytes`},
	{"limits: {request: 4.096}", 1, "expected a number of bytes"},
	{"limits: {request: 4 bananas}", 1, "expected a number of bytes"},
	{"limits: {request: 99999999999TiB}", 1, "expected a number of bytes"},
	{"log: {level: loud}", 1, "expected debug, info, warn or error"},
	{"log: {format: xml}", 1, "expected text or json"},
	{"data_dir: ~/jobs", 1, "not expanded"},
	{"gateway: {listen: 8181}", 1, "such as 127.0.0.1:8181"},
	{"gateway: {listen: 'localhost:99999'}", 1, "expected an address and a port"},
	{"gateway: {public_url: jobs.example.com}", 1, "expected a URL"},
	{"gateway: {hosts: ['jobs:8181']}", 1, "with no scheme, port"},
	{"gateway:\n  job_service:\n    allow:\n    - 10.0.0.1\n    - 10.0.0.*", 5, `allow is "10.0.0.*": expected one address or network`},
	{"redis: {url: 'localhost:6379'}", 1, "starts with redis://"},

	{handlerWith("dir: ."), 3, "workerd.handlers[0]: the key command is missing"},
	{"workerd:\n  handlers:\n  - command: a", 3, "the key type is missing"},
	{handlerWith("command: a") + "    - {type: 'OCR ', command: b}", 5, `"OCR" is listed twice`},
	{handlerWith("command: []"), 4, "the program is missing"},
	{handlerWith("command: tesseract - out -l eng"), 4, "[tesseract, '-', out, -l, eng]"},
	{handlerWith("command: ./ocr --fast"), 4, "[./ocr, --fast]"},
	{handlerWith("command: [ocr --lang, eng]"), 4, "[ocr, --lang, eng]"},
	{handlerWith("command: a", "on_terminated: clean up"), 5, "[clean, up]"},
	{handlerWith("command:", "- echo", "- a: b"), 6, "in quotes"},
	{handlerWith("command:", "- convert", "- #fff"), 6, "an item is empty"},
	{handlerWith("command: [test, !x ]"), 4, "starts with ! in quotes"},
	{handlerWith("command:", "- test", "- !", "- -f"), 6, "in quotes"},
	{handlerWith(`command: [run, "C:\temp"]`), 4, "single quotes"},
	{handlerWith(`command: ["bin\tool.exe"]`), 4, "single quotes"},
	{handlerWith("command: [run,\u00a0--fast]"), 4, "no-break space"},
	{handlerWith("command: a", "env: {A: 1}"), 5, "such as [NAME=value]"},
	{handlerWith("command: a", "env: [A]"), 5, "expected NAME=value"},
	{handlerWith("command: a", "prestart: maybe"), 5, "expected true or false"},
	{handlerWith("command: a", "memory_limit: 512"), 5, "write the unit"},
	{handlerWith("command: a", "progress: {pattern: done}"), 5, "expected one group"},
	{handlerWith("command: a", "progress: {pattern: '(a'}"), 5, "missing closing )"},
	{handlerWith("command: a", "progress: {pattern: '(a)', total: '(a)(b)'}"), 5, "expected one group, not 2"},
	{handlerWith("command: a", "progress: {pattern: '(a)(b)', total: '(a)'}"), 3, "needs a progress.pattern with one group"},
	{handlerWith("command: a", "progress: {tool: magick}"), 3, "expected one of ffmpeg, imagemagick, ocrmypdf, tesseract"},
	{handlerWith("command: a", "progress: {tool: FFmpeg, note: a}"), 3, "brings its own patterns"},
	{handlerWith("command: a", "progress: {stream: both}"), 3, "expected stdout or stderr"},
	{handlerWith("command: a", "progress: {note_text: a}"), 3, "needs progress.note"},

	{"workers:\n- name: *\n", 2, `write a * in quotes`},
	{"log: {}\ndata_dir: \"C:\\jobs\"", 2, "single quotes"},
	{"log:\n\tlevel: info", 2, "not tabs"},
	{"```yaml\nlog: {}\n```", 1, "fence"},
	{"log:\n  level:\u00a0info", 2, "no-break space"},
	{"log:\n  level: info\n format: json", 3, "check the indentation"},
	{"log: {}\ndata_dir: B\xfcro", 2, "save it as UTF-8"},
	{"log: {}\n# B\xfcro", 2, "save it as UTF-8"},
	{"l\x00o\x00g\x00", 1, "save it as UTF-8"},
	{"log: &a {<<: *a}", 1, "refers to itself"},
	{"log: {<<: text}", 1, "can only merge keys"},
}

func checkMistakes(t *testing.T, file string, load func(*testing.T, string) (*Config, error), mistakes []mistake) {
	for _, m := range mistakes {
		t.Run(m.want, func(t *testing.T) {
			_, err := load(t, m.text)
			m.check(t, file, err)
		})
	}
}

func TestMistakesInConfigNameTheirPlaceAndCause(t *testing.T) {
	checkMistakes(t, "config.yaml", loadText, configMistakes)
}

func TestErrorsNeverShowAPassword(t *testing.T) {
	for _, text := range []string{
		"redis: {url: 'http://:hunter2@host'}",
		"redis: {url: ':hunter2@host'}",
		"redis: {url: 'redis://:hunter2%@host'}",
		"redis: {url: 'redis://:12/hunter2@host'}",
		"redis: {url: 'redis://:12?hunter2@host'}",
		"redis: {url: 'redis://:12#hunter2@host'}",
		"redis: {url: ['redis://:hunter2@host']}",
		"redis: {url: 'redis://:hunter2@host}",
		"redis: {url:redis://:hunter2@host}",
		"redis: {password: hunter2}",
		"redis: redis://:hunter2@host",
		"redis:\n  url:redis://:hunter2@host",
		"gateway: {listen: 'redis://:hunter2@host:6379/0'}",
		"gateway: {public_url: 'redis://host?master_name=m&password=hunter2'}",
		handlerWith("command: job --store redis://:hunter2@host"),
		handlerWith("command: job", "env: [hunter2]"),
	} {
		_, err := loadText(t, text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRedisURLsThatAreValidPass(t *testing.T) {
	for _, url := range []string{
		"redis://host", "redis://user:p@ss@host:6379/1", "unix://:pass@/run/redis@main.sock?db=1",
		"redis://sentinel:26379?master_name=main&addr=other:26379&password=p@ss",
	} {
		assert.Equal(t, url, mustLoad(t, "redis:\n  url: "+url).Redis.URL)
	}
}

// FuzzFiles holds that any file gives either settings or an error that says where.
func FuzzFiles(f *testing.F) {
	for _, m := range append(configMistakes, workersMistakes...) {
		f.Add(m.text)
	}
	example, err := os.ReadFile("../examples/Workers.xml")
	require.NoError(f, err)
	f.Add(string(example))
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, text string) {
		var located *Error
		if _, err := loadWorkersFile(write(t, path, text)); err != nil {
			require.ErrorAs(t, err, &located)
		}
		if _, err := Load(path); err != nil && !strings.HasPrefix(err.Error(), "workers_file: ") {
			require.ErrorAs(t, err, &located)
		}
	})
}

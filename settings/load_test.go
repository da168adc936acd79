package settings

import (
	"io/fs"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/tasks"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func loadText(t *testing.T, text string) (*Config, error) {
	t.Helper()
	return Load(write(t, filepath.Join(t.TempDir(), "config.yaml"), text))
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	config, err := loadText(t, text)
	require.NoError(t, err)
	return config
}

// handlerWith gives a config whose handler has the given keys, from line 4 on.
func handlerWith(keys ...string) string {
	return "workerd:\n  handlers:\n    - type: Ocr\n      " + strings.Join(keys, "\n      ") + "\n"
}

func networks(prefixes ...string) []netip.Prefix {
	parsed := []netip.Prefix{}
	for _, prefix := range prefixes {
		parsed = append(parsed, netip.MustParsePrefix(prefix))
	}
	return parsed
}

func TestDefaultIgnoresVariables(t *testing.T) {
	t.Setenv("JOBGATE_GATEWAY_LISTEN", "127.0.0.1:1")
	host, err := os.Hostname()
	require.NoError(t, err)
	assert.Equal(t, &Config{
		DataDir: "data",
		Log:     Log{Level: slog.LevelInfo, Format: "text"},
		Gateway: Gateway{Listen: "127.0.0.1:8181"},
		Limits:  Limits{Limits: tasks.DefaultLimits, Request: 32 << 20, XMLDepth: 64, Connections: 4096},
		Legacy:  Legacy{Timeout: 30 * time.Second},
		Workerd: Workerd{Name: host, CancelGrace: 30 * time.Second, Lease: 15 * time.Second},
	}, Default())
}

func TestEveryKeyIsRead(t *testing.T) {
	config := mustLoad(t, `
data_dir: ../jobs
redis: {url: "rediss://:p%40ss@redis:6380/2"}
log: {level: WARN, format: JSON}
gateway:
  listen: "[::1]:80"
  public_url: https://jobs.example.com/base/
  hosts: [Jobs.Example.com.]
  job_service:
    allow: [10.1.2.3/16, 192.168.0.7, ::1, "::ffff:10.0.0.1"]
limits: {request: 4 MB, xml_depth: 20, metadata: 1.5MiB, batch: 010, type_length: 5, types: 6, user_token: 700, messages: 8kb}
workers: []
workerd:
  name: Worker1
  cancel_grace: 2.5
  lease: 1m30s
  drain: 5 m
  max_jobs: 9
  handlers:
    - type: "*"
      command: [bin/ocr job, --in, ./scans]
      dir: work
      env: [A=1, "B=x=y, z", C=]
      prestart: True
      on_terminated: ./clean-up
      progress: {output: yes, pattern: '(\d+)%'}
      timeout: 2h
      memory_limit: 512Mi
`)
	folder := filepath.Dir(config.File)
	assert.Equal(t, &Config{
		Legacy:  Legacy{Timeout: 30 * time.Second},
		File:    filepath.Join(folder, "config.yaml"),
		DataDir: filepath.Join(filepath.Dir(folder), "jobs"),
		Redis:   Redis{URL: "rediss://:p%40ss@redis:6380/2"},
		Log:     Log{Level: slog.LevelWarn, Format: "json"},
		Gateway: Gateway{
			Listen: "[::1]:80", PublicURL: "https://jobs.example.com/base", Hosts: []string{"jobs.example.com"},
			JobService: Service{Allow: networks("10.1.0.0/16", "192.168.0.7/32", "::1/128", "10.0.0.1/32")},
		},
		Limits: Limits{
			Request: 4_000_000, XMLDepth: 20, Connections: 4096,
			Limits: tasks.Limits{Metadata: 3 << 19, Batch: 10, TypeLength: 5, Types: 6, UserToken: 700, Messages: 8000},
		},
		Workers: &Workers{Machines: []Machine{}},
		Workerd: Workerd{
			Name: "Worker1", CancelGrace: 2500 * time.Millisecond, Lease: 90 * time.Second, Drain: 5 * time.Minute, MaxJobs: 9,
			Handlers: []Handler{{
				Type: "*", Command: []string{filepath.Join(folder, "bin", "ocr job"), "--in", "./scans"},
				Dir: filepath.Join(folder, "work"), Env: []string{"A=1", "B=x=y, z", "C="}, Prestart: true,
				OnTerminated: []string{filepath.Join(folder, "clean-up")},
				Progress:     Progress{Output: true, Pattern: regexp.MustCompile(`(\d+)%`)},
				Timeout:      2 * time.Hour, MemoryLimit: 512 << 20,
			}},
		},
	}, config)
}

func TestWhichFileIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	folder, err := os.Getwd()
	require.NoError(t, err)
	dataDir := func(path string) string {
		config, err := Load(path)
		require.NoError(t, err)
		return config.DataDir
	}
	assert.Equal(t, filepath.Join(folder, "data"), dataDir(""))

	write(t, "config.yaml", "data_dir: here")
	assert.Equal(t, filepath.Join(folder, "here"), dataDir(""))

	require.NoError(t, os.Mkdir("etc", 0o700))
	t.Setenv("JOBGATE_CONFIG", write(t, "etc/other.yml", "data_dir: there"))
	assert.Equal(t, filepath.Join(folder, "etc", "there"), dataDir(""))
	assert.Equal(t, filepath.Join(folder, "here"), dataDir("config.yaml"))

	_, err = Load("missing.yaml")
	require.ErrorIs(t, err, fs.ErrNotExist)
	t.Setenv("JOBGATE_CONFIG", "missing.yaml")
	_, err = Load("")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "missing.yaml")
}

func TestEmptyValuesHaveTheirDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "gateway:\nworkers:\n", "data_dir: ''\nredis: {url: ''}\ngateway: {listen: ~, job_service: {allow: }}"} {
		config, want := mustLoad(t, text), Default()
		want.File, want.DataDir = config.File, filepath.Join(filepath.Dir(config.File), "data")
		assert.Equal(t, want, config, text)
	}
}

func TestAnEmptyAllowListIsNotAnUnwrittenOne(t *testing.T) {
	assert.Equal(t, networks(), mustLoad(t, "gateway: {job_service: {allow: []}}").Gateway.JobService.Allow)
}

func TestCommandWordsStayAsTyped(t *testing.T) {
	words := []string{"tool", "1.10", "007", "true", "no", "null", "~", "1e3", "0x1F", "1_000", "2024-01-02", "12:30", "MiXed", `C:\temp`, "${HOME}x"}
	config := mustLoad(t, handlerWith("command:", "- "+strings.Join(words, "\n      - "), `- ""`, `- " a\tb "`))
	handler := config.Workerd.Handlers[0]
	assert.Equal(t, append(words, "", " a\tb "), handler.Command)
	assert.Equal(t, filepath.Dir(config.File), handler.Dir)
}

func TestTheListThatAnErrorShowsWorks(t *testing.T) {
	_, err := loadText(t, handlerWith(`command: sh -c "echo it's, ok" 'a b' --x=1 - *.tif`))
	require.Error(t, err)
	_, suggested, _ := strings.Cut(err.Error(), "in each item: ")
	assert.Equal(t, []string{"sh", "-c", "echo it's, ok", "a b", "--x=1", "-", "*.tif"},
		mustLoad(t, handlerWith("command: "+suggested)).Workerd.Handlers[0].Command)
}

func TestAnchorsAndMerges(t *testing.T) {
	handlers := mustLoad(t, `
workerd:
  handlers:
    - &base {type: A, command: &run [run, fast], timeout: 1m}
    - {type: B, <<: *base, timeout: 2m}
    - {type: C, command: *run}
`).Workerd.Handlers
	require.Len(t, handlers, 3)
	for i, timeout := range []time.Duration{time.Minute, 2 * time.Minute, 0} {
		assert.Equal(t, []string{"run", "fast"}, handlers[i].Command)
		assert.Equal(t, timeout, handlers[i].Timeout)
	}
}

func TestConfigLoadsAsPeopleSaveIt(t *testing.T) {
	const text = "# Büro\nworkerd:\n  name: Büro\n  lease: 20\n"
	forms := savedForms(t, text)
	forms["other letter case"] = strings.NewReplacer("workerd", "WorkerD", "lease", "LEASE").Replace(text)
	forms["dotted keys"] = "workerd.name: Büro\nworkerd.lease: 20"
	forms["document marks"] = "---\n" + text + "---\n"
	forms["JSON"] = `{"workerd": {"name": "Büro", "lease": "20"}}`
	forms["no-break space in a comment"] = "# note:\u00a0this\n" + text
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			workerd := mustLoad(t, form).Workerd
			assert.Equal(t, "Büro", workerd.Name)
			assert.Equal(t, 20*time.Second, workerd.Lease)
		})
	}
}

func TestAWrittenZeroIsNotTakenForTheDefault(t *testing.T) {
	config := mustLoad(t, `
workerd: {cancel_grace: 0}
folders: [{path: in, type: Ocr, input_delay: 0}]
workers: [{name: '*', job_types: [{name: Ocr, max_number_of_jobs: 0, cpu_threshold: 0, max_retry_delay: 0}]}]`)
	jobType := config.Workers.Machines[0].JobTypes[0]
	assert.Zero(t, config.Workerd.CancelGrace)
	assert.Zero(t, config.Folders[0].InputDelay)
	assert.Zero(t, jobType.MaxNumberOfJobs)
	assert.Zero(t, jobType.CPUThreshold)
	assert.Zero(t, jobType.MaxRetryDelay)
}

package job_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
)

func doing(work func(ctx context.Context, j *job.Job)) func() {
	return func() {
		job.Run(func(ctx context.Context, j *job.Job) error {
			work(ctx, j)
			return nil
		})
	}
}

// programs are the job programs that the test binary can be.
var programs = map[string]func(){
	"upper": Example, "pages": ExampleRun, "checkpoint": ExampleStop, "chain": ExampleJob_PassOn, "send": ExampleSend,

	"facts":  doing(func(_ context.Context, j *job.Job) { _ = json.NewEncoder(os.Stdout).Encode(j.Facts) }),
	"fail":   doing(func(_ context.Context, j *job.Job) { j.Fail(7, "no paper") }),
	"abort":  doing(func(_ context.Context, j *job.Job) { j.Abort() }),
	"error":  func() { job.Run(func(context.Context, *job.Job) error { return errors.New("no ink") }) },
	"split":  doing(func(_ context.Context, j *job.Job) { j.AddPart("a.tif"); j.SetReport("<One/>") }),
	"binary": doing(func(_ context.Context, j *job.Job) { j.SetMetadata("\xff") }),
	"impatient": func() {
		job.SetFactsWait(time.Millisecond)
		Example()
	},
	"extremes": doing(func(_ context.Context, j *job.Job) {
		for _, percent := range []float64{math.NaN(), -1, math.Inf(1)} {
			j.Progress(percent)
		}
	}),
	"wait": doing(func(ctx context.Context, j *job.Job) {
		j.Note("waiting")
		<-ctx.Done()
	}),
	"finish anyway": doing(func(ctx context.Context, j *job.Job) {
		<-ctx.Done()
		j.Complete()
	}),
	"crowd": doing(func(_ context.Context, j *job.Job) {
		var crowd sync.WaitGroup
		for _, letter := range strings.Split("abcdefgh", "") {
			crowd.Go(func() { j.Note(strings.Repeat(letter, 500_000)) })
		}
		crowd.Wait()
	}),
	"channel": doing(func(ctx context.Context, j *job.Job) {
		j.Note(os.Getenv(job.EnvChannel))
		<-ctx.Done()
	}),
	"intruder": doing(func(_ context.Context, j *job.Job) {
		_ = errors.Join(os.Setenv(job.EnvChannel, j.Metadata), os.Unsetenv("JOB_SOCKET"))
		j.Logf("%v", job.Send(job.Report{Outcome: job.Failed}))
	}),
	"parent": doing(func(_ context.Context, j *job.Job) {
		output, _ := exec.Command(os.Args[0], "be", "send").CombinedOutput()
		j.Logf("%s", output)
	}),
}

func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) == 3 && os.Args[1] == "be" {
		programs[os.Args[2]]()
		return
	}
	m.Run()
}

// environment keeps programs from lingering at their exit under the race detector.
var environment = append(os.Environ(), "GORACE=atexit_sleep_ms=0")

const facts = `{"id":"j1","type":"Ocr","user_token":"ü","attempt":2,"progress_rate":5}`

// run is the worker's side of a job program.
type run struct {
	*process.Process
	t       *testing.T
	reports *bufio.Reader
}

func be(t *testing.T, program string) []string {
	self, err := os.Executable()
	require.NoError(t, err)
	return []string{self, "be", program}
}

// prestart starts a program that has no job yet.
func prestart(t *testing.T, command []string, variables ...string) run {
	t.Helper()
	supervisor, err := process.NewSupervisor(slog.New(slog.NewTextHandler(t.Output(), nil)), "")
	require.NoError(t, err)
	t.Cleanup(func() { supervisor.Close() })
	p, err := supervisor.Start(process.Spec{Command: command, Env: append(variables, environment...)})
	require.NoError(t, err)
	t.Cleanup(p.Close)
	limit := time.AfterFunc(testbed.Timeout, p.Kill)
	t.Cleanup(func() { limit.Stop() })
	return run{p, t, bufio.NewReader(p.Reports)}
}

func start(t *testing.T, command []string, metadata string) run {
	t.Helper()
	r := prestart(t, command)
	r.tell(facts)
	r.Feed(metadata)
	return r
}

func (r run) tell(line string) { require.NoError(r.t, r.Send([]byte(line))) }

func (r run) awaitReport() {
	_, err := r.reports.ReadString('\n')
	require.NoError(r.t, err)
}

type result struct {
	Reports, Stdout, Stderr string
	Code                    int
}

func (r run) result() result {
	all := func(stream io.Reader) string {
		text, err := io.ReadAll(stream)
		require.NoError(r.t, err)
		return strings.TrimSpace(string(text))
	}
	return result{all(r.reports), all(r.Stdout), all(r.Stderr), r.Exit().Code}
}

func TestWhatProgramsReport(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		program, metadata string
		expected          result
	}{
		{"upper", "<a b=\"é\">\r\n", result{Reports: `{"metadata":"<A B=\"É\">\r\n"}`}},
		{"upper", "", result{Reports: `{"metadata":""}`}},
		{"facts", "", result{Stdout: facts}},
		{"pages", "<Scan><Pages>2</Pages></Scan>", result{
			Stdout:  "job j1, attempt 2",
			Reports: `{"percent":50}` + "\n" + `{"note":"page 1"}` + "\n" + `{"percent":100}` + "\n" + `{"note":"page 2"}`,
		}},
		{"pages", "", result{Reports: `{"error_id":400,"error":"bad metadata: EOF","retry":false,"outcome":"failed"}`}},
		{"chain", "", result{Reports: `{"metadata":"<Text>recognised</Text>"}` + "\n" + `{"outcome":"reset","type":"Index"}`}},
		{"fail", "", result{Reports: `{"error_id":7,"error":"no paper","outcome":"failed"}`}},
		{"abort", "", result{Reports: `{"outcome":"aborted"}`}},
		{"split", "", result{Reports: `{"part":"a.tif"}` + "\n" + `{"report":"<One/>"}`}},
		{"error", "", result{Reports: `{"error_id":1,"error":"no ink","outcome":"failed"}`, Stderr: "no ink", Code: 1}},
		{"extremes", "", result{Reports: `{"percent":0}` + "\n" + `{"percent":0}` + "\n" + `{"percent":100}`}},
		{"binary", "", result{
			Reports: `{"error_id":1,"error":"cannot report metadata that is not UTF-8","outcome":"failed"}`,
			Stderr:  "cannot report metadata that is not UTF-8", Code: 1,
		}},
		{"send", "", result{Reports: `{"percent":50}`}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.expected, start(t, be(t, c.program), c.metadata).result())
		})
	}
}

func TestAStoppedJobLearnsWhyAndDoesNotPassForCompleted(t *testing.T) {
	t.Parallel()
	for _, reason := range []job.StopReason{job.StopAbort, job.StopHang} {
		r := start(t, be(t, "wait"), "")
		r.awaitReport()
		r.tell(fmt.Sprintf(`{"stop":%q}`, reason))
		r.Terminate()
		assert.Equal(t, result{Stderr: "the job was asked to stop: " + string(reason), Code: 1}, r.result())
	}
}

func TestAStopRightBehindTheFactsIsHeard(t *testing.T) {
	t.Parallel()
	r := start(t, be(t, "checkpoint"), "")
	r.tell(`{"stop":"shutdown"}`)
	assert.Contains(t, r.result().Stdout, "keeping the checkpoint")

	r = start(t, be(t, "finish anyway"), "")
	r.tell(`{"stop":"abort"}`)
	assert.Equal(t, result{Reports: `{"outcome":"completed"}`}, r.result())
}

func TestReportsFromSeveralGoroutinesStayWhole(t *testing.T) {
	t.Parallel()
	lines := strings.Split(start(t, be(t, "crowd"), "").result().Reports, "\n")
	require.Len(t, lines, 8)
	for _, line := range lines {
		var report job.Report
		require.NoError(t, json.Unmarshal([]byte(line), &report))
		assert.Equal(t, 500_000, strings.Count(*report.Note, (*report.Note)[:1]))
	}
}

func TestFactsThatNeverComeAreAnErrorUnlessPrestarted(t *testing.T) {
	t.Parallel()
	prestarted := prestart(t, be(t, "impatient"))
	assert.Contains(t, prestart(t, be(t, "impatient"), job.EnvAttempt+"=1").result().Stderr, "has read its facts")
	prestarted.tell(facts)
	prestarted.Feed("")
	assert.Zero(t, prestarted.result().Code)
}

func TestAChildOfAJobProgramCanReport(t *testing.T) {
	t.Parallel()
	assert.Equal(t, result{Reports: `{"percent":50}`}, start(t, be(t, "parent"), "").result())
}

func TestOnlyItsOwnRunCanUseAChannel(t *testing.T) {
	t.Parallel()
	first := start(t, be(t, "channel"), "")
	name, err := first.reports.ReadString('\n')
	require.NoError(t, err)
	var report job.Report
	require.NoError(t, json.Unmarshal([]byte(name), &report))
	intrude := func() {
		outcome := start(t, be(t, "intruder"), *report.Note).result()
		assert.Empty(t, outcome.Reports)
		assert.Regexp(t, "cannot (report to the worker|open the report channel)", outcome.Stdout)
	}
	intrude()
	first.Kill()
	assert.Empty(t, first.result().Reports)
	intrude()
}

func TestAProgramOutsideAJobSaysSo(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"upper", "send"} {
		command := be(t, program)
		output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), job.ErrNoJob.Error())
	}
}

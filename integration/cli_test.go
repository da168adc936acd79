//go:build unix

package integration

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// shellWorker runs the metadata of the type Sh as a script.
const shellWorker = `workerd: {name: A, handlers: [{type: Sh, command: [sh]}, {type: Echo, command: [cat]}]}
workers: [{name: A, job_types: [{name: Sh, attempts: 2}, {name: Echo}]}]
`

// operator types commands in the folder of a node, with that node's settings.
type operator struct {
	*testbed.Node
	t     *testing.T
	stdin string
}

func startOperator(t *testing.T, config string) operator {
	t.Helper()
	return operator{Node: testbed.StartNode(t, "serve", config), t: t}
}

func (o operator) piping(stdin string) operator {
	o.stdin = stdin
	return o
}

type commandResult struct {
	code           int
	stdout, stderr string
}

func (o operator) run(arguments ...string) commandResult {
	o.t.Helper()
	return o.runProgram(testbed.Binary(o.t), arguments...)
}

func (o operator) runProgram(program string, arguments ...string) commandResult {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), testbed.Timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir, command.Stdout, command.Stderr = o.Dir, &stdout, &stderr
	command.Env = slices.Concat(o.Env, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"})
	if o.stdin != "" {
		command.Stdin = strings.NewReader(o.stdin)
	}
	require.NoError(o.t, command.Start())
	_ = command.Wait()
	return commandResult{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// ok returns the stdout of a command that must succeed, without its last line end.
func (o operator) ok(arguments ...string) string {
	o.t.Helper()
	result := o.run(arguments...)
	require.Zero(o.t, result.code, "%q: %s", arguments, result.stderr)
	return strings.TrimSuffix(result.stdout, "\n")
}

func (o operator) fails(code int, cause string, arguments ...string) commandResult {
	o.t.Helper()
	result := o.run(arguments...)
	assert.Equal(o.t, code, result.code, "%q: %s", arguments, result.stderr)
	assert.Contains(o.t, result.stderr, cause, "%q", arguments)
	return result
}

func (o operator) launch(arguments ...string) *testbed.Process {
	p := testbed.NewProcess(o.t, arguments...)
	p.Dir, p.Env = o.Dir, o.Env
	return p.Launch()
}

func (o operator) adminToken() string {
	return strings.TrimSpace(readFile(o.t, filepath.Join(o.Dir, "data", "admin-token")))
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func TestCLIWaitsForAJobAndExitsWithItsOutcome(t *testing.T) {
	t.Parallel()
	o := startOperator(t, shellWorker)
	assert.Equal(t, "<Done/>\r", o.ok("jobs", "add", "Sh", `jobgate report --metadata "$(printf '<Done/>\r')"`, "--wait"))

	failed := o.fails(7, "the job failed: try 2 (error 3)", "jobs", "add", "Sh", "echo try $JOB_ATTEMPT >&2; exit 3", "--wait", "--json")
	id := fromJSON[api.Job](t, failed.stdout).ID
	assert.Equal(t, "try 2", o.ok("jobs", "logs", id))
	assert.Equal(t, "try 1", o.ok("jobs", "logs", strings.ToUpper(id), "--run", "1", "--follow"))
	o.fails(3, "no run 3", "jobs", "logs", id, "--run", "3")
	assert.Regexp(t, `(?s)Status +Failed.*\n1 +A .*failed: try 1.*\n2 +A `, o.ok("jobs", "show", id))
	assert.Len(t, fromJSON[api.Runs](t, o.ok("jobs", "show", id, "--json")).Runs, 2)

	o.fails(9, `The nearest type that has one is "Echo"`, "jobs", "add", "Ehco", "", "--wait", "--timeout", "3s")
	id = o.ok("jobs", "list", "--type", "Ehco", "--quiet")
	for verb, code := range map[string]int{"abort": 8, "delete": 3} {
		id := o.ok("jobs", "add", "Idle")
		watch := o.launch("jobs", "watch", id)
		watch.AwaitLog("No live worker")
		o.ok("jobs", verb, id)
		assert.Equal(t, code, watch.Wait(), verb)
	}
	watch := o.launch("jobs", "watch", id, "--json")
	watch.AwaitLog(`"no_worker"`)
	watch.Signal(os.Interrupt)
	assert.Equal(t, 130, watch.Wait())

	batch := o.piping(`{"metadata":"true"}`+"\n"+`{"metadata":"false"}`+"\n"+`{"type":"Echo"}`).
		fails(7, "of 3 jobs, 2 completed, 1 failed", "jobs", "add", "Sh", "--lines", "-", "--wait")
	assert.Equal(t, 3, strings.Count(batch.stdout, "\n"))
}

func TestCLIReadsFilesAsTheyAreSaved(t *testing.T) {
	t.Parallel()
	o := startOperator(t, "")
	for _, content := range []string{"é\r\n", "\uFEFFé\r\n", "\xFF\xFE\xE9\x00\r\x00\n\x00"} {
		for _, id := range []string{o.ok("jobs", "add", "T", "--file", o.WriteFile("in", content)), o.piping(content).ok("jobs", "add", "T", "-")} {
			assert.Equal(t, "é\r\n", o.run("jobs", "show", id, "--metadata").stdout)
		}
	}
	o.piping("\xE9").fails(6, "stdin is not text in UTF-8", "jobs", "add", "Bad", "-")
	o.piping("{}\n{").fails(6, "line 2", "jobs", "add", "Bad", "--lines", "-")
	o.piping("{}\n"+`{"id":"7"}`).fails(6, "not a GUID", "jobs", "add", "Bad", "--lines", "-")
	o.fails(6, "is empty", "jobs", "add", "Bad", "--file", o.WriteFile("in", ""))
	o.piping("forgotten").fails(2, "is stdin the metadata?", "jobs", "add", "Bad")
	assert.Empty(t, o.ok("jobs", "list", "--type", "Bad"))
}

func TestCLIPagesAndChangesByFilter(t *testing.T) {
	t.Parallel()
	o := startOperator(t, startRedis(t))
	const many = tasks.MaxPageSize + 20
	added := strings.Fields(o.piping(strings.Repeat("{}\r\n", many)).ok("jobs", "add", "Ocr", "--user-token", "mine", "--lines", "-"))
	untyped := o.ok("jobs", "add", "")
	list := func(filter ...string) []string {
		return strings.Fields(o.ok(append([]string{"jobs", "list", "--quiet"}, filter...)...))
	}
	slices.Reverse(added)
	assert.Equal(t, added, list("--user-token", "mine", "--from", "1h"))
	assert.Equal(t, added[:many-10], list("--type", "ocr", "--limit", "510"))
	assert.Equal(t, []string{untyped}, list("--type", ""))
	assert.Empty(t, list("--day", "2001-01-01"))

	for cause, filter := range map[string][]string{
		"add --yes": {"--type", "Ocr"}, "give one of": {"--yes"}, `--status is ""`: {"--yes", "--status", ""},
		`--from is ""`: {"--yes", "--from", ""}, "ids, a filter": {untyped, "--all"}, "an id is empty": {""},
		"--gateway is empty": {"--all", "--yes", "--gateway", ""}, "See `jobgate jobs delete --help`": {"--typ", "x"},
	} {
		o.fails(2, cause, append([]string{"jobs", "delete"}, filter...)...)
	}
	assert.Equal(t, "Aborted 520 jobs.", o.ok("jobs", "abort", "--type", "Ocr", "--yes"))
	o.ok("jobs", "reset", added[0], "--new-type", "Other", "--new-metadata", "again")
	assert.Equal(t, "again", o.ok("jobs", "show", added[0], "--metadata"))
	assert.JSONEq(t, `{"changed":519,"not_found":[]}`, o.ok("jobs", "delete", "--status", "aborted,failed", "--yes", "--json"))
	partly := o.fails(3, "no such job", "jobs", "delete", "..", added[0], "--json")
	assert.JSONEq(t, `{"changed":1,"not_found":[".."]}`, partly.stdout)
	assert.Equal(t, []string{untyped}, list())
}

func TestCLIOutlastsARestart(t *testing.T) {
	t.Parallel()
	store := startRedis(t)
	gateway := operator{Node: testbed.StartNode(t, "gateway", store), t: t}
	worker := testbed.StartNode(t, "workerd", store+shellWorker)
	all := gateway.launch("jobs", "watch", "--json", "--status", "completed")
	all.AwaitLog("Watching")
	id := gateway.ok("jobs", "add", "Sh", "echo before; until [ -e go ]; do sleep 0.05; done; echo after")
	one, logs := gateway.launch("jobs", "watch", id), gateway.launch("jobs", "logs", "--follow", id)
	one.AwaitLog("Started")
	logs.AwaitLog("before")

	gateway.Kill()
	all.AwaitLog("Trying again")
	worker.WriteFile("go", "")
	worker.AwaitLog("outcome=completed")
	gateway.fails(4, "cannot reach the gateway", "jobs", "watch")
	gateway.Start()

	all.AwaitLog(`{"id":"` + id + `","queue":"sh","status":"Completed","percent":100}`)
	assert.NotContains(t, all.Log(), "Started")
	assert.Equal(t, []int{0, 0}, []int{one.Wait(), logs.Wait()})
	assert.Equal(t, []int{1, 1}, []int{strings.Count(logs.Log(), "before\n"), strings.Count(logs.Log(), "after\n")})
}

func TestCLIKeepsUsersTextFromTheTerminal(t *testing.T) {
	t.Parallel()
	o := startOperator(t, shellWorker)
	const hostile = "x\x1b[2J\u009b[2J\u202e\ny"
	job := o.run("jobs", "add", "Sh", "t='"+hostile+`'; echo "$t"; jobgate report --note "$t" --error "$t" --no-retry`,
		"--user-token", hostile, "--wait", "--json")
	id, waiting := fromJSON[api.Job](t, job.stdout).ID, o.ok("jobs", "add", hostile)
	o.ok("workers", "pause", hostile)
	outputs := []commandResult{job}
	for _, command := range [][]string{
		{"jobs", "list"}, {"jobs", "list", "--json"}, {"jobs", "show", id}, {"jobs", "show", waiting}, {"jobs", "logs", id},
		{"jobs", "watch", id}, {"workers", "list"}, {"jobs", "delete", hostile},
	} {
		outputs = append(outputs, o.run(command...))
	}
	for _, output := range outputs {
		assert.Contains(t, output.stdout+output.stderr, "[2J")
		assert.NotRegexp(t, "[\x1b\u009b\u202e]", output.stdout+output.stderr)
	}
	assert.Equal(t, 3, strings.Count(outputs[1].stdout, "\n"), "a heading and two rows")
	assert.Equal(t, hostile, o.ok("jobs", "logs", id, "--raw"))
}

func TestCLIPausesWorkersAndCompletesNames(t *testing.T) {
	t.Parallel()
	o := startOperator(t, shellWorker)
	testbed.Until(t, "the daemon is listed", func() bool { return strings.Contains(o.ok("workers", "list"), "Ready") })
	assert.JSONEq(t, `{"name":"a","paused":true,"live":true}`, o.ok("workers", "pause", "a", "--json"))
	assert.Regexp(t, `\nA .* Echo +0 of 1 +Paused`, o.ok("workers", "list"))
	o.ok("workers", "resume", "A")
	assert.Empty(t, fromJSON[workers.Fleet](t, o.ok("workers", "list", "--json")).Paused)
	o.fails(2, "Did you mean `jobgate jobs abort`?", "jobs", "cancel")

	id := o.ok("jobs", "add", "Idle")
	o.ok("jobs", "add", "I$(date)")
	completions := func(words ...string) []string {
		choices := []string{}
		for line := range strings.Lines(o.ok(append([]string{"__complete"}, words...)...)) {
			choices = append(choices, strings.Fields(line)[0])
		}
		return choices[:len(choices)-1]
	}
	assert.Equal(t, []string{id}, completions("jobs", "abort", id[:8]))
	assert.Equal(t, []string{"Idle"}, completions("jobs", "add", "I"))
	assert.Equal(t, []string{"A"}, completions("workers", "pause", ""))
	assert.Equal(t, []string{"new,failed"}, completions("jobs", "list", "--status", "new,f"))
	o.Stop()
	assert.Empty(t, completions("jobs", "show", ""))
}

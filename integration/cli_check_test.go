//go:build unix

package integration

import (
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks/workers"
)

func checkSettings(t *testing.T, config string, options ...string) commandResult {
	t.Helper()
	o := operator{Node: testbed.NewNode(t, "workerd", config), t: t}
	result := o.run(append([]string{"check"}, options...)...)
	assert.NoDirExists(t, filepath.Join(o.Dir, "data"))
	return result
}

func TestCheckWarnsOfLikelyMistakes(t *testing.T) {
	t.Parallel()
	const config = `workerd: {name: A, handlers: [{type: Echo, command: [cat]}, {type: Stray, command: [cat], cores: all}]}
workers:
  - {name: A, job_types: [{name: echo, progress_rate: 20s, assume_hang_after: 20s}, {name: Orphan}]}
  - {name: "*", job_types: [{name: Echo, max_number_of_jobs: 7}, {name: Stray}]}`
	own := checkSettings(t, config)
	assert.Zero(t, own.code)
	for _, line := range []string{
		"ok +store +Embedded, and not running", "warning +type echo +AssumeHangAfter", "warning +type Orphan .*no program", "warning +type Stray .*takes no jobs",
	} {
		assert.Regexp(t, line, own.stdout)
	}
	other := checkSettings(t, config, "--machine", "B").stdout
	assert.Regexp(t, `\nEcho +7 .*/cat\n`, other)
	assert.Regexp(t, `\nStray +cores: all `, other)
	assert.NotContains(t, other, "warning")
}

func TestCheckFindsWhatACopiedSiteGetsWrong(t *testing.T) {
	t.Parallel()
	o := operator{t: t, Node: testbed.NewNode(t, "workerd", `workers_file: Workers.xml
workerd:
  name: ocr1.example.com
  paths: [{to: .}]
  handlers:
    - {type: Ocr, fields: [{name: scan, kind: input}], command: [cat, "{{scna}}"]}
    - {type: Video, command: [cat], progress: {cpu: true}}`)}
	o.WriteFile("Workers.xml", `<Workers><Worker Name="OCR1"><JobTypes>
<JobType Name="Ocr" AssumeHangAfter="60"/><JobType Name="Video" AssumeHangAfter="60"/></JobTypes></Worker></Workers>`)

	here := o.run("check").stdout
	assert.Regexp(t, "warning +workers .*set workerd.name to OCR1", here)
	assert.Regexp(t, "warning +paths +No entry of workerd.paths has a from", here)
	assert.Regexp(t, "warning +handler Ocr +{{scna}} names none of its fields", here)
	assert.Regexp(t, "(?s)warning +workers +Neither linux7 .*They list OCR1", o.run("check", "--machine", "linux7").stdout)
	renamed := o.run("check", "--machine", "OCR1").stdout
	assert.Regexp(t, "warning +type Ocr +AssumeHangAfter is written, so a job is killed after 1m0s", renamed)
	assert.NotRegexp(t, "warning +(workers|type Video)", renamed)

	bare := t.TempDir()
	assert.Contains(t, checkSettings(t, "workerd: {paths: [{from: 'S:', to: "+bare+"}]}").stdout, "S: may not be mounted yet")
}

func TestCheckFailsOnAnError(t *testing.T) {
	t.Parallel()
	for cause, config := range map[string]string{
		"unknown key gateway.lisen": "gateway: {lisen: x}",
		"cannot run":                "workerd: {handlers: [{type: T, command: [./absent]}]}",
		"cores: fleet needs the":    "workerd: {gateway_url: 'http://127.0.0.1:1', handlers: [{type: T, command: [cat], cores: fleet}]}",
		"working folder":            "workerd: {handlers: [{type: T, command: [cat], dir: absent}]}",
		"on_terminated: cannot run": "workerd: {handlers: [{type: T, command: [cat], on_terminated: [./absent]}]}",
		"absent does not exist":     "workerd: {paths: [{from: 'S:', to: absent}]}",
		"gateway.tls":               "gateway: {tls: {cert_file: a, key_file: b}}",
		"store at":                  "redis: {url: 'redis://:hush-hush@" + testbed.FreeAddr(t) + "'}",
		"WorkerService.svc":         "workerd: {gateway_url: 'http://a:hush-hush@" + testbed.FreeAddr(t) + "'}",
	} {
		result := checkSettings(t, config, "--json")
		assert.Equal(t, 1, result.code, cause)
		assert.Equal(t, false, fromJSON[map[string]any](t, result.stdout)["ok"], cause)
		assert.Contains(t, result.stdout, cause)
		assert.NotContains(t, result.stdout+result.stderr, "hush-hush")
	}
}

func TestCheckShowsPublishedSettingsAndChangesNothing(t *testing.T) {
	t.Parallel()
	url := testbed.StartRedis(t).URL
	store := "redis: {url: '" + url + "'}\n"
	assert.Contains(t, checkSettings(t, store+shellWorker, "--json").stdout, `"source":"own"`)
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	database := redis.NewClient(options)
	defer database.Close()
	keys, err := database.Keys(t.Context(), "*").Result()
	require.NoError(t, err)
	assert.Empty(t, keys)

	gateway := operator{t: t, Node: testbed.StartNode(t, "gateway", store+`gateway: {worker_service: {allow: [127.0.0.1/32]}}
workers: [{name: A, job_types: [{name: Echo, max_number_of_jobs: 7}]}]`)}
	for _, config := range []string{store + shellWorker, "workerd: {name: A, gateway_url: '" + gateway.URL + "', handlers: [{type: '*', command: [cat]}]}"} {
		assert.Regexp(t, `(?s)as a gateway has published them.*\nEcho +7 `, checkSettings(t, config).stdout)
	}
	assert.Empty(t, fromJSON[workers.Fleet](t, gateway.ok("workers", "list", "--json")).Workers)
}

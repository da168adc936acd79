//go:build unix

package integration

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

func (c client) tryAdd(jobType string) (id string, err error) {
	results, err := c.soap.Call(c.t.Context(), "AddJob", wsdl.Record("request", wsdl.String("JobType", jobType)))
	return results.Get("AddJobResult", "Id").Text(), err
}

func TestAFullRedisRefusesNewJobsAndFinishesTheRunningOnes(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	server := startHolder(t, "serve", "redis: {url: '"+redis.URL+"'}\nworkerd: {"+holdHandler+"}")
	o, jobs := operator{Node: server.Node, t: t}, newClient(t, server.URL)
	assert.Regexp(t, "level=WARN.*a crash can lose the last 2 seconds", server.Log())
	id := jobs.add("Hold", "running")
	server.awaitJob("running")

	redis.Do("CONFIG", "SET", "maxmemory", 1)
	_, err := jobs.tryAdd("Hold")
	fault, ok := errors.AsType[*wsdl.Fault](err)
	require.True(t, ok, "%v", err)
	assert.EqualValues(t, soap.ErrorLimit, fault.Detail.Get("ErrorId").Int())
	assert.Contains(t, fault.Reason, "the store is full")
	// The command shows what the JSON API answers.
	refused := o.run("jobs", "add", "Hold", "more")
	assert.NotZero(t, refused.code)
	assert.Regexp(t, "the store is full.*maxmemory", refused.stderr)
	checked := o.run("check")
	assert.Equal(t, 1, checked.code)
	assert.Regexp(t, "(?s)warning +store crash .*the last 2 seconds.*error +store memory", checked.stdout)

	server.release("running")
	jobs.awaitStatus(id, tasks.Completed)
	o.ok("jobs", "delete", id)
	assert.Empty(t, o.ok("jobs", "list"))
}

// noisyWorker's jobs print 200 KB that hardly compress.
func noisyWorker(name, gatewayURL string) string {
	return fmt.Sprintf("workerd: {name: %s, gateway_url: '%s', handlers: [{type: Count, command: [sh, -c, 'head -c 150000 /dev/urandom | base64']}]}", name, gatewayURL)
}

func TestWorkersHoldBackBeforeOutputFillsRedis(t *testing.T) {
	t.Parallel()
	const limit, batch = 12 << 20, 100
	redis := testbed.StartRedis(t, "--maxmemory", strconv.Itoa(limit))
	config := "redis: {url: '" + redis.URL + "'}\n"
	gateway := operator{Node: testbed.StartNode(t, "gateway", config+workerServiceConfig), t: t}
	store, err := tasks.Open(t.Context(), redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	defer store.Close()
	ids, err := store.Add(t.Context(), slices.Repeat([]tasks.NewJob{{Type: new("Count")}}, batch)...)
	require.NoError(t, err)
	testbed.StartNode(t, "workerd", config+noisyWorker("Redis", ""))
	testbed.StartNode(t, "workerd", noisyWorker("Soap", "http://worker:s3cret@"+gateway.Addr))
	testbed.Until(t, "both workers say that the store is full", func() bool {
		held := 0
		for _, worker := range fromJSON[workers.Fleet](t, gateway.ok("workers", "list", "--json")).Workers {
			if len(worker.Jobs) == 0 && len(worker.Types) > 0 && worker.Types[0].Hold == workers.HoldStore {
				held++
			}
		}
		return held == 2
	})
	used, err := strconv.Atoi(regexp.MustCompile(`used_memory:(\d+)`).FindStringSubmatch(redis.Do("INFO", "memory").(string))[1])
	require.NoError(t, err)
	assert.Less(t, used, limit*11/10)

	jobs := newClient(t, gateway.URL)
	assert.Equal(t, tasks.New, jobs.get(ids[batch-1]).Status)
	for _, id := range ids {
		assert.Equal(t, 1, jobs.awaitStatus(id, tasks.Completed).Attempts)
		output, err := store.Messages(t.Context(), id, 0)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, len(output), 200000)
		require.NoError(t, store.Delete(t.Context(), id))
	}
}

func TestNoInterfaceTakesAMissingPermissionForAnOutage(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t, "--user", "guest", "on", ">p", "~*", "&*", "+@all")
	server := startHolder(t, "serve", "redis: {url: 'redis://guest:p@"+redis.Addr+"'}\nworkerd: {"+holdHandler+"}")
	o, jobs := operator{Node: server.Node, t: t}, newClient(t, server.URL)
	id := jobs.add("Hold", "running")
	server.awaitJob("running")
	o.ok("jobs", "show", id)

	redis.Do("ACL", "SETUSER", "guest", "-@scripting")
	_, err := jobs.tryAdd("Hold")
	fault, ok := errors.AsType[*wsdl.Fault](err)
	require.True(t, ok, "%v", err)
	assert.Contains(t, fault.Reason, "the store refused the call")
	// The command shows what the JSON API answers.
	o.fails(1, "NOPERM", "jobs", "show", id)
	server.release("running")
	testbed.Until(t, "the daemon gives the outcome up", func() bool {
		return regexp.MustCompile("level=ERROR.*outcome.*NOPERM").MatchString(server.Log())
	})
	assert.NotContains(t, server.Log(), "cannot store the run's outcome yet")
}

func TestNothingStartsOnARedisThatEvicts(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t, "--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru")
	config := "redis: {url: '" + redis.URL + "'}\n" + shellWorker
	for _, role := range []string{"gateway", "workerd"} {
		node := testbed.NewNode(t, role, config).Launch()
		assert.NotZero(t, node.Wait())
		assert.Contains(t, node.Log(), "set maxmemory-policy to noeviction")
	}
	assert.Regexp(t, "error +store .*volatile-lru", checkSettings(t, config).stdout)
	assert.EqualValues(t, 0, redis.Do("DBSIZE"))
}

func TestNothingStartsOnARedisThatWouldLoseItsJobs(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t, "--appendonly", "no", "--save", "3600 1 300 100 60 10000")
	config := "redis: {url: '" + redis.URL + "'}\n" + shellWorker
	for _, role := range []string{"gateway", "workerd", "serve"} {
		node := testbed.NewNode(t, role, config).Launch()
		assert.NotZero(t, node.Wait())
		assert.Contains(t, node.Log(), "redis-cli CONFIG SET appendonly yes")
	}
	checked := checkSettings(t, config)
	assert.Equal(t, 1, checked.code)
	assert.Regexp(t, "error +store crash .*neither an append-only file nor a replica", checked.stdout)

	trial := testbed.StartNode(t, "gateway", "redis: {url: '"+redis.URL+"', accept_data_loss: true}")
	assert.Regexp(t, "level=WARN.*only takes snapshots", trial.Log())
	id, rescuer := newClient(t, trial.URL).add("Echo", "keep me"), operator{t: t, Node: testbed.NewNode(t, "serve", config)}
	rescuer.ok("export", "jobs.jsonl")
	assert.Contains(t, readFile(t, rescuer.Dir+"/jobs.jsonl"), id, "a backup needs no setting")
	redis.Kill()
	redis.Start()
	testbed.Until(t, "the loss is logged", func() bool {
		return regexp.MustCompile("level=ERROR.*the store has lost its data").MatchString(trial.Log())
	})
}

func TestCheckFailsOnARedisThatTakesNoWrites(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t, "--user", "reader", "on", ">p", "~*", "&*", "+@all", "-@write")
	replica := testbed.StartRedis(t, append([]string{"--replicaof"}, strings.Split(primary.Addr, ":")...)...)
	for url, says := range map[string]string{replica.URL: "this is a replica of " + primary.Addr, "redis://reader:p@" + primary.Addr: "NOPERM"} {
		checked := checkSettings(t, "redis: {url: '"+url+"'}")
		assert.Equal(t, 1, checked.code)
		assert.Regexp(t, "error +store .*"+says, checked.stdout)
	}
}

func TestRedisSettingsAreCheckedAndReachRedisOverTLS(t *testing.T) {
	t.Parallel()
	authority := testbed.NewAuthority(t)
	addr, args := authority.RedisArgs("127.0.0.1")
	testbed.StartRedis(t, append(args, "--appendonly", "yes", "--appendfsync", "always")...)
	url := "url: 'rediss://" + addr + "', "
	for says, keys := range map[string]string{
		"ok +store crash .*loses nothing":            url + "tls: {ca_file: " + authority.File + ", cert_file: " + authority.Issue("jobgate") + "}",
		"error .*unknown authority":                  url,
		"error .*redis.tls.ca_file: open":            url + "tls: {ca_file: absent}",
		"error .*holds no certificate":               url + "tls: {ca_file: config.yaml}",
		"error .*redis.tls.cert_file and key":        url + "tls: {cert_file: " + authority.File + "}",
		"error .*key_file needs redis.tls.cert_file": url + "tls: {key_file: a}",
		"error .*starts with rediss://":              "url: 'redis://" + addr + "', tls: {ca_file: a}",
		"error .*the embedded store has none":        "replicas: 1",
	} {
		assert.Regexp(t, says, checkSettings(t, "redis: {"+keys+"}").stdout)
	}
}

func TestWorkResumesAfterAFailoverUnderLoadAtSize(t *testing.T) {
	t.Parallel()
	group := testbed.StartSentinel(t, "--appendonly", "yes")
	store := "redis: {url: '" + group.URL + "', replicas: 1}\n"
	jobs := newClient(t, testbed.StartNode(t, "gateway", store+"workers: [{name: '*', job_types: [{name: Note, max_number_of_jobs: 3}]}]").URL)
	ran := t.TempDir() + "/ran"
	for _, name := range []string{"A", "B"} {
		testbed.StartNode(t, "workerd", fmt.Sprintf(
			"%sworkerd: {name: %s, lease: 1m, handlers: [{type: Note, command: [sh, -c, 'echo $JOB_ID >>%s']}]}", store, name, ran))
	}

	var acknowledged sync.Map
	var count atomic.Int64
	var callers sync.WaitGroup
	var enough atomic.Bool
	stop := func() { enough.Store(true); callers.Wait() }
	defer stop()
	for range testbed.Size(2, 8) {
		callers.Go(func() {
			for ; !enough.Load(); time.Sleep(25 * time.Millisecond) {
				if id, err := jobs.tryAdd("Note"); err == nil {
					acknowledged.Store(id, true)
					count.Add(1)
				}
			}
		})
	}
	awaitMore := func() {
		goal := count.Load() + 20
		testbed.Until(t, "more jobs are acknowledged", func() bool { return count.Load() >= goal })
	}
	// Each try to connect asks a Sentinel where the primary is.
	commands := func() (sum int) {
		for _, sentinel := range group.Sentinels {
			_, rest, _ := strings.Cut(sentinel.Do("INFO", "stats").(string), "total_commands_processed:")
			number, err := strconv.Atoi(strings.Fields(rest)[0])
			require.NoError(t, err)
			sum += number
		}
		return sum
	}
	for range testbed.Size(1, 10) {
		awaitMore()
		group.Replace(func(primary *testbed.Redis) {
			primary.Kill()
			before, began := commands(), time.Now()
			time.Sleep(time.Second)
			// A busy machine only lowers the rate.
			rate := float64(commands()-before) / time.Since(began).Seconds()
			t.Logf("the Sentinels got %.0f commands a second", rate)
			assert.Less(t, rate, 500.0)
		}, (*testbed.Redis).Start)
	}
	awaitMore()
	stop()

	for id := range acknowledged.Range {
		jobs.awaitStatus(id.(string), tasks.Completed)
	}
	runs := readFile(t, ran)
	for id := range acknowledged.Range {
		assert.Equal(t, 1, strings.Count(runs, id.(string)), "runs of %s", id)
	}
	t.Logf("%d jobs were acknowledged", count.Load())
}

//go:build linux

package deploy

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

const ocrSample = "<OcrData><ImageFileName>sample.tif</ImageFileName><DocumentFormat>Text</DocumentFormat></OcrData>"

// container is what a Compose service or a Kubernetes pod would run.
type container struct {
	args   []string
	env    map[string]string
	files  map[string]string // contents, by their paths inside
	grace  time.Duration
	port   int      // 0 if none is declared
	probes []string // paths
}

// assertStackWorks runs containers as plain processes, with their own arguments,
// variables and settings. Only addresses and folders are changed.
func assertStackWorks(t *testing.T, redis, gateway, worker container) {
	t.Helper()
	testbed.Program(t, "tesseract")
	require.Equal(t, "redis-server", redis.args[0])
	store := testbed.StartRedis(t, redis.args[1:]...)
	_, port, _ := net.SplitHostPort(store.Addr)
	host := newShell(t)
	assert.Contains(t, host.fail("redis-cli", "-p", port, "-e", "ping"), "NOAUTH")
	operator := host.with("REDISCLI_AUTH=" + redis.env["REDISCLI_AUTH"])
	for key, value := range map[string]string{"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"} {
		assert.Equal(t, key+"\n"+value, operator.run("redis-cli", "-p", port, "config", "get", key))
	}

	scans := filepath.Dir(host.write("sample.tif", read(t, "../examples/scans/sample.tif")))
	client := gateway.start(t, store.Addr, scans)
	worker.start(t, store.Addr, scans)
	client.run(append([]string{static(t, "jobgate")}, addJob("Ocr", ocrSample)...)...)
	assertSampleIsRead(t, scans)
}

func assertSampleIsRead(t *testing.T, scans string) {
	t.Helper()
	documents, err := filepath.Glob(scans + "/sample_*.txt")
	require.NoError(t, err)
	require.Len(t, documents, 1)
	assert.Contains(t, read(t, documents[0]), "This is the last page.")
}

// start checks the container's settings and runs it. It returns a shell inside.
func (c container) start(t *testing.T, redisAddr, scans string) shell {
	t.Helper()
	jobgate, addr, env := static(t, "jobgate"), testbed.FreeAddr(t), maps.Clone(c.env)
	inside := newShell(t, "PATH="+filepath.Dir(jobgate)+":"+os.Getenv("PATH"))

	text, mounted := c.files[env["JOBGATE_CONFIG"]]
	require.True(t, mounted, "no file is at %s", env["JOBGATE_CONFIG"])
	env["JOBGATE_CONFIG"] = inside.write("settings.yaml", strings.ReplaceAll(text, " /scans", " "+scans))
	config, err := settings.Load(env["JOBGATE_CONFIG"])
	require.NoError(t, err)

	store, err := url.Parse(env["JOBGATE_REDIS_URL"])
	require.NoError(t, err)
	require.Equal(t, "redis:6379", store.Host)
	store.Host = redisAddr
	env["JOBGATE_REDIS_URL"] = store.String()

	listen, variable := config.Gateway.Listen, "JOBGATE_GATEWAY_LISTEN"
	if c.args[0] == "workerd" {
		listen, variable = config.Workerd.Listen, "JOBGATE_WORKERD_LISTEN"
		assertTimeToDrain(t, config, c.grace)
	}
	if c.port != 0 {
		assert.Equal(t, fmt.Sprint(":", c.port), listen)
	}
	for name, value := range env {
		inside = inside.with(name + "=" + value)
	}
	assert.Contains(t, inside.run(jobgate, "check"), "Redis answers")

	inside = inside.with(variable + "=" + addr)
	inside.start(append([]string{jobgate}, c.args...)...)
	awaitReady(t, addr)
	for _, path := range c.probes {
		get(t, "http://"+addr+path, "")
	}
	assert.Contains(t, get(t, "http://"+addr+"/metrics", env["JOBGATE_GATEWAY_METRICS_TOKEN"]), "jobgate_store_up 1")
	return inside
}

func assertTimeToDrain(t *testing.T, config *settings.Config, grace time.Duration) {
	t.Helper()
	daemon := config.Workerd
	assert.Positive(t, daemon.Drain)
	assert.GreaterOrEqual(t, grace, daemon.Drain+daemon.CancelGrace+daemon.Lease+time.Minute, "the time that a worker gets to stop")
}

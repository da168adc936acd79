package clients_test

import (
	"bytes"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/runs"
)

const sampleID = "3f2c8a10-5b7e-4d19-9c44-0e6a1b2d7f85"

func TestWCF(t *testing.T) {
	t.Parallel()
	host := wcf.Start(t, testbed.Program(t, "pwsh"), read(t, "testdata/Behaviour.cs"), read(t, "testdata/Steps.cs"), read(t, "testdata/Cutover.cs"))
	scenarios := host.Scenarios(t, "Behaviour")
	require.NotEmpty(t, scenarios)

	onEachStore(t, func(t *testing.T, g *gatewaytest.Gateway) {
		for _, mode := range []string{"Buffered", "Streamed"} {
			for _, scenario := range scenarios {
				t.Run(strings.Replace(scenario, "Behaviour.", mode+"/", 1), func(t *testing.T) { host.Run(t, scenario, g.JobService, mode) })
			}
		}
		t.Run("EveryStageOfARunIsSeen", func(t *testing.T) { everyStageOfARunIsSeen(t, host, g) })
	})

	t.Run("AStoreThatIsDownIsServerTooBusy", func(t *testing.T) {
		redis := testbed.StartRedis(t)
		g := gatewaytest.Start(t, gatewaytest.On(redis.URL))
		redis.Kill()
		host.Run(t, "Steps.FindServerTooBusy", g.JobService, sampleID)
	})
	t.Run("TimesPrintInTheClientsZone", func(t *testing.T) { timesPrintInTheClientsZone(t, host) })
	t.Run("ACutoverIsNotSeen", func(t *testing.T) { aCutoverIsNotSeen(t, host, scenarios) })
	t.Run("TheOldServersTimesPrintAsTheyDidThere", func(t *testing.T) { theOldServersTimesPrintAsTheyDidThere(t, host) })
	t.Run("FaultsOfACutoverAreTyped", func(t *testing.T) { faultsOfACutoverAreTyped(t, host) })
	t.Run("TheSamplesAreWhatTheProxySends", func(t *testing.T) { theSamplesAreWhatTheProxySends(t, host) })
}

func timesPrintInTheClientsZone(t *testing.T, host *wcf.Host) {
	at := func(minute int) time.Time { return time.Date(2024, 1, 15, 18, minute, 0, 0, time.UTC) }
	job := tasks.Job{ID: sampleID, Status: tasks.Completed, AddedAt: at(1), StartedAt: at(2), FailedAt: at(3), CompletedAt: at(4), UpdatedAt: at(5)}
	for utcTimes, want := range map[bool]string{false: "12:01 12:02 12:03 12:04 18:05", true: "18:01 18:02 18:03 18:04 18:05"} {
		g := gatewaytest.Start(t, func(config *settings.Config) { config.Gateway.UTCTimes = utcTimes })
		_, err := backup.Of(g.Store).Restore(t.Context(), []*backup.Snapshot{{Job: job}})
		require.NoError(t, err)
		assert.Equal(t, want, host.Run(t, "Steps.PrintTimes", g.JobService, sampleID), "in %s, with utc_times %t", wcf.Zone, utcTimes)
	}
}

// everyStageOfARunIsSeen plays the worker itself.
func everyStageOfARunIsSeen(t *testing.T, host *wcf.Host, g *gatewaytest.Gateway) {
	ids, err := g.Store.Add(t.Context(), tasks.NewJob{Type: new("Stages"), Metadata: new("in")})
	require.NoError(t, err)
	step := func(name string) string { return host.Run(t, "Steps."+name, g.JobService, ids[0]) }
	var token string
	claim := func() {
		token = runs.NewRunToken()
		run, _, err := runs.Of(g.Store).Claim(t.Context(), runs.Claim{Token: token, Type: "stages", Worker: "W1", Lease: time.Hour, MaxAttempts: 2, Queried: true})
		require.NoError(t, err)
		require.NotNil(t, run)
	}
	renew := func(progress runs.Progress) {
		_, err := runs.Of(g.Store).Renew(t.Context(), token, progress)
		require.NoError(t, err)
	}
	finish := func(result runs.Result) {
		stored, err := runs.Of(g.Store).Finish(t.Context(), token, ids[0], result)
		require.NoError(t, err)
		require.True(t, stored)
	}
	failure := runs.Result{Outcome: tasks.RunFailed, ErrorID: -7, Error: "no disk"}

	claim()
	assert.Regexp(t, `^Queried 0% attempts=1 worker=W1 `, step("Describe"))
	renew(runs.Progress{Percent: new(40), Note: new("page \xff")})
	assert.Equal(t, "Started 40% attempts=1 worker=W1 note=page \uFFFD metadata=in error=0: abort=False: times=S--", step("Describe"))
	finish(failure)
	assert.Regexp(t, `^New 0% attempts=1 .* error=-7:no disk abort=False: times=SF-$`, step("Describe"))
	claim()
	finish(failure)
	assert.Equal(t, "False", step("Abort"))
	assert.Regexp(t, `^Failed 0% attempts=2 .* abort=False: `, step("Describe"))

	step("Reset")
	assert.Equal(t, "New 0% attempts=0 worker= note= metadata=in error=0: abort=False: times=---", step("Describe"))
	claim()
	renew(runs.Progress{})
	assert.Equal(t, "True", step("Abort"))
	assert.Regexp(t, `^Started .* abort=True:enough `, step("Describe"))
	finish(runs.Result{Outcome: tasks.RunAborted})
	assert.Regexp(t, `^Aborted `, step("Describe"))

	step("Reset")
	claim()
	renew(runs.Progress{})
	finish(runs.Result{Outcome: tasks.RunCompleted, Metadata: new("out")})
	assert.Equal(t, "False", step("Abort"))
	assert.Equal(t, "Completed 100% attempts=1 worker=W1 note= metadata=out error=0: abort=False: times=S-C", step("Describe"))
}

func theSamplesAreWhatTheProxySends(t *testing.T, host *wcf.Host) {
	gateway, err := url.Parse(gatewaytest.Start(t).URL)
	require.NoError(t, err)
	sent := make(chan string, 100)
	tap := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body) // a short one differs from its sample
		sent <- string(body)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		r.SetURL(gateway)
	}})
	defer tap.Close()

	host.Run(t, "Steps.SendSamples", tap.URL+"/JobService.svc", sampleID)
	for _, name := range []string{"AddJob", "AddJobs", "GetClientJobs", "GetJobInformation", "AbortJob", "ResetJob", "DeleteJob", "Fault"} {
		require.NotEmpty(t, sent)
		assert.Equal(t, read(t, samples+name+".request.xml"), <-sent)
	}
}

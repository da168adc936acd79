package tasks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

func (f *fixture) assessment(subject string) admin.Assessment {
	f.t.Helper()
	all, err := admin.Of(f.store).Assess(f.ctx)
	f.NoError(err)
	at := slices.IndexFunc(all, func(a admin.Assessment) bool { return a.Subject == subject })
	f.NotEqual(-1, at, "nothing about %s in %v", subject, all)
	return all[at]
}

func trialFixture(t *testing.T, url string) *fixture {
	return server{url: url, options: []tasks.Option{tasks.WithDataLoss(true)}}.fixture(t)
}

func tryOpen(t *testing.T, url string, options ...tasks.Option) error {
	store, err := tasks.Open(t.Context(), url, tasks.DefaultLimits, options...)
	if err == nil {
		store.Close()
	}
	return err
}

const notDurable = "CONFIG SET appendonly yes"

func TestRedisThatWouldLoseItsJobsIsRefused(t *testing.T) {
	t.Parallel()
	// As on a hosted service, the user may not ask for the configuration.
	server := testbed.StartRedis(t, "--appendonly", "no", "--save", "3600 1", "--user", "guest", "on", ">p", "~*", "&*", "+@all", "-config")
	url := "redis://guest:p@" + server.Addr
	err := tryOpen(t, url)
	require.ErrorContains(t, err, notDurable)
	require.NotErrorIs(t, err, tasks.ErrUnavailable, "waiting will not help")
	require.EqualValues(t, 0, server.Do("DBSIZE"))

	server.Do("CONFIG", "SET", "appendonly", "yes")
	require.NoError(t, tryOpen(t, url))
}

func TestClientsFollowAServerThatAcceptedDataLoss(t *testing.T) {
	t.Parallel()
	url := testbed.StartRedis(t, "--appendonly", "no").URL
	require.NoError(t, tryOpen(t, url, tasks.WithDataLoss(true)))
	require.NoError(t, tryOpen(t, url))
	require.ErrorContains(t, tryOpen(t, url, tasks.WithDataLoss(false)), notDurable, "each server needs the setting itself")
}

func TestReplicaStandsInForAnAppendOnlyFileThroughAFailover(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t, "--appendonly", "no", "--repl-diskless-sync-delay", "0")
	replica := testbed.StartRedis(t, append([]string{"--appendonly", "no", "--replicaof"}, strings.Split(primary.Addr, ":")...)...)
	testbed.Until(t, "the replica follows", func() bool {
		return strings.Contains(replica.Do("INFO", "replication").(string), "master_link_status:up")
	})
	require.NoError(t, tryOpen(t, primary.URL))
	require.ErrorContains(t, tryOpen(t, replica.URL), "this is a replica of "+primary.Addr)

	primary.Kill()
	replica.Do("REPLICAOF", "NO", "ONE")
	require.NoError(t, tryOpen(t, replica.URL))
}

func TestSentinelsPrimaryIsAcceptedWhileItsReplicasAreAway(t *testing.T) {
	t.Parallel()
	group := testbed.StartSentinel(t)
	primary := group.Primary()
	for _, replica := range group.Replicas() {
		replica.Kill()
	}
	testbed.Until(t, "the replicas are gone", func() bool { return figure(primary, "replication", "connected_slaves:") == 0 })
	require.NoError(t, tryOpen(t, group.URL))
	require.ErrorContains(t, tryOpen(t, primary.URL), notDurable)
}

func TestAssessmentSaysWhatACrashCouldLose(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--appendonly", "no", "--user", "guest", "on", ">p", "~*", "&*", "+@all", "-config")
	f, guest := trialFixture(t, server.URL), trialFixture(t, "redis://guest:p@"+server.Addr)
	f.Contains(guest.assessment("crash").Text, "keeps no append-only file")
	for _, step := range []struct{ key, value, says string }{
		{"save", "", "loses every job"},
		{"save", "3600 1 300 100 60 10000", "up to 1h0m0s"},
		{"save", "60 1000", "any length of time"},
		{"appendonly", "yes", "the last 2 seconds"},
		{"appendfsync", "no", "about 30 seconds"},
		{"appendfsync", "always", "a crash loses nothing"},
		{"no-appendfsync-on-rewrite", "yes", "during a rewrite"},
	} {
		server.Do("CONFIG", "SET", step.key, step.value)
		crash := f.assessment("crash")
		f.Contains(crash.Text, step.says)
		f.Equal(step.value != "always", crash.Risky, crash.Text)
	}
	f.Contains(guest.assessment("crash").Text, "does not show its appendfsync")
}

func TestAssessmentSaysWhatBlocksNewJobs(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	f := server{url: redis.URL, options: []tasks.Option{tasks.WithReplicas(1)}}.fixture(t)
	f.True(f.assessment("failover").Blocked)
	f.False(f.assessment("memory").Blocked)
	redis.Do("CONFIG", "SET", "maxmemory", 1)
	f.True(f.assessment("memory").Blocked)
}

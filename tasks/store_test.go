package tasks_test

import (
	"net"
	"testing"

	miniserver "github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestLostRepliesChangeNothingTwice(t *testing.T) {
	t.Parallel()
	proxy := testbed.StartProxy(t, testbed.StartRedis(t).Addr)
	f := newFixture(t, "redis://"+proxy.Addr)
	// The first round loads the scripts, so that in the second the lost reply is that of the work.
	for _, lose := range []func(){func() {}, proxy.DropNextReply} {
		lose()
		f.addJob(tasks.NewJob{ID: guid, Type: new("Ocr"), UserToken: new("user")})
		lose()
		second := f.add("Ocr")
		f.Equal([]string{guid, second}, f.listed("user"))
		lose()
		run := f.claim("Ocr")
		lose()
		f.True(f.finish(run, failed))
		f.Equal(1, f.get(guid).Attempts)
		lose()
		f.True(f.abort(guid))
		lose()
		f.Equal("Video", *f.reset(guid, tasks.Changes{Type: "Video"}))
		for _, id := range []string{guid, second} {
			lose()
			f.NoError(f.store.Delete(f.ctx, id))
		}
	}
	f.checkIntegrity()
}

func TestStoreThatIsDownIsUnavailable(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := newFixture(t, server.URL)
	server.Kill()
	_, err := f.store.Add(f.ctx, tasks.NewJob{})
	f.ErrorIs(err, tasks.ErrUnavailable)
	_, err = f.store.Get(f.ctx, guid)
	f.ErrorIs(err, tasks.ErrUnavailable)
	_, err = tasks.Open(f.ctx, "redis://:secret@"+server.Addr, tasks.DefaultLimits)
	f.ErrorContains(err, server.Addr)
	f.NotContains(err.Error(), "secret")

	server.Start()
	f.until("it works again", func() bool { _, err := f.store.Add(f.ctx, tasks.NewJob{}); return err == nil })
}

func TestNewerFormatIsRefused(t *testing.T) {
	conform(t, func(f *fixture) {
		f.NoError(f.store.Redis().HSet(f.ctx, "jobgate:state", "format", 2).Err())
		_, err := tasks.Open(f.ctx, f.url, tasks.DefaultLimits, f.options...)
		f.ErrorContains(err, "format 2")
	})
}

func TestClusterIsRefused(t *testing.T) {
	t.Parallel()
	_, err := tasks.Open(t.Context(), testbed.StartRedis(t, "--cluster-enabled", "yes").URL, tasks.DefaultLimits)
	require.ErrorContains(t, err, "Redis Cluster")
}

func TestRedisFromBeforeHelloIsRefusedByItsVersion(t *testing.T) {
	t.Parallel()
	old, err := miniserver.NewServer("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(old.Close)
	require.NoError(t, old.Register("INFO", func(peer *miniserver.Peer, _ string, _ []string) {
		peer.WriteBulk("# Server\r\nredis_version:5.0.14\r\n")
	}))
	_, err = tasks.Open(t.Context(), "redis://"+old.Addr().String(), tasks.DefaultLimits)
	require.ErrorContains(t, err, "needs Redis 6.2 or later, and this is 5.0.14")
}

func TestBadURLKeepsItsPasswordToItself(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"redis://:se%cret@127.0.0.1", "http://:secret@127.0.0.1", "redis://:secret@127.0.0.1/x"} {
		_, err := tasks.Open(t.Context(), url, tasks.DefaultLimits)
		require.ErrorContains(t, err, "redis URL")
		require.NotContains(t, err.Error(), "cret")
	}
}

func TestErrorsThatWaitingWillNotEndAreNotUnavailable(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("Ocr")
		f.NoError(f.store.Redis().Set(f.ctx, "asynq:{video}:pending", "another program's", 0).Err())
		_, _, wrongType := runs.Of(f.store).Claim(f.ctx, claimOf("Video"))
		f.NoError(f.store.Redis().HSet(f.ctx, "jobgate:runs", "garbled", "?").Err())
		_, scriptError := runs.Of(f.store).Renew(f.ctx, "garbled", runs.Progress{})
		for _, err := range []error{wrongType, scriptError} {
			f.ErrorIs(err, tasks.ErrRefused)
			f.NotErrorIs(err, tasks.ErrUnavailable)
		}
		f.NoError(f.store.Redis().HDel(f.ctx, "jobgate:runs", "garbled").Err())
		f.True(f.finish(run, completed), id)
	})
}

func TestWrongPasswordsAndMissingPermissionsAreNotUnavailable(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--user", "guest", "on", ">p", "~*", "&*", "+@all")
	f := newFixture(t, "redis://guest:p@"+server.Addr)
	f.ErrorIs(tryOpen(t, "redis://guest:wrong@"+server.Addr), tasks.ErrRefused)
	id := f.add("Ocr")
	for _, rule := range []string{"-hget", "-@scripting"} {
		server.Do("ACL", "SETUSER", "guest", rule)
		_, err := f.store.Wait(f.ctx, id)
		f.ErrorIs(err, tasks.ErrRefused, rule)
	}
}

func TestRedisThatCannotWriteForNowIsUnavailable(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := newFixture(t, server.URL)
	f.add("Ocr")
	run := f.claim("Ocr")
	host, port, _ := net.SplitHostPort(testbed.FreeAddr(t))
	for _, trouble := range [][2][]any{
		{{"CONFIG", "SET", "min-replicas-to-write", 1}, {"CONFIG", "SET", "min-replicas-to-write", 0}},
		{{"REPLICAOF", host, port}, {"REPLICAOF", "NO", "ONE"}},
	} {
		server.Do(trouble[0]...)
		_, err := runs.Of(f.store).Finish(f.ctx, run.Token, run.Job.ID, completed)
		f.ErrorIs(err, tasks.ErrUnavailable, trouble[0])
		f.ErrorIs(f.store.Ping(f.ctx), tasks.ErrUnavailable, trouble[0])
		server.Do(trouble[1]...)
	}
	f.True(f.finish(run, completed))
}

package tasks_test

import (
	"context"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
)

// server is a store as a test reaches it.
type server struct {
	url     string
	options []tasks.Option
	// admin may do what the URL's user may not. It is nil where that user may do all.
	admin *redis.Client
}

// kinds are the stores that conform runs a test against.
var kinds = map[string]func(*testing.T) server{
	"redis":    func(t *testing.T) server { return server{url: startRedis(t)} },
	"embedded": func(t *testing.T) server { return server{url: startEmbedded(t)} },
	"tls-acl":  (&serverPool{start: startGuarded}).lend,
	"sentinel": (&serverPool{start: startReplicated}).lend,
}

func startRedis(t *testing.T) string { return testbed.StartRedis(t).URL }

func startEmbedded(t *testing.T) string {
	store, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store.URL()
}

// startGuarded starts a Redis that wants TLS, a client certificate and the ACL user of the docs.
// It uses database 1, since Redis 6.2 wants a permission for SELECT.
func startGuarded(t testing.TB) server {
	testbed.Slow(t)
	page, err := os.ReadFile("../docs/redis.md")
	require.NoError(t, err)
	user := regexp.MustCompile(`(?m)^user jobgate .*`).Find(page)
	require.NotNil(t, user, "the docs give no ACL line")

	authority := testbed.NewAuthority(t)
	addr, args := authority.RedisArgs("127.0.0.1")
	plain := testbed.StartRedis(t, append(args, strings.Fields("--"+string(user))...)...)
	url := "rediss://jobgate:PASSWORD@" + addr + "/1"
	options, err := settings.Redis{URL: url, TLS: settings.RedisTLS{CAFile: authority.File, CertFile: authority.Issue("jobgate")}}.Options()
	require.NoError(t, err)
	return server{url: url, options: options, admin: adminOf(t, plain, 1)}
}

func startReplicated(t testing.TB) server {
	group := testbed.StartSentinel(t)
	group.Relax()
	return server{url: group.URL, options: []tasks.Option{tasks.WithReplicas(1)}, admin: adminOf(t, group.Primary(), 0)}
}

func adminOf(t testing.TB, server *testbed.Redis, database int) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, DB: database, Protocol: 2, ReadTimeout: testbed.Timeout})
	t.Cleanup(func() { client.Close() })
	return client
}

// serverPool lends servers that are slow to start, each to one test at a time: tests in
// two databases of one server would hear each other's notices.
type serverPool struct {
	start func(testing.TB) server

	mu   sync.Mutex
	free []server
}

func (s *serverPool) lend(t *testing.T) server {
	lent, ok := s.take()
	if !ok {
		lent = s.start(lasting{t})
	}
	require.NoError(t, lent.admin.FlushAll(t.Context()).Err())
	t.Cleanup(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.free = append(s.free, lent)
	})
	return lent
}

func (s *serverPool) take() (lent server, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ok = len(s.free) > 0; ok {
		lent, s.free = s.free[0], s.free[1:]
	}
	return lent, ok
}

// lasting is a test whose servers and folders stay until all tests have ended.
type lasting struct{ testing.TB }

var leftovers struct {
	sync.Mutex
	cleanups []func()
}

func (lasting) Cleanup(cleanup func()) {
	leftovers.Lock()
	defer leftovers.Unlock()
	leftovers.cleanups = append(leftovers.cleanups, cleanup)
}

func (l lasting) TempDir() string {
	dir, err := os.MkdirTemp("", "jobgate-test")
	require.NoError(l, err)
	l.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// wholeRun runs the tests, and then clears away what lasted.
type wholeRun struct{ *testing.M }

func (m wholeRun) Run() int {
	code := m.M.Run()
	for _, cleanup := range slices.Backward(leftovers.cleanups) {
		cleanup()
	}
	return code
}

// keysAsAdmin is a hook that lets a test list the keys, which the store's own user may not.
type keysAsAdmin struct{ admin *redis.Client }

func (k keysAsAdmin) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if command.Name() == "keys" {
			return k.admin.Process(ctx, command)
		}
		return next(ctx, command)
	}
}

func (keysAsAdmin) DialHook(next redis.DialHook) redis.DialHook { return next }

func (keysAsAdmin) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

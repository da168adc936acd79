// Package gatewaytest starts a gateway inside a test.
package gatewaytest

import (
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway"
	"github.com/jobgate/jobgate/gateway/access/admintoken"
	"github.com/jobgate/jobgate/gateway/access/login"
	"github.com/jobgate/jobgate/gateway/workerservice"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
)

const folder = "/LEADTOOLSJobProcessorServices/"

// Gateway is a running gateway that belongs to one test.
type Gateway struct {
	URL        string // such as http://127.0.0.1:41234
	JobService string // the address of JobService.svc, in the vendor's usual folder
	// WorkerService is closed unless a change sets Gateway.WorkerService.
	WorkerService string
	AdminToken    string // for "Authorization: Bearer"
	LoginLink     string // signs a browser in
	Store         *tasks.Store
	// Stop returns when the gateway has stopped. The end of the test calls it too.
	Stop func()

	log logged
}

// Log returns what the gateway has logged so far.
func (g *Gateway) Log() string {
	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	return g.log.text.String()
}

type logged struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logged) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// Start serves on a free loopback port, with the default settings after the
// given changes. Unless one sets Redis.URL, the gateway gets an embedded store.
func Start(t testing.TB, changes ...func(*settings.Config)) *Gateway {
	t.Helper()
	return StartAs(t, nil, changes...)
}

// StartAs is Start with a site's contract, unless that is nil, at WorkerService.svc.
func StartAs(t testing.TB, contract workerservice.SiteContract, changes ...func(*settings.Config)) *Gateway {
	t.Helper()
	g := &Gateway{}
	config, log := settings.Default(), slog.New(slog.NewTextHandler(io.MultiWriter(t.Output(), &g.log), nil))
	config.DataDir = t.TempDir()
	for _, change := range changes {
		change(config)
	}
	if config.Redis.URL == "" {
		own, err := embedded.Open(config.DataDir, log)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, own.Close()) })
		config.Redis.URL = own.URL()
	}
	store, err := tasks.Open(t.Context(), config.Redis.URL, config.Limits.Limits, tasks.WithDataLoss(true))
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })

	token, err := admintoken.Open(t.Context(), config, store, log)
	require.NoError(t, err)
	server, err := gateway.New(config, store, token.Current, log)
	require.NoError(t, err)
	if contract != nil {
		server.Adopt(contract)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, listener) }()

	g.URL, g.Store, g.AdminToken = server.Scheme()+"://"+listener.Addr().String(), store, token.Current()
	g.JobService, g.WorkerService = g.URL+folder+"JobService.svc", g.URL+folder+"WorkerService.svc"
	g.LoginLink = login.Link(g.URL, g.AdminToken)
	g.Stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-served)
	})
	t.Cleanup(g.Stop)
	return g
}

// On is the change that puts a gateway on the Redis at a URL.
func On(redisURL string) func(*settings.Config) {
	return func(config *settings.Config) { config.Redis.URL = redisURL }
}

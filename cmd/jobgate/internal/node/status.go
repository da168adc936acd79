package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/access/admintoken"
	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/gateway/metrics"
	"github.com/jobgate/jobgate/gateway/probes"
	"github.com/jobgate/jobgate/tasks/admin"
)

// tokenEvery is how soon a daemon follows a change of the admin token.
const tokenEvery = 5 * time.Second

// status answers probes and scrapes for a daemon that has no gateway beside it.
type status struct {
	node     *Node
	listener net.Listener
	ping     func(context.Context) error
	token    string
	guard    atomic.Pointer[access.Guard]
}

// openStatus does nothing unless workerd.listen is set.
func (n *Node) openStatus(ctx context.Context, ping func(context.Context) error) error {
	if n.config.Workerd.Listen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", n.config.Workerd.Listen)
	if err != nil {
		return fmt.Errorf("workerd.listen: %w", err)
	}
	n.status = &status{node: n, listener: listener, ping: ping}
	n.status.followToken(ctx)
	return nil
}

// followToken keeps the last admin token while it finds none. It does not save the
// store's in data_dir, where the machine's jobs could read it.
func (s *status) followToken(ctx context.Context) {
	n := s.node
	token, err := admintoken.Local(n.config)
	if n.store != nil && n.config.Gateway.AdminToken == "" {
		// A store that has lost its data gets the old token back, or all sessions would end.
		token, err = admin.Of(n.store).ShareAdminToken(ctx, cmp.Or(s.token, rand.Text()), false)
	}
	if s.guard.Load() == nil || err == nil && token != s.token {
		s.token = token
		s.guard.Store(access.MetricsGuard(n.config, token, n.log))
	}
}

// run serves until ctx ends. The daemon is not ready once taking has ended.
func (s *status) run(ctx, taking context.Context) error {
	figures := metrics.WorkerHandler(s.ping, s.node.Daemon.Metrics())
	mux := http.NewServeMux()
	probes.Mount(mux, s.ping, taking.Done())
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { s.guard.Load().Before(figures).ServeHTTP(w, r) })
	server := limits.Server{Handler: mux, Limits: s.node.config.Limits, Log: s.node.log}

	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error { return server.Serve(ctx, s.listener) })
	for {
		select {
		case <-time.After(tokenEvery):
			s.followToken(ctx)
		case <-ctx.Done():
			return serving.Wait()
		}
	}
}

// Package node wires the parts of one jobgate process together: the store, the
// gateway, the worker daemon, or some of them.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/gateway"
	"github.com/jobgate/jobgate/gateway/access/admintoken"
	"github.com/jobgate/jobgate/gateway/central"
	"github.com/jobgate/jobgate/gateway/schedules"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd"
	"github.com/jobgate/jobgate/workerd/remote"
)

// Role says which parts a process runs. It is also the name of its command.
type Role string

// The roles. Only Serve may hold the embedded store.
const (
	Serve   Role = "serve"
	Gateway Role = "gateway"
	Workerd Role = "workerd"
)

// Node is a process's parts, opened and ready to run.
type Node struct {
	// Daemon is nil in the role Gateway.
	Daemon *workerd.Daemon
	// Listener is nil in the role Workerd.
	Listener net.Listener
	// Reload, if it is set before Run, makes the node read its settings at once.
	Reload <-chan os.Signal

	config    *settings.Config
	log       *slog.Logger
	embedded  *embedded.Store
	store     *tasks.Store // nil if there is a remote one
	remote    *remote.Store
	token     *admintoken.Keeper
	gateway   *gateway.Gateway
	publisher *central.Publisher
	status    *status
	cutover   standIn
	// After the start, only the watcher of the settings uses these two.
	scheduler     *schedules.Scheduler
	stopSchedules func()
	// background is work that runs until the daemon has drained.
	background []func(context.Context) error
}

// Open does all that can fail at a start. Call Run next, which also closes the node.
func Open(ctx context.Context, role Role, config *settings.Config, log *slog.Logger) (_ *Node, err error) {
	if role == Workerd && len(config.Workerd.Handlers) == 0 {
		return nil, errors.New("workerd has nothing to run: list its programs under workerd.handlers")
	}
	n := &Node{config: config, log: log}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.close())
		}
	}()
	if role != Gateway && config.Workerd.GatewayURL != "" {
		return n, n.openRemote(ctx, role)
	}
	if err := n.openStore(ctx, role); err != nil {
		return nil, err
	}
	if role != Gateway {
		n.Daemon = workerd.New(n.config, workerd.Direct(n.store), log)
	}
	if role == Workerd {
		return n, n.openStatus(ctx, n.store.Ping)
	}
	return n, n.openGateway(ctx)
}

// openRemote makes a daemon that reaches no store.
func (n *Node) openRemote(ctx context.Context, role Role) (err error) {
	if role != Workerd {
		return errors.New("serve works on the store itself: unset workerd.gateway_url, or run `jobgate workerd`")
	}
	if n.remote, err = remote.New(n.config.Workerd.GatewayURL, n.config.Limits.Limits); err == nil {
		err = n.remote.Ping(ctx)
	}
	if err != nil {
		return fmt.Errorf("no gateway to reach at workerd.gateway_url: %w", err)
	}
	n.Daemon = workerd.New(n.config, n.remote, n.log)
	return n.openStatus(ctx, n.remote.Ping)
}

func (n *Node) openGateway(ctx context.Context) (err error) {
	if n.token, err = admintoken.Open(ctx, n.config, n.store, n.log); err != nil {
		return err
	}
	var collectors []prometheus.Collector
	if n.Daemon != nil {
		collectors = append(collectors, n.Daemon.Metrics())
	}
	if n.gateway, err = gateway.New(n.config, n.store, n.token.Current, n.log, collectors...); err != nil {
		return err
	}
	for _, open := range []func(context.Context) error{n.adoptContract, n.openCutover, n.openSchedules, n.openRetention} {
		if err := open(ctx); err != nil {
			return err
		}
	}
	if n.Listener, err = net.Listen("tcp", n.config.Gateway.Listen); err != nil {
		return fmt.Errorf("gateway.listen: %w", err)
	}
	workers := n.config.Workers
	if workers == nil && n.embedded != nil {
		// Settings in the store can only be from an earlier start of this process.
		workers = &settings.Workers{}
	}
	n.publisher, err = central.NewPublisher(ctx, n.store, workers, n.log)
	return err
}

// Run works until ctx ends or a part fails. The daemon stops first, so that
// clients can follow their jobs while it drains.
func (n *Node) Run(ctx context.Context) error {
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRest()
	parts, first := errgroup.WithContext(ctx)
	parts.Go(func() error {
		defer stopRest()
		if n.Daemon != nil {
			return n.Daemon.Run(first)
		}
		// A daemon does this for itself, but workers over SOAP cannot.
		workers.Of(n.store).AbortCancelled(first)
		return nil
	})
	if n.store != nil {
		parts.Go(func() error { return maintenance.New(n.store, n.config.Workerd.Lease, n.log).Run(rest) })
	}
	parts.Go(func() error { return n.watchSettings(rest) })
	for _, run := range n.background {
		parts.Go(func() error { return run(rest) })
	}
	ready := n.log
	if n.gateway != nil {
		parts.Go(func() error { return n.publisher.Run(rest) })
		parts.Go(func() error { return n.gateway.Serve(rest, n.Listener) })
		parts.Go(func() error { return n.token.Run(rest) })
		ready = ready.With("job_service", n.JobServiceURL(), "dashboard", n.dashboardURL()+"/", "token_in", n.token.Whereabouts())
	}
	if n.status != nil {
		parts.Go(func() error { return n.status.run(rest, first) })
		ready = ready.With("listen", n.status.listener.Addr().String())
	}
	if n.embedded != nil {
		parts.Go(func() error { return n.embedded.Run(rest) })
	}
	ready.Info("jobgate is ready")
	<-first.Done()
	n.log.Info("jobgate is stopping")
	// A store that has failed gives its error to both.
	return cmp.Or(parts.Wait(), n.close())
}

// JobServiceURL is the address that the gateway listens on for SOAP clients.
func (n *Node) JobServiceURL() string {
	return n.gateway.Scheme() + "://" + n.Listener.Addr().String() + "/JobService.svc"
}

func (n *Node) close() error {
	if n.Listener != nil {
		n.Listener.Close()
	}
	if n.remote != nil {
		n.remote.Close()
	}
	if n.store != nil {
		n.store.Close()
	}
	if n.embedded != nil {
		return n.embedded.Close()
	}
	return nil
}

// Package gateway is jobgate's HTTP server. It keeps no state, so any number of
// gateways can stand in front of one store.
package gateway

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/gateway/workerservice"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

// stopGrace is what calls in progress get when the gateway stops.
const stopGrace = 15 * time.Second

// Gateway serves the jobs of one store.
type Gateway struct {
	config  *settings.Config
	tls     *tls.Config // nil for plain HTTP
	handler http.Handler
	adopt   func(workerservice.SiteContract)
	cutover cutover
	log     *slog.Logger
	// stopping ends the calls that would otherwise wait as long as their callers like.
	stopping context.Context
	stop     context.CancelFunc
}

// New refuses settings under which anybody could reach the jobs. adminToken
// gives the current token. The collectors join those of /metrics.
func New(config *settings.Config, store *tasks.Store, adminToken func() string, log *slog.Logger, collectors ...prometheus.Collector) (_ *Gateway, err error) {
	g := &Gateway{config: config, log: log}
	g.stopping, g.stop = context.WithCancel(context.Background())
	if err := g.checkExposure(config.Gateway.Listen); err != nil {
		return nil, err
	}
	if config.Gateway.TLS.CertFile != "" {
		if g.tls, err = newTLS(config.Gateway.TLS, log); err != nil {
			return nil, err
		}
	}
	g.handler = g.routes(store, adminToken, collectors)
	return g, nil
}

func (g *Gateway) checkExposure(address string) error {
	if !g.config.Gateway.JobService.IsSet() && access.BeyondLoopback(address) {
		return fmt.Errorf("the gateway would listen on %s, beyond loopback, and SOAP callers are anonymous: "+
			"list the networks that may call in gateway.job_service.allow, or credentials in gateway.job_service.users", address)
	}
	return nil
}

// Adopt makes WorkerService.svc serve a site's own contract. Call it before Serve.
func (g *Gateway) Adopt(contract workerservice.SiteContract) { g.adopt(contract) }

// Scheme is what the gateway speaks: "http" or "https".
func (g *Gateway) Scheme() string {
	if g.tls != nil {
		return "https"
	}
	return "http"
}

// Serve answers on a listener, which it closes. When ctx ends, it finishes the
// calls in progress and returns nil. A gateway serves only once.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	address := listener.Addr().String()
	if err := g.checkExposure(address); err != nil {
		listener.Close()
		return err
	}
	if g.tls == nil && access.BeyondLoopback(address) {
		g.log.Warn("tokens, passwords and jobs cross the network in clear text; set gateway.tls.cert_file and key_file", "listen", address)
	}
	// A gateway's live heap is tiny, so under load the collector would hardly
	// rest. Untouched, this takes no memory itself.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	context.AfterFunc(ctx, g.stop)
	return limits.Server{Handler: g.handler, TLS: g.tls, Limits: g.config.Limits, Grace: stopGrace, Log: g.log}.Serve(ctx, listener)
}

package conn

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Options are what tasks.Option sets.
type Options struct {
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	Replicas int
	Lease    time.Duration
	TLS      *tls.Config
	// AcceptDataLoss is nil in a client that leaves the choice to the store's gateways and workers.
	AcceptDataLoss *bool
}

// secure returns the TLS settings for a URL that has asked for some, or none.
// Without a server name, each server must prove the address at which it is dialled.
func (o Options) secure(asked *tls.Config) (*tls.Config, error) {
	switch {
	case asked == nil && o.TLS != nil:
		return nil, errors.New("TLS settings need a URL that starts with rediss://")
	case asked == nil:
		return nil, nil
	}
	config := &tls.Config{}
	if o.TLS != nil {
		config = o.TLS.Clone()
	}
	config.InsecureSkipVerify = config.InsecureSkipVerify || asked.InsecureSkipVerify
	return config, nil
}

// endpoint is what a URL names.
type endpoint struct {
	// connect makes a client with a pool of at least the given size (0: as the URL says).
	connect func(poolSize int) *redis.Client
	// where is the address without its secrets.
	where    string
	sentinel bool
}

func parseURL(redisURL string, chosen Options) (endpoint, error) {
	parsed, err := url.Parse(redisURL)
	if err != nil {
		// The parser's message would repeat the password.
		return endpoint{}, errors.New("not a URL; write special characters in a password as %XX")
	}
	e := endpoint{where: parsed.Host + parsed.Path, sentinel: parsed.Query().Has("master_name")}
	// RESP2 needs no check for pushed messages on each reply. One dial per try
	// makes a store that is down a quick error.
	const protocol, dials = 2, 1
	if e.sentinel {
		base, err := redis.ParseFailoverURL(redisURL)
		if err != nil {
			return e, err
		}
		if base.ReplicaOnly || base.RouteByLatency || base.RouteRandomly {
			return e, errors.New("jobgate works on the primary alone: remove replica_only, route_by_latency and route_randomly")
		}
		e.connect = func(poolSize int) *redis.Client {
			o := *base
			o.Protocol, o.DialerRetries, o.DisableIdentity, o.ContextTimeoutEnabled = protocol, dials, true, true
			o.PoolSize = max(o.PoolSize, poolSize)
			return redis.NewFailoverClient(&o)
		}
		base.TLSConfig, err = chosen.secure(base.TLSConfig)
		return e, err
	}
	base, err := redis.ParseURL(redisURL)
	if err != nil {
		return e, err
	}
	e.connect = func(poolSize int) *redis.Client {
		o := *base
		o.Protocol, o.DialerRetries, o.DisableIdentity, o.ContextTimeoutEnabled = protocol, dials, true, true
		o.PoolSize = max(o.PoolSize, poolSize)
		o.Dialer = chosen.Dial
		o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
		return redis.NewClient(&o)
	}
	base.TLSConfig, err = chosen.secure(base.TLSConfig)
	return e, err
}

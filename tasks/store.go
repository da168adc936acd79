// Package tasks is jobgate's Go client. It adds jobs, and reads, follows, aborts, resets
// and deletes them, straight in the Redis that stores them. Start with [Open], [Store.Add]
// and [Store.Wait].
//
// Each job is an Asynq task. Each change is one Lua script, so it is atomic, runs on
// Redis's clock and is safe to send twice.
//
// The packages under this one serve jobgate's own gateways and workers, and may change
// in any release.
package tasks

import (
	"context"
	"crypto/tls"
	"embed"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/internal/conn"
)

//go:embed *.lua
var scripts embed.FS

// Store is a connection to the jobs in one Redis database. It is safe for
// concurrent use.
type Store struct {
	conn    *conn.Conn
	limits  Limits
	watches watches
	adds    conn.Combiner[batch, error]
	gets    conn.Combiner[string, any]
}

// Open connects to the Redis at a redis://, rediss:// or unix:// URL. With a
// master_name parameter the URL names a Sentinel, and addr parameters name more.
// It refuses a Redis that can evict keys, or that would lose its jobs in a crash.
func Open(ctx context.Context, redisURL string, limits Limits, choices ...Option) (*Store, error) {
	return open(ctx, redisURL, limits, choices, true)
}

// Inspect is Open for a caller that only reads: it leaves an empty database empty,
// and accepts a Redis that would lose its jobs in a crash.
func Inspect(ctx context.Context, redisURL string, limits Limits, choices ...Option) (*Store, error) {
	return open(ctx, redisURL, limits, choices, false)
}

func open(ctx context.Context, redisURL string, limits Limits, choices []Option, willWrite bool) (*Store, error) {
	var chosen conn.Options
	for _, choose := range choices {
		choose(&chosen)
	}
	c, err := conn.Open(ctx, redisURL, chosen, willWrite)
	if err != nil {
		return nil, err
	}
	s := &Store{conn: c, limits: limits}
	s.adds.Send = s.addBatches
	s.gets.Send = func(ctx context.Context, ids []string) ([]any, error) { return s.getJobs(ctx, 0, ids) }
	return s, nil
}

// Close ends all waits and closes the connections.
func (s *Store) Close() error { return s.conn.Close() }

// Ping reports whether the store answers, and takes writes. It changes nothing.
func (s *Store) Ping(ctx context.Context) error { return s.conn.Ping(ctx) }

// Limits returns the limits that the store was opened with.
func (s *Store) Limits() Limits { return s.limits }

// Redis returns the store's client, for Asynq's Client and Inspector. Do not close it.
func (s *Store) Redis() *redis.Client { return s.conn.Redis }

// Conn is for the packages under this one.
func (s *Store) Conn() *conn.Conn { return s.conn }

// Option is a choice about a store that its URL cannot hold.
type Option func(*conn.Options)

// WithDataLoss says whether to accept a Redis that has neither an append-only file nor a
// replica. Without this option, Open accepts one only if a process with it has done so before.
func WithDataLoss(accept bool) Option { return func(o *conn.Options) { o.AcceptDataLoss = &accept } }

// WithReplicas makes each change wait until so many replicas have it.
func WithReplicas(count int) Option { return func(o *conn.Options) { o.Replicas = count } }

// WithLease keeps a wait for replicas well within the workers' lease, which would
// otherwise run out before a claim is answered.
func WithLease(lease time.Duration) Option { return func(o *conn.Options) { o.Lease = lease } }

// WithTLS gives a rediss:// URL its authorities, client certificate or server name.
func WithTLS(config *tls.Config) Option { return func(o *conn.Options) { o.TLS = config } }

// WithDialer makes the connections to a redis:// URL. The embedded store has one that checks who listens.
func WithDialer(dial func(ctx context.Context, network, address string) (net.Conn, error)) Option {
	return func(o *conn.Options) { o.Dial = dial }
}

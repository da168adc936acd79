// Package conn is the connection to Redis that the packages of tasks share. It checks the
// server, runs scripts, waits for replicas, watches memory, and adopts plain Asynq tasks.
package conn

import (
	"context"
	"embed"
	"fmt"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

var openScript = NewScript(scripts, "open", Transient)

// formatVersion is the version of the stored layout.
const formatVersion = 1

// Conn is a pool of connections to one database. It is safe for concurrent use.
type Conn struct {
	Redis      *redis.Client
	sentinel   bool
	isEmbedded bool
	// acceptDataLoss allows a Redis that would lose its jobs in a crash.
	acceptDataLoss bool
	// Created is when the store was first used, in microseconds. It changes if the store loses its data.
	Created atomic.Int64

	replicas replicas
	Headroom headroom
	streams  requestStreams
	Waits    *waits
}

// Open connects. Unless willWrite is set, it leaves an empty database empty, and accepts one that a crash would lose.
func Open(ctx context.Context, redisURL string, chosen Options, willWrite bool) (*Conn, error) {
	at, err := parseURL(redisURL, chosen)
	if err != nil {
		return nil, fmt.Errorf("redis URL: %w", err)
	}
	c := &Conn{Redis: at.connect(0), sentinel: at.sentinel, Waits: newWaits(at.connect(maxWaits))}
	if at.sentinel {
		follow := &primary{}
		c.Redis.AddHook(follow)
		c.Waits.redis.AddHook(follow)
	}
	c.replicas.need, c.replicas.timeout = chosen.Replicas, replicaTimeout
	if chosen.Lease > 0 {
		c.replicas.timeout = min(replicaTimeout, chosen.Lease/3)
	}
	c.Headroom.readings.Send, c.Headroom.largeAdd = c.readMemory, make(chan struct{}, 1)
	if err := c.prepare(ctx, chosen, willWrite); err != nil {
		c.Close()
		return nil, fmt.Errorf("store at %s: %w", at.where, err)
	}
	return c, nil
}

// prepare writes nothing to a Redis that it refuses.
func (c *Conn) prepare(ctx context.Context, chosen Options, willWrite bool) error {
	info, err := c.checkServer(ctx)
	if err != nil {
		return err
	}
	c.isEmbedded = info["redis_version"] == "embedded"
	stored, err := c.Run(ctx, openScript, "format", 0, "accept_data_loss", false)
	if err != nil {
		return err
	}
	if format := resp.Text(stored, 0); resp.ParseInt(format) > formatVersion {
		return fmt.Errorf("its jobs are in format %s, and this jobgate reads up to format %d: upgrade jobgate", format, formatVersion)
	}
	if c.acceptDataLoss = resp.Text(stored, 1) != ""; chosen.AcceptDataLoss != nil {
		c.acceptDataLoss = *chosen.AcceptDataLoss
	}
	if !willWrite {
		return nil
	}
	if err := c.checkDurability(info); err != nil {
		return err
	}
	return c.Initialize(ctx)
}

// Initialize marks an empty store as jobgate's.
func (c *Conn) Initialize(ctx context.Context) error {
	stored, err := c.Run(ctx, openScript, "format", formatVersion, "accept_data_loss", c.acceptDataLoss)
	if err == nil {
		c.Created.Store(resp.ParseInt(resp.Text(stored, 2)))
	}
	return err
}

// Close ends all waits and closes the connections.
func (c *Conn) Close() error {
	c.Waits.close()
	return c.Redis.Close()
}

// Ping reports whether the store answers, and takes writes. It changes nothing.
func (c *Conn) Ping(ctx context.Context) error {
	return StoreError(c.Redis.Del(ctx, absentKey).Err())
}

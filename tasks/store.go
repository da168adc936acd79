package tasks

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// formatVersion is the version of the stored layout.
const formatVersion = 1

var openScript = newScript("open")

// Store is a connection to the jobs in one Redis database. It is safe for
// concurrent use.
type Store struct {
	*connection
	// guard narrows changes to some jobs, as find_in reads it. Empty lets them apply to any.
	guard string
}

// connection is what a store shares with its guarded views.
type connection struct {
	redis      *redis.Client
	sentinel   bool
	isEmbedded bool
	// acceptDataLoss allows a Redis that would lose its jobs in a crash.
	acceptDataLoss bool
	// created is when the store was first used, in microseconds. It changes if the store loses its data.
	created atomic.Int64

	replicas replicas
	headroom headroom
	limits   Limits
	lanes    lanes
	waits    *waits
	watches  watches
	adds     combiner[batch, error]
	gets     combiner[string, any]
}

// Open connects to the Redis at a redis://, rediss:// or unix:// URL. With a
// master_name parameter the URL names a Sentinel, and addr parameters name more.
// It refuses a Redis that can evict keys, or that would lose its jobs in a crash.
func Open(ctx context.Context, redisURL string, limits Limits, choices ...Option) (*Store, error) {
	return open(ctx, redisURL, limits, choices, true)
}

// Inspect is Open for a caller that only reads: it leaves an empty database empty,
// and leaves it to Assess to say that a crash would lose the jobs.
func Inspect(ctx context.Context, redisURL string, limits Limits, choices ...Option) (*Store, error) {
	return open(ctx, redisURL, limits, choices, false)
}

func open(ctx context.Context, redisURL string, limits Limits, choices []Option, willWrite bool) (*Store, error) {
	var chosen options
	for _, choose := range choices {
		choose(&chosen)
	}
	at, err := parseURL(redisURL, chosen)
	if err != nil {
		return nil, fmt.Errorf("redis URL: %w", err)
	}
	s := &Store{connection: &connection{redis: at.connect(0), sentinel: at.sentinel, limits: limits, waits: newWaits(at.connect(maxWaits))}}
	if at.sentinel {
		follow := &primary{}
		s.redis.AddHook(follow)
		s.waits.redis.AddHook(follow)
	}
	s.replicas.need, s.replicas.patience = chosen.replicas, replicaPatience
	if chosen.lease > 0 {
		s.replicas.patience = min(replicaPatience, chosen.lease/3)
	}
	s.headroom.readings.send, s.headroom.largeAdd = s.readMemory, make(chan struct{}, 1)
	s.adds.send = s.addBatches
	s.gets.send = func(ctx context.Context, ids []string) ([]any, error) { return s.getJobs(ctx, 0, ids) }
	if err := s.prepare(ctx, chosen, willWrite); err != nil {
		s.Close()
		return nil, fmt.Errorf("store at %s: %w", at.where, err)
	}
	return s, nil
}

// prepare writes nothing to a Redis that it refuses.
func (s *Store) prepare(ctx context.Context, chosen options, willWrite bool) error {
	info, err := s.checkServer(ctx)
	if err != nil {
		return err
	}
	s.isEmbedded = info["redis_version"] == "embedded"
	stored, err := s.run(ctx, openScript, "format", 0, "accept_data_loss", false)
	if err != nil {
		return err
	}
	if format := textAt(stored, 0); number(format) > formatVersion {
		return fmt.Errorf("its jobs are in format %s, and this jobgate reads up to format %d: upgrade jobgate", format, formatVersion)
	}
	if s.acceptDataLoss = textAt(stored, 1) != ""; chosen.acceptDataLoss != nil {
		s.acceptDataLoss = *chosen.acceptDataLoss
	}
	if !willWrite {
		return nil
	}
	if err := s.checkDurability(info); err != nil {
		return err
	}
	return s.initialize(ctx)
}

// initialize marks an empty store as jobgate's.
func (s *Store) initialize(ctx context.Context) error {
	stored, err := s.run(ctx, openScript, "format", formatVersion, "accept_data_loss", s.acceptDataLoss)
	if err == nil {
		s.created.Store(number(textAt(stored, 2)))
	}
	return err
}

// Close ends all waits and closes the connections.
func (s *Store) Close() error {
	s.waits.close()
	return s.redis.Close()
}

// Ping reports whether the store answers, and takes writes. It changes nothing.
func (s *Store) Ping(ctx context.Context) error {
	return storeError(s.redis.Del(ctx, absentKey).Err())
}

// Limits returns the limits that the store was opened with.
func (s *Store) Limits() Limits { return s.limits }

// Redis returns the store's client, for Asynq's Client and Inspector. Do not close it.
func (s *Store) Redis() *redis.Client { return s.redis }

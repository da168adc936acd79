// Package central publishes a gateway's worker settings through the store, where
// every worker daemon follows them.
package central

import (
	"context"
	"log/slog"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// checkEvery bounds how long a store that lost the settings goes without them.
const checkEvery = 5 * time.Second

// Publisher keeps the store supplied with worker settings.
type Publisher struct {
	store   *tasks.Store
	log     *slog.Logger
	changes chan *settings.Workers

	workers *settings.Workers
	// owed says that the store has not had these settings yet. After that they only
	// fill a gap, so that two gateways with different files do not keep overwriting each other.
	owed bool
}

// NewPublisher publishes the first settings, if there are any, before it returns.
func NewPublisher(ctx context.Context, store *tasks.Store, workers *settings.Workers, log *slog.Logger) (*Publisher, error) {
	p := &Publisher{store: store, log: log, changes: make(chan *settings.Workers, 1), workers: workers, owed: true}
	return p, p.publish(ctx)
}

// Set replaces the settings. Only one goroutine may call it.
func (p *Publisher) Set(workers *settings.Workers) {
	select {
	case <-p.changes:
	default:
	}
	p.changes <- workers
}

// Run publishes each change until ctx ends. It outlasts outages of the store.
func (p *Publisher) Run(ctx context.Context) error {
	for {
		select {
		case p.workers = <-p.changes:
			p.owed = true
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return nil
		}
		if err := p.publish(ctx); err != nil && p.owed && ctx.Err() == nil {
			p.log.Warn("cannot publish the worker settings yet", "error", err)
		}
	}
}

func (p *Publisher) publish(ctx context.Context) error {
	if p.workers == nil {
		return nil
	}
	if err := workers.Of(p.store).PublishSettings(ctx, p.workers.Encode(), p.owed); err != nil {
		return err
	}
	p.owed = false
	return workers.Of(p.store).NameTypes(ctx, p.workers.TypeNames())
}

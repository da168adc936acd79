package node

import (
	"context"
	"errors"
	"sync"

	"github.com/jobgate/jobgate/gateway/schedules"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

func (n *Node) openSchedules(ctx context.Context) (err error) {
	if len(n.config.Schedules) > 0 {
		n.scheduler, err = schedules.New(ctx, n.store, n.config.Schedules, n.log)
	}
	return err
}

// runSchedules fires the scheduler's schedules until stopSchedules is called.
func (n *Node) runSchedules(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if scheduler := n.scheduler; scheduler != nil {
		running.Go(func() { _ = scheduler.Run(ctx) }) // it outlasts every error
	}
	n.stopSchedules = func() { cancel(); running.Wait() }
}

// useSchedules puts edited schedules in place of the running ones. Their next firings are in the store.
func (n *Node) useSchedules(ctx context.Context, edited []settings.Schedule) error {
	if n.gateway == nil {
		return nil
	}
	// A scheduler that cannot reach the store publishes its schedules when it can.
	scheduler, err := schedules.New(ctx, n.store, edited, n.log)
	if err != nil && !errors.Is(err, tasks.ErrUnavailable) {
		return err
	}
	n.stopSchedules()
	n.scheduler = scheduler
	n.runSchedules(ctx)
	n.log.Info("the schedules are reloaded")
	return nil
}

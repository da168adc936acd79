package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/embedded"
)

func (n *Node) openStore(ctx context.Context, role Role) (err error) {
	if role == Serve && n.config.Redis.URL == "" {
		if err := n.embedStore(); err != nil {
			return err
		}
	}
	if n.store, err = OpenStore(ctx, n.config, tasks.Open); err != nil {
		return err
	}
	assessments, err := admin.Of(n.store).Assess(ctx)
	for _, a := range assessments {
		level := slog.LevelInfo
		if a.Risky || a.Blocked {
			level = slog.LevelWarn
		}
		n.log.Log(ctx, level, a.Text, "store", a.Subject)
	}
	return err
}

func (n *Node) embedStore() (err error) {
	if n.embedded, err = embedded.Open(n.config.DataDir, n.log); err != nil {
		return err
	}
	n.log.Info("using the embedded store", "data_dir", n.config.DataDir)
	return nil
}

// Opener is tasks.Open, or tasks.Inspect for a command that only reads.
type Opener func(context.Context, string, tasks.Limits, ...tasks.Option) (*tasks.Store, error)

// OpenStore connects to the configured Redis, or else to the embedded store of a
// running `jobgate serve`.
func OpenStore(ctx context.Context, config *settings.Config, open Opener) (*tasks.Store, error) {
	url := config.Redis.URL
	if url == "" {
		var err error
		if url, err = embedded.FindURL(config.DataDir); errors.Is(err, embedded.ErrNotRunning) {
			return nil, fmt.Errorf("no store to reach: set redis.url, or start `jobgate serve` with the data_dir %s (%w)", config.DataDir, err)
		} else if err != nil {
			return nil, err
		}
	}
	options, err := config.Redis.Options()
	if err != nil {
		return nil, err
	}
	if config.Redis.URL == "" {
		options = append(options, tasks.WithDialer(embedded.Dialer(config.DataDir)))
	}
	return open(ctx, url, config.Limits.Limits, append(options, tasks.WithLease(config.Workerd.Lease))...)
}

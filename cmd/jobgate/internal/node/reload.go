package node

import (
	"context"
	"strings"
	"time"

	"github.com/jobgate/jobgate/settings"
)

// watchEvery is how often the settings are read again.
const watchEvery = 500 * time.Millisecond

// watchSettings applies edits until ctx ends.
func (n *Node) watchSettings(ctx context.Context) error {
	defer n.cutover.greetings.Wait()
	defer func() { n.stopSchedules() }()
	n.cutover.greet(ctx)
	n.runSchedules(ctx)
	return settings.Watch(ctx, n.config, watchEvery, n.Reload, settings.Edits{
		Workers: n.useWorkers, Daemon: n.useHandlers, Broken: n.keepSettings,
		Schedules: func(edited []settings.Schedule) error { return n.useSchedules(ctx, edited) },
		Legacy:    func(legacy settings.Legacy) { n.useLegacy(ctx, legacy) },
		NeedsRestart: func(keys []string) {
			n.log.Warn("these settings have changed, and apply only after a restart", "keys", strings.Join(keys, " "))
		},
	})
}

func (n *Node) useWorkers(workers *settings.Workers) {
	n.log.Info("the worker settings have changed")
	if n.publisher != nil {
		n.publisher.Set(workers)
	}
	if n.Daemon != nil {
		n.Daemon.SetOwnSettings(workers)
	}
}

func (n *Node) useHandlers(config *settings.Config) {
	if n.Daemon != nil {
		n.Daemon.Reload(config)
		n.log.Info("the handlers, paths and folders are reloaded")
	}
}

func (n *Node) useLegacy(ctx context.Context, legacy settings.Legacy) {
	if n.gateway == nil {
		return
	}
	if err := n.standBefore(legacy); err != nil {
		n.keepSettings(err)
	}
	n.cutover.greet(ctx)
}

func (n *Node) keepSettings(cause error) {
	n.log.Error("keeping the last good settings", "error", cause)
}

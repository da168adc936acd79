package workerd

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks/workers"
)

const (
	heartbeatEvery = 5 * time.Second
	// listingLasts spans a few heartbeats, so one that is late does not unlist the daemon.
	listingLasts = 3 * heartbeatEvery
	// stateEvery paces the heartbeats that only tell of jobs starting and ending.
	stateEvery = 500 * time.Millisecond
)

// heartbeat tells the store the daemon's state, and applies the pause and the worker
// settings that come back.
type heartbeat struct {
	daemon  *Daemon
	version string // of the worker settings
	named   []string
	namedAt time.Time
}

func (h *heartbeat) run(ctx context.Context) {
	d := h.daemon
	var soon <-chan time.Time
	for next := time.After(0); ; {
		select {
		case <-d.heartbeatSoon:
			if soon == nil {
				soon = time.After(stateEvery)
			}
			continue
		case <-soon:
		case <-next:
		case <-d.heartbeatNow:
		case <-ctx.Done():
			unlist, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			// If this fails the listing expires by itself.
			_, _ = d.store.Heartbeat(unlist, d.State(), 0, h.version)
			return
		}
		soon, next = nil, time.After(heartbeatEvery)
		if err := cmp.Or(h.send(ctx), h.nameTypes(ctx)); err != nil {
			d.log.Debug("heartbeat failed", "error", err)
			next = time.After(time.Second)
		}
	}
}

func (h *heartbeat) send(ctx context.Context) error {
	d := h.daemon
	reply, err := d.store.Heartbeat(ctx, d.State(), listingLasts, h.version)
	if err != nil {
		return err
	}
	if reply.SettingsVersion != h.version {
		h.version = reply.SettingsVersion
		h.accept(reply.Settings)
	}

	d.mu.Lock()
	pauseChanged := d.paused != reply.Paused
	d.paused = reply.Paused
	d.mu.Unlock()
	if pauseChanged {
		d.log.Info(map[bool]string{true: "paused: taking no new jobs", false: "resumed"}[reply.Paused])
		d.wakeDispatchers()
	}
	return nil
}

func (h *heartbeat) accept(encoded []byte) {
	var workers *settings.Workers
	if len(encoded) > 0 {
		var err error
		if workers, err = settings.DecodeWorkers(encoded); err != nil {
			h.daemon.log.Error("the published worker settings cannot be read; keeping the last good ones", "error", err)
			return
		}
	}
	planner := &h.daemon.planner
	planner.change(func() { planner.published = workers })
}

func (h *heartbeat) nameTypes(ctx context.Context) error {
	names := h.daemon.planner.currentTypeNames()
	if slices.Equal(names, h.named) && time.Since(h.namedAt) < workers.NameTypesEvery {
		return nil
	}
	err := h.daemon.store.NameTypes(ctx, names)
	if err == nil {
		h.named, h.namedAt = names, time.Now()
	}
	return err
}

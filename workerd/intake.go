package workerd

import (
	"context"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/folders"
)

// intake brings the files of shared folders to the daemon's jobs.
type intake struct {
	daemon  *Daemon
	folders *folders.Set
}

func newIntake(d *Daemon) *intake {
	i := &intake{daemon: d}
	i.folders = folders.New(d.config, d.direct, d.log, i.capacity)
	return i
}

// Run polls the folders until ctx ends, and returns once the last runs' files are put away.
func (i *intake) Run(ctx context.Context) { i.folders.Run(ctx, i.awaitRuns) }

// setFolders replaces the folders, at any time. Files that were already taken are
// still processed and put away.
func (i *intake) setFolders(entries []settings.Folder) {
	// Settings refuse folders for a worker without the store.
	if i.daemon.direct != nil {
		i.folders.Update(entries)
	}
}

func (i *intake) awaitRuns() {
	for d := i.daemon; ; time.Sleep(10 * time.Millisecond) {
		d.mu.Lock()
		runs := len(d.runs)
		d.mu.Unlock()
		if runs == 0 {
			return
		}
	}
}

// capacity is how many jobs of a type should wait for this machine: one for each free
// slot, and one to follow each job that may run.
func (i *intake) capacity(jobType string) int {
	d := i.daemon
	d.mu.Lock()
	l := d.lanes[tasks.Queue(jobType)]
	d.mu.Unlock()
	if l == nil || d.isPaused() {
		return 0
	}
	switch state, _ := l.state(); state.Hold {
	case tasks.HoldNotListed, tasks.HoldBroken:
		return 0
	case "", tasks.HoldSlots:
		return 2*state.Slots - state.Running
	default:
		// Something else than its slots is the limit.
		return min(max(state.Running, 1), state.Slots)
	}
}

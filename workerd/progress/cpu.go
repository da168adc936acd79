package progress

import "time"

// busyShare is the part of one core from which a process counts as working.
// It is above zero because the timers of an idle runtime use some CPU too.
const busyShare = 0.01

// CPU follows the CPU time of a process tree.
type CPU struct {
	// UsedAt is the last sample that found any new CPU time, and BusyAt the last that found real work.
	UsedAt, BusyAt time.Time

	sampledAt time.Time
	used      time.Duration
}

// Sample records the CPU time so far. The first sample counts as work, since nothing says when that time was used.
func (c *CPU) Sample(now time.Time, used time.Duration) {
	if change := used - c.used; change > 0 {
		c.UsedAt = now
		if c.sampledAt.IsZero() || change.Seconds() >= busyShare*now.Sub(c.sampledAt).Seconds() {
			c.BusyAt = now
		}
	}
	c.sampledAt, c.used = now, used
}

package tasks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

var (
	dumpControlsScript    = newScript("dump_controls")
	restoreControlsScript = newScript("restore_controls")
)

// Controls is what a backup needs besides the jobs: what is paused, and how far each schedule has come.
type Controls struct {
	PausedQueues   []string           `json:"paused_queues,omitempty"`
	PausedMachines []string           `json:"paused_machines,omitempty"`
	Schedules      []ScheduleSnapshot `json:"schedules,omitempty"`
}

// ScheduleSnapshot is what the store knows of a schedule, and the settings do not.
type ScheduleSnapshot struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused,omitempty"`
	// Timing is the cron line and the zone that NextAt follows from.
	Timing string    `json:"timing"`
	NextAt time.Time `json:"next_at,omitzero"`
}

// DumpControls reads the controls. They include schedules that no gateway has at present.
func (s *Store) DumpControls(ctx context.Context) (c Controls, err error) {
	reply, err := s.run(ctx, dumpControlsScript)
	c.PausedQueues = slices.Sorted(slices.Values(texts(item(reply, 0))))
	c.PausedMachines = slices.Sorted(slices.Values(texts(item(reply, 1))))
	for _, row := range list(item(reply, 2)) {
		var defined Schedule
		if err := json.Unmarshal([]byte(textAt(row, 0)), &defined); err != nil {
			return c, fmt.Errorf("a stored schedule: %w", err)
		}
		c.Schedules = append(c.Schedules, ScheduleSnapshot{
			Name: defined.Name, Paused: textAt(row, 1) != "", Timing: textAt(row, 2), NextAt: instant(number(textAt(row, 3))),
		})
	}
	return c, err
}

// RestoreControls pauses what was paused, and resumes nothing. A schedule that the store
// knows already keeps its next firing. Call it before Restore, so that no paused job starts.
func (s *Store) RestoreControls(ctx context.Context, c Controls) error {
	for _, machine := range c.PausedMachines {
		if err := s.SetPaused(ctx, machine, true); err != nil {
			return err
		}
	}
	var schedules []any
	for _, schedule := range c.Schedules {
		definition, err := json.Marshal(Schedule{Name: schedule.Name})
		if err != nil {
			return err
		}
		schedules = append(schedules, "digest", digest(schedule.Name), "definition", definition,
			"paused", schedule.Paused, "timing", schedule.Timing, "next", milliseconds(schedule.NextAt))
	}
	_, err := s.run(ctx, restoreControlsScript, "queues", c.PausedQueues, "schedules", schedules)
	return err
}

package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	dumpControlsScript    = conn.NewScript(scripts, "dump_controls", conn.Transient)
	dumpOldRowsScript     = conn.NewScript(scripts, "dump_old_rows", conn.Transient)
	restoreControlsScript = conn.NewScript(scripts, "restore_controls", conn.Durable)
)

// Controls is what a backup needs besides the jobs: what is paused, and how far each schedule has come.
type Controls struct {
	PausedQueues   []string           `json:"paused_queues,omitempty"`
	PausedMachines []string           `json:"paused_machines,omitempty"`
	Schedules      []ScheduleSnapshot `json:"schedules,omitempty"`
	// OldRows are some of the notes that keep an old server's outdated rows and deleted jobs out.
	OldRows map[string]string `json:"old_rows,omitempty"`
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
	reply, err := s.conn.Run(ctx, dumpControlsScript)
	c.PausedQueues = slices.Sorted(slices.Values(resp.Texts(resp.Item(reply, 0))))
	c.PausedMachines = slices.Sorted(slices.Values(resp.Texts(resp.Item(reply, 1))))
	for _, row := range resp.List(resp.Item(reply, 2)) {
		var defined tasks.Schedule
		if err := json.Unmarshal([]byte(resp.Text(row, 0)), &defined); err != nil {
			return c, fmt.Errorf("a stored schedule: %w", err)
		}
		c.Schedules = append(c.Schedules, ScheduleSnapshot{
			Name: defined.Name, Paused: resp.Text(row, 1) != "", Timing: resp.Text(row, 2), NextAt: resp.Time(resp.ParseInt(resp.Text(row, 3))),
		})
	}
	return c, err
}

// WriteOldRows writes the notes on an old server's rows, as exports that hold no job.
// There can be millions, too many for one header.
func (s *Store) WriteOldRows(ctx context.Context, w io.Writer) error {
	noJobs := func(func(*Snapshot, error) bool) {}
	for cursor := "0"; ; {
		reply, err := s.conn.Run(ctx, dumpOldRowsScript, "cursor", cursor)
		notes := map[string]string{}
		for note := range slices.Chunk(resp.Texts(resp.Item(reply, 1)), 2) {
			notes[note[0]] = note[1]
		}
		if len(notes) > 0 {
			err = WriteWithControls(w, &Controls{OldRows: notes}, noJobs)
		}
		if cursor = resp.Text(reply, 0); err != nil || cursor == "0" {
			return err
		}
	}
}

// RestoreControls pauses what was paused, and resumes nothing. A schedule that the store
// knows already keeps its next firing. Call it before Restore, so that no paused job starts.
func (s *Store) RestoreControls(ctx context.Context, c Controls) error {
	for _, machine := range c.PausedMachines {
		if err := s.workers.SetPaused(ctx, machine, true); err != nil {
			return err
		}
	}
	var schedules, oldRows []any
	for field, value := range c.OldRows {
		oldRows = append(oldRows, "field", field, "value", value)
	}
	for _, schedule := range c.Schedules {
		definition, err := json.Marshal(tasks.Schedule{Name: schedule.Name})
		if err != nil {
			return err
		}
		schedules = append(schedules, "digest", layout.Digest(schedule.Name), "definition", definition,
			"paused", schedule.Paused, "timing", schedule.Timing, "next", resp.Milliseconds(schedule.NextAt))
	}
	_, err := s.conn.Run(ctx, restoreControlsScript, "queues", c.PausedQueues, "schedules", schedules, "old_rows", oldRows)
	return err
}

package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	listSchedulesScript   = conn.NewScript(scripts, "schedule_list", conn.Transient)
	scheduleHistoryScript = conn.NewScript(scripts, "schedule_history", conn.Transient)
	runScheduleScript     = conn.NewScript(scripts, "schedule_run", conn.NewWork)
	pauseScheduleScript   = conn.NewScript(scripts, "schedule_pause", conn.Durable)
)

var (
	// ErrNoSchedule means that no running gateway has a schedule of the name.
	ErrNoSchedule = errors.New("no such schedule")
	// ErrOverlap means that a schedule waits for an earlier job of its own.
	ErrOverlap = errors.New("the schedule allows no overlap")
)

// Schedule is a schedule as a gateway's settings define it.
type Schedule struct {
	Name      string        `json:"name"`
	Cron      string        `json:"cron"`
	TimeZone  string        `json:"time_zone"`
	Type      string        `json:"type"`
	Metadata  string        `json:"metadata,omitempty"` // empty: the handler's
	UserToken string        `json:"user_token,omitempty"`
	Overlap   bool          `json:"overlap"`
	MaxDelay  time.Duration `json:"max_delay_ns"` // 0: none
	Keep      int           `json:"keep"`
}

// ScheduleState is a schedule, and how it stands.
type ScheduleState struct {
	Schedule
	Paused bool      `json:"paused"`
	NextAt time.Time `json:"next_at"`
	// Skipped counts the firings that made no job, because of an overlap or MaxDelay.
	Skipped   int       `json:"skipped"`
	SkippedAt time.Time `json:"skipped_at,omitzero"`
	Latest    *Firing   `json:"latest,omitempty"`
}

// Firing is a job that a schedule made.
type Firing struct {
	// DueAt is zero if somebody asked for the job.
	DueAt time.Time `json:"due_at,omitzero"`
	// ReportBytes is the length of the report of the job's latest run.
	ReportBytes int `json:"report_bytes,omitempty"`
	// Job has only the start of its metadata.
	Job Job `json:"job"`
}

// History is a page of a schedule's firings, newest first. Next is as in a Page.
type History struct {
	Firings []Firing `json:"firings"`
	Next    string   `json:"next,omitempty"`
}

// Schedules returns the schedules of the running gateways, by name.
func (s *Store) Schedules(ctx context.Context) ([]ScheduleState, error) {
	return s.readSchedules(ctx, "")
}

// Schedule returns one schedule, or ErrNoSchedule. Letter case does not count in its name.
func (s *Store) Schedule(ctx context.Context, name string) (ScheduleState, error) {
	found, err := s.readSchedules(ctx, layout.Digest(name))
	if len(found) == 0 {
		return ScheduleState{}, cmp.Or(err, noSchedule(name))
	}
	return found[0], nil
}

func noSchedule(name string) error { return fmt.Errorf("%w: %s", ErrNoSchedule, conn.Excerpt(name)) }

func (s *Store) readSchedules(ctx context.Context, only string) ([]ScheduleState, error) {
	reply, err := s.conn.Run(ctx, listSchedulesScript, "only", only)
	if err != nil {
		return nil, err
	}
	states, latest := make([]ScheduleState, len(resp.List(reply))), make([]any, len(resp.List(reply)))
	for i, row := range resp.List(reply) {
		states[i] = ScheduleState{
			NextAt: resp.Time(resp.ParseInt(resp.Text(row, 1))), Paused: resp.Text(row, 2) != "",
			Skipped: int(resp.ParseInt(resp.Text(row, 3))), SkippedAt: resp.Time(resp.ParseInt(resp.Text(row, 4))),
		}
		if err := json.Unmarshal([]byte(resp.Text(row, 0)), &states[i].Schedule); err != nil {
			return nil, fmt.Errorf("a stored schedule: %w", err)
		}
		latest[i] = resp.Item(resp.Item(row, 5), 0)
	}
	if err := s.readFirings(ctx, latest, func(i int, firing Firing) { states[i].Latest = &firing }); err != nil {
		return nil, err
	}
	slices.SortFunc(states, func(a, b ScheduleState) int { return cmp.Compare(Fold(a.Name), Fold(b.Name)) })
	return states, nil
}

// readFirings reads the jobs of rows from list_firings(). It passes over a nil row, and a job that is gone.
func (s *Store) readFirings(ctx context.Context, rows []any, found func(row int, firing Firing)) error {
	var ids []string
	places := map[string]int{}
	for i, row := range rows {
		if row != nil {
			ids, places[resp.Text(row, 0)] = append(ids, resp.Text(row, 0)), i
		}
	}
	jobs, err := s.Previews(ctx, ids)
	for _, job := range jobs {
		row := rows[places[job.ID]]
		found(places[job.ID], Firing{DueAt: resp.Time(resp.ParseInt(resp.Text(row, 1))), ReportBytes: RunRecord{}.Decoded(resp.Text(row, 2)).ReportBytes, Job: job})
	}
	return err
}

// ScheduleHistory returns up to size firings, or ErrNoSchedule. Pass an empty cursor for the first page.
func (s *Store) ScheduleHistory(ctx context.Context, name, cursor string, size int) (History, error) {
	bound, err := pageStart("+inf", cursor, size, "firings")
	if err != nil {
		return History{}, err
	}
	reply, err := s.conn.Run(ctx, scheduleHistoryScript, "digest", layout.Digest(name), "newest", bound, "page_size", size)
	if err := cmp.Or(err, s.scheduleRefusal(name, reply)); err != nil {
		return History{}, err
	}
	history := History{Firings: []Firing{}, Next: resp.Text(reply, 2)}
	err = s.readFirings(ctx, resp.List(resp.Item(reply, 1)), func(_ int, firing Firing) { history.Firings = append(history.Firings, firing) })
	return history, err
}

// RunSchedule adds a job of a schedule now, paused or not, and returns its id. The
// next firing stays as it is. It fails with ErrNoSchedule or ErrOverlap.
func (s *Store) RunSchedule(ctx context.Context, name string) (id string, err error) {
	if err := s.conn.CheckHeadroom(ctx, 0); err != nil {
		return "", err
	}
	reply, err := s.conn.RunOnce(ctx, runScheduleScript, "digest", layout.Digest(name), "id", uuid.NewString(), "max_types", s.limits.Types)
	if err := cmp.Or(err, s.scheduleRefusal(name, reply)); err != nil {
		return "", err
	}
	return resp.Text(reply, 1), nil
}

// SetSchedulePaused makes a schedule's firings pass without a job, or ends that. It fails with ErrNoSchedule.
func (s *Store) SetSchedulePaused(ctx context.Context, name string, paused bool) error {
	reply, err := s.conn.Run(ctx, pauseScheduleScript, "digest", layout.Digest(name), "paused", paused)
	return cmp.Or(err, s.scheduleRefusal(name, reply))
}

func (s *Store) scheduleRefusal(name string, reply any) error {
	switch resp.Text(reply, 0) {
	case "missing":
		return noSchedule(name)
	case "overlap":
		return fmt.Errorf("%w, and its job %s has not ended", ErrOverlap, resp.Text(reply, 1))
	}
	return conn.Refusal(resp.Text(reply, 0), "", s.limits.Types)
}

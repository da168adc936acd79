// Package timetable fires a gateway's schedules. Package tasks reads and controls them.
package timetable

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

var (
	heartbeatScript = conn.NewScript(scripts, "schedule_heartbeat", conn.Transient)
	defineScript    = conn.NewScript(scripts, "schedule_define", conn.Transient)
	fireScript      = conn.NewScript(scripts, "schedule_fire", conn.NewWork)
	rewindScript    = conn.NewScript(scripts, "schedule_rewind", conn.Transient)
)

const (
	// longestSleep is a third of the time for which a tick keeps a schedule listed.
	longestSleep = 5 * time.Second
	// smallClockStep covers what a time server corrects, and what two Redis servers differ by.
	smallClockStep = time.Minute
)

// Timetable is one gateway's schedules. Any number of gateways may fire the same
// ones, since the store keeps the clock and each next firing. It is for one goroutine.
type Timetable struct {
	conn    *conn.Conn
	limits  tasks.Limits
	entries []*timetableEntry
	started int64 // by the store's clock, in microseconds; 0 before the first tick
}

type timetableEntry struct {
	tasks.Schedule
	digest, version string
	definition      []byte
	following       func(after time.Time) time.Time

	next  time.Time // zero while the store has another version
	taken bool
}

// Verdict is what became of a schedule in a tick.
type Verdict string

// The verdicts.
const (
	FiringAdded   Verdict = "added"
	FiringOverlap Verdict = "overlap" // skipped, because the job named has not ended
	FiringLate    Verdict = "late"    // skipped, because of MaxDelay
	FiringRefused Verdict = "refused" // Err says why; the firing stays due
	// ScheduleTaken says that from now on a newer gateway's version of the schedule counts.
	ScheduleTaken Verdict = "taken"
)

// Event tells of one schedule in a tick.
type Event struct {
	Schedule string
	Verdict  Verdict
	DueAt    time.Time
	JobID    string
	Err      error
}

// New returns an empty timetable.
func New(store *tasks.Store) *Timetable {
	return &Timetable{conn: store.Conn(), limits: store.Limits()}
}

// Add lists a schedule with its timing, or says which limit its jobs would pass.
func (t *Timetable) Add(schedule tasks.Schedule, following func(after time.Time) time.Time) error {
	if _, err := t.limits.CheckJobs(jobOf(schedule)); err != nil {
		return err
	}
	definition, err := json.Marshal(schedule)
	version := sha256.Sum256(definition)
	t.entries = append(t.entries, &timetableEntry{
		Schedule: schedule, digest: layout.Digest(schedule.Name), version: hex.EncodeToString(version[:16]),
		definition: definition, following: following,
	})
	return err
}

func jobOf(s tasks.Schedule) tasks.NewJob {
	return tasks.NewJob{Type: &s.Type, Metadata: resp.UnlessEmpty(s.Metadata), UserToken: resp.UnlessEmpty(s.UserToken)}
}

// Publish puts the schedules in the store, and fires none.
func (t *Timetable) Publish(ctx context.Context) error {
	_, _, err := t.publish(ctx)
	return err
}

// Tick publishes the schedules, fires those that are due, and says when to call it again.
func (t *Timetable) Tick(ctx context.Context) (events []Event, wait time.Duration, err error) {
	began := time.Now()
	now, events, err := t.publish(ctx)
	if err != nil {
		return events, 0, err
	}
	wait = longestSleep
	for _, entry := range t.entries {
		if !entry.next.IsZero() && !entry.next.After(now) {
			if result := t.fire(ctx, entry, now); result.Verdict != "" {
				events = append(events, result)
			}
		}
		if entry.next.After(now) {
			wait = min(wait, entry.next.Sub(now))
		}
	}
	return events, wait - time.Since(began), nil
}

// publish returns the store's time.
func (t *Timetable) publish(ctx context.Context) (now time.Time, events []Event, err error) {
	var schedules []any
	for _, entry := range t.entries {
		schedules = append(schedules, "digest", entry.digest, "version", entry.version)
	}
	reply, err := t.conn.Run(ctx, heartbeatScript, "gateway_started", t.started, "schedules", schedules)
	if err != nil {
		return now, nil, err
	}
	if now = time.UnixMicro(resp.ParseInt(resp.Text(reply, 0))); t.started == 0 {
		t.started = now.UnixMicro()
	}
	for i, entry := range t.entries {
		stored := resp.Item(resp.Item(reply, 1), i)
		state := resp.Text(stored, 0)
		if state == "vacant" {
			state, err = t.define(ctx, entry, now)
		} else if next := resp.Time(resp.ParseInt(state)); next.After(now) {
			state, err = t.rewind(ctx, entry, now, next, resp.Time(resp.ParseInt(resp.Text(stored, 1))))
		}
		if err != nil {
			return now, events, err
		}
		if state == "taken" && !entry.taken {
			events = append(events, Event{Schedule: entry.Name, Verdict: ScheduleTaken})
		}
		entry.next, entry.taken = resp.Time(resp.ParseInt(state)), state == "taken"
	}
	return now, events, nil
}

func (t *Timetable) define(ctx context.Context, entry *timetableEntry, now time.Time) (state string, err error) {
	job, queue := jobOf(entry.Schedule), tasks.Queue(entry.Type)
	reply, err := t.conn.Run(ctx, defineScript, "digest", entry.digest, "gateway_started", t.started,
		"timing", entry.Cron+" "+entry.TimeZone, "next", entry.following(now).UnixMilli(), "fields", []any{
			"definition", entry.definition, "version", entry.version, "queue", queue, "token", layout.OptionalDigest(job.UserToken),
			"msg", []byte(layout.Message{Type: entry.Type, Payload: entry.Metadata, UserToken: job.UserToken}.Encode("", queue)), "no_metadata", job.Metadata == nil, "overlap", entry.Overlap, "keep", entry.Keep,
		})
	state, _ = reply.(string)
	return state, err
}

// rewind corrects a next firing that was set while the store's clock was ahead.
func (t *Timetable) rewind(ctx context.Context, entry *timetableEntry, now, next, last time.Time) (state string, err error) {
	right := entry.following(now)
	// The last firing is not repeated, nor are those that a small step back would bring again.
	if right.Equal(last) || right.Before(last) && last.Sub(now) <= smallClockStep {
		right = entry.following(last)
	}
	if !right.After(now) || !right.Before(next) {
		return strconv.FormatInt(next.UnixMilli(), 10), nil
	}
	reply, err := t.conn.Run(ctx, rewindScript, "digest", entry.digest, "version", entry.version,
		"seen_next", next.UnixMilli(), "right_next", right.UnixMilli())
	state, _ = reply.(string)
	return state, err
}

// fire makes one job of all the firings up to now. Its event is empty if the schedule
// is paused, or another gateway came first.
func (t *Timetable) fire(ctx context.Context, entry *timetableEntry, now time.Time) Event {
	event, following := Event{Schedule: entry.Name, DueAt: entry.next}, entry.following(now)
	isLate := entry.MaxDelay > 0 && now.Sub(entry.next) > entry.MaxDelay && entry.following(now.Add(-entry.MaxDelay)).After(now)
	// A firing that is skipped needs no memory.
	refusal := t.conn.CheckHeadroom(ctx, len(entry.Metadata))
	reply, err := t.conn.Run(ctx, fireScript, "digest", entry.digest, "version", entry.version, "due", entry.next.UnixMilli(),
		"next", following.UnixMilli(), "is_late", isLate, "id", uuid.NewString(), "max_types", t.limits.Types, "store_full", refusal != nil)
	if event.Err = cmp.Or(err, conn.Refusal(resp.Text(reply, 0), "", t.limits.Types)); resp.Text(reply, 0) == "full" {
		event.Err = refusal
	}
	if event.Err != nil {
		event.Verdict = FiringRefused
		return event
	}
	entry.next = following
	if verdict := resp.Text(reply, 0); verdict != "settled" && verdict != "paused" {
		event.Verdict, event.JobID = Verdict(verdict), resp.Text(reply, 1)
	}
	return event
}

package tasks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"github.com/google/uuid"
)

var (
	vouchScript  = newScript("schedule_vouch")
	defineScript = newScript("schedule_define")
	fireScript   = newScript("schedule_fire")
	rewindScript = newScript("schedule_rewind")
)

const (
	// longestRest is a third of the time for which a round vouches for a schedule.
	longestRest = 5 * time.Second
	// smallClockStep covers what a time server corrects, and what two Redis servers differ by.
	smallClockStep = time.Minute
)

// Timetable is one gateway's schedules. Any number of gateways may fire the same
// ones, since the store keeps the clock and each next firing. It is for one goroutine.
type Timetable struct {
	store   *Store
	entries []*timetableEntry
	started int64 // by the store's clock, in microseconds; 0 before the first round
}

type timetableEntry struct {
	Schedule
	digest, version string
	definition      []byte
	following       func(after time.Time) time.Time

	next  time.Time // zero while the store has another version
	taken bool
}

// Verdict is what became of a schedule in a round.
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

// TimetableNews tells of one schedule in a round.
type TimetableNews struct {
	Schedule string
	Verdict  Verdict
	DueAt    time.Time
	JobID    string
	Err      error
}

// NewTimetable returns an empty timetable.
func NewTimetable(store *Store) *Timetable { return &Timetable{store: store} }

// Add lists a schedule with its timing, or says which limit its jobs would pass.
func (t *Timetable) Add(schedule Schedule, following func(after time.Time) time.Time) error {
	if _, err := schedule.job().check(t.store.limits); err != nil {
		return err
	}
	definition, err := json.Marshal(schedule)
	version := sha256.Sum256(definition)
	t.entries = append(t.entries, &timetableEntry{
		Schedule: schedule, digest: digest(schedule.Name), version: hex.EncodeToString(version[:16]),
		definition: definition, following: following,
	})
	return err
}

func (s Schedule) job() NewJob {
	job := NewJob{Type: &s.Type}
	if s.Metadata != "" {
		job.Metadata = &s.Metadata
	}
	if s.UserToken != "" {
		job.UserToken = &s.UserToken
	}
	return job
}

// Publish puts the schedules in the store, and fires none.
func (t *Timetable) Publish(ctx context.Context) error {
	_, _, err := t.publish(ctx)
	return err
}

// Round publishes the schedules, fires those that are due, and says when to call it again.
func (t *Timetable) Round(ctx context.Context) (news []TimetableNews, rest time.Duration, err error) {
	began := time.Now()
	now, news, err := t.publish(ctx)
	if err != nil {
		return news, 0, err
	}
	rest = longestRest
	for _, entry := range t.entries {
		if !entry.next.IsZero() && !entry.next.After(now) {
			if result := t.fire(ctx, entry, now); result.Verdict != "" {
				news = append(news, result)
			}
		}
		if entry.next.After(now) {
			rest = min(rest, entry.next.Sub(now))
		}
	}
	return news, rest - time.Since(began), nil
}

// publish returns the store's time.
func (t *Timetable) publish(ctx context.Context) (now time.Time, news []TimetableNews, err error) {
	var schedules []any
	for _, entry := range t.entries {
		schedules = append(schedules, "digest", entry.digest, "version", entry.version)
	}
	reply, err := t.store.run(ctx, vouchScript, "gateway_started", t.started, "schedules", schedules)
	if err != nil {
		return now, nil, err
	}
	if now = time.UnixMicro(number(textAt(reply, 0))); t.started == 0 {
		t.started = now.UnixMicro()
	}
	for i, entry := range t.entries {
		stored := item(item(reply, 1), i)
		standing := textAt(stored, 0)
		if standing == "vacant" {
			standing, err = t.define(ctx, entry, now)
		} else if next := instant(number(standing)); next.After(now) {
			standing, err = t.rewind(ctx, entry, now, next, instant(number(textAt(stored, 1))))
		}
		if err != nil {
			return now, news, err
		}
		if standing == "taken" && !entry.taken {
			news = append(news, TimetableNews{Schedule: entry.Name, Verdict: ScheduleTaken})
		}
		entry.next, entry.taken = instant(number(standing)), standing == "taken"
	}
	return now, news, nil
}

func (t *Timetable) define(ctx context.Context, entry *timetableEntry, now time.Time) (standing string, err error) {
	job, queue := entry.job(), Queue(entry.Type)
	reply, err := t.store.run(ctx, defineScript, "digest", entry.digest, "gateway_started", t.started,
		"timing", entry.Cron+" "+entry.TimeZone, "next", entry.following(now).UnixMilli(), "fields", []any{
			"definition", entry.definition, "version", entry.version, "queue", queue, "token", optionalDigest(job.UserToken),
			"msg", []byte(encodeMessage("", queue, job)), "no_metadata", job.Metadata == nil, "overlap", entry.Overlap, "keep", entry.Keep,
		})
	standing, _ = reply.(string)
	return standing, err
}

// rewind corrects a next firing that was set while the store's clock was ahead.
func (t *Timetable) rewind(ctx context.Context, entry *timetableEntry, now, next, last time.Time) (standing string, err error) {
	right := entry.following(now)
	// The last firing is not repeated, nor are those that a small step back would bring again.
	if right.Equal(last) || right.Before(last) && last.Sub(now) <= smallClockStep {
		right = entry.following(last)
	}
	if !right.After(now) || !right.Before(next) {
		return strconv.FormatInt(next.UnixMilli(), 10), nil
	}
	reply, err := t.store.run(ctx, rewindScript, "digest", entry.digest, "version", entry.version,
		"seen_next", next.UnixMilli(), "right_next", right.UnixMilli())
	standing, _ = reply.(string)
	return standing, err
}

// fire makes one job of all the firings up to now. It has no news if the schedule
// is paused, or another gateway came first.
func (t *Timetable) fire(ctx context.Context, entry *timetableEntry, now time.Time) TimetableNews {
	news, following := TimetableNews{Schedule: entry.Name, DueAt: entry.next}, entry.following(now)
	isLate := entry.MaxDelay > 0 && now.Sub(entry.next) > entry.MaxDelay && entry.following(now.Add(-entry.MaxDelay)).After(now)
	// A firing that is skipped needs no room.
	noRoom := t.store.checkRoom(ctx, len(entry.Metadata))
	reply, err := t.store.run(ctx, fireScript, "digest", entry.digest, "version", entry.version, "due", entry.next.UnixMilli(),
		"next", following.UnixMilli(), "is_late", isLate, "id", uuid.NewString(), "max_types", t.store.limits.Types, "store_full", noRoom != nil)
	if news.Err = cmp.Or(err, t.store.limits.refusal(textAt(reply, 0), "")); textAt(reply, 0) == "full" {
		news.Err = noRoom
	}
	if news.Err != nil {
		news.Verdict = FiringRefused
		return news
	}
	entry.next = following
	if verdict := textAt(reply, 0); verdict != "settled" && verdict != "paused" {
		news.Verdict, news.JobID = Verdict(verdict), textAt(reply, 1)
	}
	return news
}

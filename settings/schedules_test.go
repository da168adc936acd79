package settings

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func timingOf(t *testing.T, cron, zone string) Timing {
	t.Helper()
	timing, err := (&Schedule{Cron: cron, TimeZone: zone}).Timing()
	require.NoError(t, err)
	return timing
}

func TestFirings(t *testing.T) {
	const layout = "2006-01-02 15:04:05"
	for name, c := range map[string]struct {
		cron, zone string
		times      []string // in UTC: a start, and the firings after it
	}{
		"a skipped time fires at the jump": {"30 2 * * *", "Europe/Berlin",
			[]string{"2027-03-27 00:00:00", "2027-03-27 01:30:00", "2027-03-28 01:00:00", "2027-03-29 00:30:00"}},
		"skipped times fire once": {"0,30 2,3 * * *", "Europe/Berlin",
			[]string{"2027-03-28 00:00:00", "2027-03-28 01:00:00", "2027-03-28 01:30:00", "2027-03-29 00:00:00"}},
		"a repeated time fires once": {"30 2 * * *", "Europe/Berlin",
			[]string{"2027-10-30 12:00:00", "2027-10-31 00:30:00", "2027-11-01 01:30:00"}},
		"a start in the repeat does not fire": {"30 2 * * *", "Europe/Berlin", []string{"2027-10-31 01:10:00", "2027-11-01 01:30:00"}},
		"hourly follows real time": {"30 * * * *", "Europe/Berlin",
			[]string{"2027-10-31 00:00:00", "2027-10-31 00:30:00", "2027-10-31 01:30:00", "2027-10-31 02:30:00"}},
		"a Windows zone, into summer time": {"0 12 * * *", "Eastern Standard Time",
			[]string{"2027-03-13 00:00:00", "2027-03-13 17:00:00", "2027-03-14 16:00:00"}},
		"no midnight":       {"@daily", "America/Santiago", []string{"2027-09-04 12:00:00", "2027-09-05 04:00:00", "2027-09-06 03:00:00"}},
		"a leap year's end": {"@daily", "Europe/Berlin", []string{"2040-12-31 06:00:00", "2040-12-31 23:00:00", "2041-01-01 23:00:00"}},
		"the last day":      {"0 0 L * *", "UTC", []string{"2028-02-01 00:00:00", "2028-02-29 00:00:00"}},
		"the nth weekday":   {"0 0 * * tue#2", "UTC", []string{"2027-01-01 00:00:00", "2027-01-12 00:00:00"}},
		"Sunday as 7":       {"0\t0  * * 7", "UTC", []string{"2027-01-01 00:00:00", "2027-01-03 00:00:00"}},
		"seconds":           {"*/20 * * * * ?", "UTC", []string{"2027-01-01 00:00:39", "2027-01-01 00:00:40", "2027-01-01 00:01:00"}},
		"an interval":       {"@Every 90 s", "Asia/Kolkata", []string{"2027-01-01 00:00:01", "2027-01-01 00:01:30", "2027-01-01 00:03:00"}},
	} {
		timing := timingOf(t, c.cron, c.zone)
		at, err := time.Parse(layout, c.times[0])
		require.NoError(t, err)
		for _, want := range c.times[1:] {
			at = timing(at)
			assert.Equal(t, want, at.UTC().Format(layout), name)
		}
	}
}

// The rules, applied by a clock that ticks through the two days around each change.
func TestFiringsAgreeWithAWalkThroughTheChanges(t *testing.T) {
	crons := map[string]func(hour, minute int) bool{
		"*/20 * * * *":     func(_, minute int) bool { return minute%20 == 0 },
		"10,40 0-3 * * *":  func(hour, minute int) bool { return hour <= 3 && minute%30 == 10 },
		"0 */2,23 * * *":   func(hour, minute int) bool { return (hour%2 == 0 || hour == 23) && minute == 0 },
		"50 1,2,23 * * *":  func(hour, minute int) bool { return (hour == 1 || hour == 2 || hour == 23) && minute == 50 },
		"0,30 10-11 * * *": func(hour, minute int) bool { return (hour == 10 || hour == 11) && minute%30 == 0 },
	}
	for _, name := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll"} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		_, first := time.Date(2027, 1, 1, 0, 0, 0, 0, zone).ZoneBounds()
		_, second := first.ZoneBounds()
		for cron, matches := range crons {
			walkThrough(t, first.UTC(), zone, cron, matches)
			walkThrough(t, second.UTC(), zone, cron, matches)
		}
	}
}

func walkThrough(t *testing.T, change time.Time, zone *time.Location, cron string, matches func(hour, minute int) bool) {
	const tick, day = 10 * time.Minute, 24 * time.Hour
	timing := timingOf(t, cron, zone.String())
	reading := func(at time.Time) time.Time { return at.Add(calendar{zone: zone}.offset(at)) }
	for at, latest := change.Add(-day), reading(change.Add(-day)); at.Before(change.Add(day)); at = at.Add(tick) {
		now, fires := reading(at.Add(tick)), false
		for ; latest.Before(now); latest = latest.Add(tick) {
			fires = fires || matches(latest.Add(tick).Hour(), latest.Add(tick).Minute())
		}
		if cron == "*/20 * * * *" {
			fires = matches(now.Hour(), now.Minute())
		}
		require.Equal(t, fires, timing(at).Equal(at.Add(tick)), "%s in %s after %s: %s", cron, zone, at, timing(at))
	}
}

func loadSchedule(t *testing.T, keys string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte("schedules:\n- name: nightly\n  type: Cleanup\n  "+keys), 0o600))
	return Load(path)
}

func TestSchedulesHaveDefaults(t *testing.T) {
	config, err := loadSchedule(t, "cron: 0 2 * * *")
	require.NoError(t, err)
	assert.Equal(t, []Schedule{{Name: "nightly", Cron: "0 2 * * *", TimeZone: "UTC", Type: "Cleanup", Keep: 1000}}, config.Schedules)
}

func TestMistakesInSchedulesAreNamed(t *testing.T) {
	for keys, cause := range map[string]string{
		"":                                    "the key cron is missing",
		"cron: 0 2 * *":                       `schedules[0]: cron is "0 2 * *": expected 5 to 6 fields`,
		"cron: 0 24 * * *":                    "above maximum (23)",
		"cron: 0 0 30 2 *":                    "never comes",
		"cron: ', * * * *'":                   "never comes",
		"cron: '@manual'":                     "never comes",
		"cron: '@every 1500ms'":               "whole seconds",
		"cron: '@every 0'":                    "whole seconds",
		"cron: '@every 1d'":                   "as in @every 90s",
		"cron: @every 1s":                     "quotes",
		"cron: */5 * * * *":                   "quotes",
		"cron: CRON_TZ=UTC 0 2 * * *":         "under time_zone",
		"cron: '@daily'\n  time_zone: Berlin": `time_zone is "Berlin": expected a name such as Europe/Berlin`,
		"cron: '@daily'\n  time_zone: Local":  `time_zone is "Local"`,
		"cron: '@daily'\n  keep: 0":           "at least 1",
		"cron: '@daily'\n  max_delay: 5ms":    "under 1s",
		"cron: '@daily'\n- {name: Nightly, type: A, cron: '@daily'}": "listed twice",
	} {
		_, err := loadSchedule(t, keys)
		assert.ErrorContains(t, err, cause, keys)
	}
}

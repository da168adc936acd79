package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

// Statuses reads --status.
func (s *Session) Statuses() (statuses []tasks.Status, err error) {
	names, _ := s.Flags().GetStringSlice("status")
	if s.Has("status") && len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		status := tasks.StatusNamed(strings.TrimSpace(name))
		if status == "" {
			return nil, s.Misuse("--status is %.100q: expected new, queried, started, completed, failed or aborted", name)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// Zone reads --time-zone, which by default is this machine's.
func (s *Session) Zone() (*time.Location, error) {
	name := s.Text("time-zone")
	if name == "" || name == "Local" {
		return time.Local, nil
	}
	zone, err := settings.LoadZone(name)
	if err != nil {
		return nil, s.Misuse("--time-zone is %.100q: %w", name, err)
	}
	return zone, nil
}

// Period reads --day, or --from and --to. An end that was not given is zero.
func (s *Session) Period() (from, to time.Time, err error) {
	zone, err := s.Zone()
	if err := cmp.Or(err, s.AtMostOne("day", "from"), s.AtMostOne("day", "to")); err != nil {
		return from, to, err
	}
	now := time.Now().In(zone)
	if s.Has("day") {
		if from, to, err = parseDay(s.Text("day"), now); err != nil {
			err = s.Misuse("--day is %.100q: expected a date such as 2027-01-31, today or yesterday", s.Text("day"))
		}
		return from, to, err
	}
	from, badFrom := s.timeFlag("from", now)
	to, badTo := s.timeFlag("to", now)
	return from, to, cmp.Or(badFrom, badTo)
}

func (s *Session) timeFlag(flag string, now time.Time) (time.Time, error) {
	at, isTime := parseTime(s.Text(flag), now)
	if s.Has(flag) && !isTime {
		return at, s.Misuse("--%s is %.100q: expected a time such as 2027-01-31, '2027-01-31 08:00', 2027-01-31T08:00:00Z or 2h", flag, s.Text(flag))
	}
	return at, nil
}

func parseDay(text string, now time.Time) (from, to time.Time, err error) {
	if ago := slices.Index([]string{"today", "yesterday"}, strings.ToLower(text)); ago >= 0 {
		year, month, day := now.Date()
		text = time.Date(year, month, day-ago, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	return api.Day(text, now.Location())
}

// parseTime refuses the zero time, which would mean no bound at all.
func parseTime(text string, now time.Time) (time.Time, bool) {
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, !at.IsZero()
		}
	}
	start, _, err := parseDay(text, now)
	return start, err == nil
}

package api

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

var filterParameters = []string{"status", "type", "user_token", "worker", "day", "time_zone", "from", "to"}

func checkQuery(raw string, known []string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return invalid("query: %w", err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return invalid("unknown parameter %.64q; this operation takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
		if len(values) > 1 && name != "status" && name != "id" {
			return invalid("the parameter %s is given %d times", name, len(values))
		}
	}
	return nil
}

func readFilter(query url.Values) (filter tasks.Filter, err error) {
	// Present but empty means untyped jobs, or the empty token.
	optional := func(name string) *string {
		if !query.Has(name) {
			return nil
		}
		return new(query.Get(name))
	}
	filter = tasks.Filter{Type: optional("type"), UserToken: optional("user_token"), Worker: optional("worker")}
	for _, names := range query["status"] {
		for name := range strings.SplitSeq(names, ",") {
			// The store refuses a name that is no status.
			name = strings.TrimSpace(name)
			filter.Statuses = append(filter.Statuses, cmp.Or(tasks.StatusNamed(name), tasks.Status(name)))
		}
	}
	var badFrom, badTo, badAsOf, badDay error
	filter.From, badFrom = readTime(query, "from")
	filter.To, badTo = readTime(query, "to")
	filter.AsOf, badAsOf = readTime(query, "as_of")
	if query.Has("day") {
		badDay = narrowToDay(&filter, query)
	} else if query.Has("time_zone") {
		badDay = invalid("time_zone goes only with day")
	}
	return filter, cmp.Or(badFrom, badTo, badAsOf, badDay)
}

// Day returns the start of a date such as 2027-01-31 in a zone, and that of the next.
func Day(date string, zone *time.Location) (start, end time.Time, err error) {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil || day.IsZero() {
		return start, end, invalid("day %.64q is no date like 2027-01-31", date)
	}
	return startOfDay(day, zone), startOfDay(day.AddDate(0, 0, 1), zone), nil
}

// startOfDay allows for the zones whose clocks change at midnight, which then
// comes twice or not at all.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	changed, changes := start.ZoneBounds()
	if start.Day() != day.Day() {
		return changes
	} else if before := changed.Add(-time.Second); !changed.IsZero() && before.Format(time.DateOnly) == start.Format(time.DateOnly) {
		hour, minute, second := before.Clock()
		return before.Add(-time.Duration(3600*hour+60*minute+second) * time.Second)
	}
	return start
}

func narrowToDay(filter *tasks.Filter, query url.Values) error {
	zone, err := settings.LoadZone(cmp.Or(query.Get("time_zone"), "UTC"))
	if err != nil {
		return invalid("time_zone is %.64q: %w", query.Get("time_zone"), err)
	}
	start, end, err := Day(query.Get("day"), zone)
	if err != nil {
		return err
	}
	if start.After(filter.From) {
		filter.From = start
	}
	if filter.To.IsZero() || end.Before(filter.To) {
		filter.To = end
	}
	return nil
}

func readTime(query url.Values, name string) (time.Time, error) {
	if !query.Has(name) {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, query.Get(name))
	// The zero time would mean no bound at all.
	if err != nil || at.IsZero() {
		return at, invalid("%s %.64q is no time like 2027-01-31T08:00:00Z", name, query.Get(name))
	}
	return at, nil
}

func readNumber(query url.Values, name string, absent int) (int, error) {
	if !query.Has(name) {
		return absent, nil
	}
	number, err := strconv.ParseUint(query.Get(name), 10, 31)
	if err != nil {
		return 0, invalid("%s %.64q is no whole number", name, query.Get(name))
	}
	return int(number), nil
}

func readFlag(query url.Values, name string) (bool, error) {
	set, err := strconv.ParseBool(query.Get(name))
	if err != nil && query.Has(name) {
		return false, invalid("%s %.64q is neither true nor false", name, query.Get(name))
	}
	return set, nil
}

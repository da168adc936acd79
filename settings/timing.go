package settings

import (
	"errors"
	"math/bits"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// Timing returns the first firing after a time.
type Timing func(after time.Time) time.Time

// The fifth Monday of a February can be 40 years away.
var cronParser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.Descriptor | cron.Extended).WithMaxSearchYears(41)

func parseTiming(text string, zone *time.Location) (Timing, error) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if interval, ok := strings.CutPrefix(text, "@every"); ok {
		return parseInterval(strings.TrimSpace(interval))
	}
	if strings.Contains(text, "tz=") {
		return nil, errors.New("write the zone under time_zone")
	}
	text, isAWS := strings.CutPrefix(text, "cron(")
	if isAWS {
		text = strings.TrimSuffix(text, ")")
	}
	if err := checkDialects(strings.Fields(text), isAWS); err != nil {
		return nil, err
	}
	parsed, err := cronParser.Parse(text)
	if err != nil {
		return nil, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || spec.Second == 0 || spec.Minute == 0 || spec.Hour == 0 || spec.Next(time.Now().UTC()).IsZero() {
		return nil, errors.New("this time never comes")
	}
	const hours = 24
	return calendar{spec, zone, bits.OnesCount64(spec.Hour%(1<<hours)) == hours}.next, nil
}

// parseInterval counts from 1970, so that no restart moves the firings.
func parseInterval(text string) (Timing, error) {
	interval, err := parseDuration(text)
	if err != nil || interval < time.Second || interval%time.Second != 0 {
		return nil, errors.New("expected whole seconds, minutes or hours, as in @every 90s or @every 36h")
	}
	step := int64(interval / time.Second)
	return func(after time.Time) time.Time { return time.Unix((after.Unix()/step+1)*step, 0).UTC() }, nil
}

// calendar asks the library only for readings of the wall clock, written as UTC.
// Given the zone, it would fire twice in a repeated hour.
type calendar struct {
	spec *cron.SpecSchedule
	zone *time.Location
	// hourly says that it fires in every hour, and so follows real time through a change of the clocks.
	hourly bool
}

func (c calendar) next(after time.Time) time.Time {
	// Clocks that are about to go back will show earlier readings again.
	const longestRepeat = 3 * time.Hour
	reading := after.UTC().Add(min(c.offset(after), c.offset(after.Add(longestRepeat))))
	var repeat time.Time
	for {
		if reading = c.spec.Next(reading); reading.IsZero() {
			return repeat
		}
		first, second := c.instants(reading)
		if c.hourly && repeat.IsZero() && second.After(after) {
			repeat = second
		}
		if !first.After(after) {
			continue
		}
		if !repeat.IsZero() && repeat.Before(first) {
			return repeat
		}
		return first
	}
}

// instants returns when the clocks show a reading, and when they show it again.
// No zone changes its clocks twice within two days.
func (c calendar) instants(reading time.Time) (first, second time.Time) {
	const day = 24 * time.Hour
	before, after := c.offset(reading.Add(-day)), c.offset(reading.Add(day))
	byOld, byNew := reading.Add(-before), reading.Add(-after)
	switch isOld, isNew := c.offset(byOld) == before, c.offset(byNew) == after; {
	case isOld && isNew && before != after:
		return byOld, byNew
	case isOld:
		return byOld, time.Time{}
	case isNew:
		return byNew, time.Time{}
	case c.hourly:
		return time.Time{}, time.Time{}
	}
	// The clocks jump over the reading.
	jump, _ := byOld.In(c.zone).ZoneBounds()
	return jump.UTC(), time.Time{}
}

func (c calendar) offset(at time.Time) time.Duration {
	_, seconds := at.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

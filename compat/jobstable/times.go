package jobstable

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// OptionError says that the file cannot be read further without an option.
type OptionError struct{ error }

func (e OptionError) Unwrap() error { return e.error }

// wallTime is a time as it is written.
type wallTime struct {
	clock   time.Time // in UTC, unless hasZone
	hasZone bool
}

var (
	errNoTime = errors.New("expected a time such as 2027-01-31 08:00:00.000")
	// Dates as PowerShell and spreadsheets write them for a region.
	regionalDate = regexp.MustCompile(`^(\d{1,4}) ?([./-]) ?(\d{1,2}) ?[./-] ?(\d{1,4})(?: ?Г)?\.?[,،]?(?: KL\.)?([ T].*)?$`)
	// Some regions part the clock with dots, and French Canada with units.
	regionalClock = regexp.MustCompile(` (\d\d?)(?:\.| H )(\d\d)(?:(?:\.| MIN )(\d\d)(?: S$)?)?`)
	// Some put the half of the day first.
	halfFirst = regexp.MustCompile(` ([AP]M) ?(\d[\d:.]+)`)
	// SQL Server's styles 109 and 113 put a colon before the milliseconds.
	colonFraction = regexp.MustCompile(`(:\d\d:\d\d):(\d{3})`)
	spaces        = regexp.MustCompile(`[\s\pZ]+`)
	// The names of the halves of the day in the regions with a 12-hour clock, and the marks of writing direction.
	halves = strings.NewReplacer("A.M.", "AM", "P.M.", "PM", "A. M.", "AM", "P. M.", "PM", "Π.Μ.", "AM", "Μ.Μ.", "PM", "ΠΜ", "AM", "ΜΜ", "PM",
		"上午", "AM", "下午", "PM", "午前", "AM", "午後", "PM", "오전", "AM", "오후", "PM", "ص", "AM", "م", "PM",
		" SA", " AM", " CH", " PM", "PG", "AM", "PTG", "PM", "\u200e", "", "\u200f", "")

	dateLayouts  = []string{"2006-1-2", "Jan 2 2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "2 January 2006"}
	clockLayouts = []string{" 15:04:05", " 3:04:05 PM", " 15:04", " 3:04 PM", " 3:04:05PM", " 3:04PM", "T15:04:05", ""}
	zoneLayouts  = []string{"", "Z07:00", " Z07:00", "Z0700"}
)

// timeReader reads times in the layout of the one before, since a file has few.
type timeReader struct {
	dateOrder string
	layout    string
}

func (r *timeReader) read(text string) (wallTime, error) {
	// Go reads a fraction of a second wherever a layout has seconds.
	if at, err := time.Parse(r.layout, text); err == nil {
		return wallTime{at, strings.Contains(r.layout, "Z07")}, nil
	}
	text, err := r.yearFirst(halves.Replace(spaces.ReplaceAllString(strings.ToUpper(text), " ")))
	if err != nil {
		return wallTime{}, err
	}
	text = halfFirst.ReplaceAllString(text, " $2 $1")
	if clock := regionalClock.FindStringSubmatch(text); clock != nil {
		text = strings.Replace(text, clock[0], " "+clock[1]+":"+clock[2]+":"+cmp.Or(clock[3], "00"), 1)
	}
	text = colonFraction.ReplaceAllString(text, "$1.$2")
	// This saves the search below for each row of a regional file.
	if at, err := time.Parse(r.layout, text); err == nil {
		return wallTime{at, strings.Contains(r.layout, "Z07")}, nil
	}
	for _, date := range dateLayouts {
		for _, zone := range zoneLayouts {
			for _, clock := range clockLayouts {
				if at, err := time.Parse(date+clock+zone, text); err == nil {
					r.layout = date + clock + zone
					return wallTime{at, zone != ""}, nil
				}
			}
		}
	}
	return wallTime{}, errNoTime
}

func (r *timeReader) yearFirst(text string) (string, error) {
	parts := regionalDate.FindStringSubmatch(text)
	if parts == nil {
		return text, nil
	}
	first, mark, second, last, clock := parts[1], parts[2], parts[3], parts[4], parts[5]
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	switch {
	case len(first) == 4:
		return first + "-" + second + "-" + last + clock, nil
	case len(last) != 4:
		return "", errors.New("the year needs four digits")
	case r.dateOrder == "mdy" || r.dateOrder == "" && mark != "." && b > 12:
		return last + "-" + first + "-" + second + clock, nil
	// No region writes the month first with dots.
	case r.dateOrder == "dmy" || mark == "." || a > 12 || a == b:
		return last + "-" + second + "-" + first + clock, nil
	}
	return "", OptionError{errors.New("the day or the month may come first; give --date-order dmy or mdy")}
}

// isPlaceholder finds the dates that stand for none in .NET and SQL Server.
func (w wallTime) isPlaceholder() bool {
	return slices.Contains([]int{1, 1753, 1900}, w.clock.Year()) && w.clock.YearDay() == 1
}

// in returns the instants at which a zone's clocks showed the time: none in the hour
// that they skip, and two in the hour that they repeat.
func (w wallTime) in(zone *time.Location) (instants [2]time.Time, count int) {
	const day = 24 * time.Hour
	for _, near := range []time.Duration{-day, day} {
		_, offset := w.clock.Add(near).In(zone).Zone()
		at := w.clock.Add(-time.Duration(offset) * time.Second)
		if _, actual := at.In(zone).Zone(); actual == offset && (count == 0 || !at.Equal(instants[0])) {
			instants[count] = at
			count++
		}
	}
	return instants, count
}

// instant gives the moment that a time means. The time of the row's last change,
// which is in UTC, can rule out the later of two.
func (w wallTime) instant(options Options, lastChange time.Time) (time.Time, error) {
	if w.hasZone {
		return w.clock.UTC(), nil
	} else if options.Zone == nil {
		return time.Time{}, OptionError{errors.New("this time has no zone; give that of the old server with --time-zone, such as Europe/Berlin or UTC")}
	}
	const skew = time.Minute
	switch instants, count := w.in(options.Zone); {
	case count == 0:
		return time.Time{}, fmt.Errorf("the clocks of %s skipped this time; is --time-zone right?", options.Zone)
	case count == 1 || !lastChange.IsZero() && instants[1].After(lastChange.Add(skew)) || options.RepeatedHour == "first":
		return instants[0], nil
	case options.RepeatedHour == "second":
		return instants[1], nil
	}
	return time.Time{}, fmt.Errorf("the clocks of %s showed this time twice; give --repeated-hour first or second", options.Zone)
}

// tieBreaker gives the jobs of one millisecond microseconds of their own, in the
// order of the file, so that lists of jobs can be paged. The milliseconds share a
// fixed number of counters. Past 1,000 jobs they go round again, and keep the time.
type tieBreaker struct {
	seed   maphash.Seed
	counts []uint16
}

func newTieBreaker() tieBreaker { return tieBreaker{maphash.MakeSeed(), make([]uint16, 1<<20)} }

func (t tieBreaker) place(at time.Time) time.Time {
	count := &t.counts[maphash.Comparable(t.seed, at.UnixMilli())%uint64(len(t.counts))]
	at = at.Truncate(time.Millisecond).Add(time.Duration(*count) * time.Microsecond)
	*count = (*count + 1) % 1000
	return at
}

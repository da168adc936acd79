package settings

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	cron "github.com/netresearch/go-cron"
)

// weekdayIndex is the weekday's place among six fields.
const weekdayIndex = 5

var (
	weekdays      = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	weekdayNumber = regexp.MustCompile(`(^|[,-])0?[1-7]`)
	// Only dialects that count Sunday as 0 have a 0.
	weekdayZero = regexp.MustCompile(`(^|[,-])0\b`)
	lastWeekday = regexp.MustCompile(`([a-z]{3})l\b`)
	steppedSpan = regexp.MustCompile(`(\w+)-(\w+)/`)
	year        = regexp.MustCompile(`^\d{4}`)
)

// checkDialects refuses a line that Unix cron, Quartz, Spring, Hangfire and AWS would
// not all fire at the same times, as far as they accept it. It says what to write instead.
// Other mistakes are left to the parser. isAWS says that the line stood in cron(…).
func checkDialects(fields []string, isAWS bool) error {
	count := len(fields)
	if count < 5 || count > 7 {
		return nil
	}
	with := func(i int, value string) string {
		return strings.Join(slices.Replace(slices.Clone(fields), i, i+1, value), " ")
	}
	// AWS needs a ? for one of the days, which stand where the others have the hour and the month.
	if count == 7 || count == 6 && (isAWS && fields[5] != "?" || fields[2] == "?" || fields[4] == "?" || year.MatchString(fields[5])) {
		return refuseYear(fields)
	}
	last := count - 1
	day, weekday := fields[last-2], fields[last]
	switch {
	case slices.Contains(fields[:last-2], "?") || fields[last-1] == "?":
		return errors.New("? stands only for the day of the month or of the week; write * or a number")
	case (count == 6 || day == "?") && weekdayNumber.MatchString(weekday) && !weekdayZero.MatchString(weekday):
		return fmt.Errorf("weekday 1 is Monday in cron and Spring, but Sunday in Quartz and AWS; write %q for the first, or %q for the second",
			with(last, nameWeekdays(weekday, 0)), with(last, nameWeekdays(weekday, 1)))
	case strings.Contains(weekday, "/") && weekday != "*/1":
		return fmt.Errorf("dialects of cron start and end the week on different days; name the days in place of a step, as in %q", with(last, nameWeekdays(weekday, 0)))
	case strings.HasSuffix(weekday, "l") && !strings.Contains(weekday, "#") && nameWeekdays(weekday, 0) != weekday:
		return fmt.Errorf("dialects of cron differ on L in the weekday; write %q", with(last, nameWeekdays(weekday, 0)))
	case day != "*" && day != "?" && weekday != "*" && weekday != "?":
		return fmt.Errorf("with a day of the month and a weekday, cron fires on either, but Spring and Hangfire only when both fit; "+
			"write two schedules, %q and %q, or a weekday such as mon#1 for the first Monday", with(last, "*"), with(last-2, "*"))
	}
	for i, field := range fields[:last] {
		index := i + 6 - count
		wraps := func(span []string) bool { return bitsOf(span[1], index) > bitsOf(span[2], index) }
		if slices.ContainsFunc(steppedSpan.FindAllStringSubmatch(field, -1), wraps) {
			return fmt.Errorf("dialects of cron differ on a step through a range that wraps around; list the values, as in %q", with(i, listValues(field, index)))
		}
	}
	return nil
}

// refuseYear is for the lines of AWS and Quartz that end in a year.
func refuseYear(fields []string) error {
	last := len(fields) - 1
	line := slices.Clone(fields[:last])
	line[last-1] = nameWeekdays(line[last-1], 1)
	meaning := "in AWS this line starts with the minute and ends with the year, but here six fields start with the second"
	if len(fields) == 7 || fields[last] != "*" {
		meaning = "a schedule has no year"
	}
	return fmt.Errorf("%s; write %q", meaning, strings.ReplaceAll(strings.Join(line, " "), "?", "*"))
}

// nameWeekdays writes a weekday field with names, given the number that stands for Sunday.
func nameWeekdays(field string, sunday int) string {
	if strings.Contains(field, "/") && sunday == 0 {
		return listValues(field, weekdayIndex)
	}
	named := weekdayNumber.ReplaceAllStringFunc(field, func(found string) string {
		return strings.TrimRight(found, "01234567") + weekdays[int(found[len(found)-1]-'0')-sunday]
	})
	switch {
	case strings.Contains(named, "/"):
		return listValues(named, weekdayIndex)
	case named == "l":
		return "sat"
	}
	return lastWeekday.ReplaceAllString(named, "$1#L")
}

// bitsOf returns the values of a field, which is at that index among six. It is 0 for a mistake.
func bitsOf(field string, index int) uint64 {
	line := strings.Fields("* * * * * *")
	line[index] = field
	parsed, _ := cronParser.Parse(strings.Join(line, " "))
	if spec, ok := parsed.(*cron.SpecSchedule); ok {
		return []uint64{spec.Second, spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow}[index]
	}
	return 0
}

// listValues spells out a field.
func listValues(field string, index int) string {
	var values []string
	bits := bitsOf(field, index)
	for value := range 60 {
		switch {
		case bits>>value&1 == 0:
		case index == weekdayIndex:
			values = append(values, weekdays[value])
		default:
			values = append(values, strconv.Itoa(value))
		}
	}
	return cmp.Or(strings.Join(values, ","), field)
}

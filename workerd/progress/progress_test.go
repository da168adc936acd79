package progress_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/progress"
)

// found is each percentage and note in its order, without repeats.
type found struct {
	percents []int
	notes    []string
}

func (f *found) add(update progress.Update) {
	f.percents, f.notes = appendNew(f.percents, update.Percent), appendNew(f.notes, update.Note)
}

func appendNew[T comparable](list []T, value *T) []T {
	if value == nil || len(list) > 0 && list[len(list)-1] == *value {
		return list
	}
	return append(list, *value)
}

func find(patterns settings.Progress, reads ...string) (all found) {
	finder := progress.NewFinder(patterns.WithPreset())
	for _, read := range reads {
		all.add(finder.Find("stderr", []byte(read)))
	}
	return all
}

var re = regexp.MustCompile

func TestPatternsGivePercentages(t *testing.T) {
	percent, pages := settings.Progress{Pattern: re(`(\S+)%`)}, settings.Progress{Pattern: re(`page (\d+) of (\d+)?`)}
	times := settings.Progress{Pattern: re(`^at (\S+)`), Total: re(`^length (\S+)`)}
	for name, c := range map[string]struct {
		patterns settings.Progress
		reads    []string
		want     []int
	}{
		"one group":                   {percent, []string{"12.9%\n", "\r40% 41%"}, []int{12, 41}},
		"never 100":                   {percent, []string{"100%\n", "250%\n"}, []int{99}},
		"no numbers":                  {percent, []string{"NaN%\n", "Inf%\n", "-5%\n", "half%\n"}, nil},
		"two groups":                  {pages, []string{"page 1 of 0\n", "page 1 of \n", "page 1 of 4\r\n"}, []int{25}},
		"a total that a read cuts":    {pages, []string{"page 1 of 1", "00\n"}, []int{1}},
		"times on different lines":    {times, []string{"length 1:00:00\n", "at 15:00.5\n", "at 1800\n"}, []int{25, 50}},
		"a position before its total": {times, []string{"at 5\n", "length 20\n", "at 10\n"}, []int{50}},
		"the largest total":           {times, []string{"length 1\nlength 20\nlength 2\n", "at 10\n"}, []int{50}},
		"the middle of a long line":   {times, []string{"length 20\n", "title: at 10" + strings.Repeat(" ", 4096-5), "\n"}, nil},
	} {
		assert.Equal(t, c.want, find(c.patterns, c.reads...).percents, name)
	}
}

func TestAnyNewPositionIsASignOfLife(t *testing.T) {
	finder := progress.NewFinder(settings.Progress{Pattern: re(`at (\S+)`), Total: re(`length (\S+)`)})
	var moved []bool
	for _, line := range []string{"at 0\n", "at 0\n", "at 0.01\n", "other\n", "at 0\n"} {
		moved = append(moved, finder.Find("stdout", []byte(line)).Moved)
	}
	assert.Equal(t, []bool{true, false, true, false, true}, moved)
}

func TestNoteIsTheMatchOrItsWording(t *testing.T) {
	assert.Equal(t, []string{"sheet 2"}, find(settings.Progress{Note: re(`sheet (\d+)`)}, "on sheet 2 now\n").notes)
	assert.Equal(t, []string{"Page $2"}, find(settings.Progress{Note: re(`sheet (\S+)`), NoteText: "Page $1"}, "sheet $2\n").notes)
}

func TestStreamsAreMatchedApartAndShareTheTotal(t *testing.T) {
	patterns := settings.Progress{Pattern: re(`^at (\d+);`), Total: re(`^length (\d+)`)}
	finder := progress.NewFinder(patterns)
	finder.Find("stdout", []byte("at 1"))
	finder.Find("stderr", []byte("length 20\n9"))
	assert.Equal(t, new(50), finder.Find("stdout", []byte("0;")).Percent)

	patterns.Stream = "stderr"
	assert.Zero(t, progress.NewFinder(patterns).Find("stdout", []byte("length 20\nat 10;\n")))
}

func TestTimersOfAnIdleRuntimeAreUseButNoWork(t *testing.T) {
	var cpu progress.CPU
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	cpu.Sample(at(15), time.Second)
	cpu.Sample(at(30), 2*time.Second)
	cpu.Sample(at(45), 2*time.Second+20*time.Millisecond)
	cpu.Sample(at(60), 2*time.Second+20*time.Millisecond)
	assert.Equal(t, []time.Time{at(30), at(45)}, []time.Time{cpu.BusyAt, cpu.UsedAt})
}

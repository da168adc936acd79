// Package progress finds a program's progress in what it prints.
package progress

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jobgate/jobgate/settings"
)

// longestLine bounds what is kept of a line that has not ended yet.
const longestLine = 4 << 10

// Update is what some output says. The zero value is nothing.
type Update struct {
	// Percent is at most 99, since only the outcome says that a job is done.
	Percent *int
	Note    *string
	// Moved says that the position has changed, even if backwards or without a total.
	Moved bool
}

// Finder applies a handler's patterns to the output of one process.
type Finder struct {
	patterns settings.Progress

	mu sync.Mutex
	// unfinished has the last line of each stream, so that one cannot break into a line of the other.
	unfinished      map[string][]byte
	position, total float64
}

// NewFinder returns a Finder for settings whose preset has been applied.
func NewFinder(patterns settings.Progress) *Finder {
	return &Finder{patterns: patterns, unfinished: map[string][]byte{}, position: -1}
}

// Find takes the next bytes of the stream "stdout" or "stderr".
func (f *Finder) Find(stream string, output []byte) (update Update) {
	if f.patterns.Pattern == nil && f.patterns.Note == nil || cmp.Or(f.patterns.Stream, stream) != stream {
		return update
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unfinished[stream] = append(f.unfinished[stream], output...)
	rest := f.unfinished[stream]
	for end := bytes.IndexAny(rest, "\r\n"); end >= 0; end = bytes.IndexAny(rest, "\r\n") {
		f.match(rest[:end], true, &update)
		rest = rest[end+1:]
	}
	// Progress bars start with their carriage return, so their latest line has no end.
	f.match(rest, false, &update)
	if len(rest) > longestLine {
		rest = rest[len(rest)-longestLine:]
		rest[0] = 0 // or the cut would pass for the start of a line
	}
	f.unfinished[stream] = append(f.unfinished[stream][:0], rest...)
	return update
}

func (f *Finder) match(line []byte, ended bool, update *Update) {
	if at := lastMatch(f.patterns.Note, line); at != nil {
		update.Note = new(string(f.patterns.Note.Expand(nil, []byte(cmp.Or(f.patterns.NoteText, "$0")), line, at)))
	}
	// A total at the very end of an unfinished line may lack digits, which would put the percentage too high for good.
	totalIn := func(at []int) float64 {
		if total, ok := number(line, at); ok && (ended || at[1] < len(line)) {
			return total
		}
		return 0
	}
	if at := lastMatch(f.patterns.Total, line); at != nil {
		f.total = max(f.total, totalIn(at[2:]))
	}
	at := lastMatch(f.patterns.Pattern, line)
	if at == nil {
		return
	}
	position, ok := number(line, at[2:])
	if !ok {
		return
	}
	update.Moved, f.position = update.Moved || position != f.position, position
	total := 100.0
	if f.patterns.Total != nil {
		total = f.total
	} else if f.patterns.Pattern.NumSubexp() == 2 {
		total = totalIn(at[4:])
	}
	if total > 0 {
		update.Percent = new(max(int(min(100*position/total, 99)), *cmp.Or(update.Percent, new(0))))
	}
}

func lastMatch(pattern *regexp.Regexp, line []byte) []int {
	if pattern == nil || len(line) == 0 {
		return nil
	}
	if matches := pattern.FindAllSubmatchIndex(line, -1); matches != nil {
		return matches[len(matches)-1]
	}
	return nil
}

// number reads the group that lies between at[0] and at[1]: a number, or a time such as 1:02:03.5 as seconds.
func number(line []byte, at []int) (value float64, ok bool) {
	if at[0] < 0 {
		return 0, false
	}
	for part := range strings.SplitSeq(string(line[at[0]:at[1]]), ":") {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || math.Signbit(parsed) {
			return 0, false
		}
		value = 60*value + parsed
	}
	return value, value <= math.MaxFloat64 // neither infinite nor NaN
}

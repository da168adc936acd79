package output

import (
	"bytes"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// A message is its cause and two excerpts: 4,000 bytes at most, which the store keeps whole.
const (
	longestLine  = 800
	mainExcerpt  = 2300
	otherExcerpt = 850
)

const (
	// Output is looked at only once there is this much of it, so most runs that succeed pay nothing.
	mostPending = 32 << 10
	mostLines   = 2000
	// keptBytes is what remains of mostLines. It is well above what a message takes.
	keptBytes = 16 << 10
)

// Log keeps those lines of one stream that could explain a failure.
type Log struct {
	pending []byte
	lines   []line
	ranker  ranker
	count   int
}

type line struct {
	text   string
	number int
	rank   rank
	// redrawn says that it ended in a bare carriage return, as a progress bar does.
	redrawn bool
}

// Add appends output.
func (l *Log) Add(output []byte) {
	if l.pending = append(l.pending, output...); len(l.pending) <= mostPending {
		return
	}
	// A last CR may be half of a CRLF.
	end := bytes.LastIndexAny(l.pending[:len(l.pending)-1], "\r\n") + 1
	if end > 0 && l.pending[end-1] == '\r' && l.pending[end] == '\n' {
		end++
	}
	l.parse(string(l.pending[:end]))
	rest := l.pending[end:]
	if len(rest) > mostPending/2 {
		rest = []byte(text.Shorten(string(rest), mostPending/2))
	}
	l.pending = append(l.pending[:0], rest...)
}

// IsEmpty reports whether nothing has been added.
func (l *Log) IsEmpty() bool { return len(l.pending) == 0 && l.count == 0 }

func (l *Log) parse(output string) {
	for whole := range strings.Lines(output) {
		for rest, redrawn := strings.TrimRight(whole, "\r\n"), false; rest != ""; {
			var written string
			written, rest, redrawn = strings.Cut(rest, "\r")
			l.addLine(written, redrawn || strings.HasSuffix(whole, "\r"))
		}
	}
}

func (l *Log) addLine(written string, redrawn bool) {
	written = text.Shorten(strings.TrimRight(text.Clean(written), " \t"), longestLine)
	if written == "" {
		return
	}
	// The copy lets go of the output that the line was cut from.
	next := line{strings.Clone(written), l.count, l.ranker.rank(written), redrawn}
	if last := len(l.lines) - 1; last >= 0 {
		switch above := &l.lines[last]; {
		case next.rank == frame:
			above.rank = aboveFrames(*above)
		case above.redrawn && redrawn && above.rank == ordinary:
			next.number = above.number
			*above = next
			return
		}
	}
	l.count++
	if l.lines = append(l.lines, next); len(l.lines) > mostLines {
		l.lines = choose(l.lines, keptBytes)
	}
}

// cause returns the last line of the highest rank, and no line if all are ordinary.
// Of errors in a row it takes the first, from which the others tend to follow.
func (l *Log) cause() (cause line) {
	l.parse(string(l.pending))
	l.pending = nil
	var above line
	for _, candidate := range l.lines {
		follows := candidate.rank == errorLine && above.rank == errorLine && candidate.number == above.number+1
		if candidate.rank >= max(cause.rank, suspect) && !follows {
			cause = candidate
		}
		above = candidate
	}
	return cause
}

// excerpt returns about so many bytes of the lines, with "…" for each gap.
func (l *Log) excerpt(size int) string {
	var parts []string
	next := 0
	for _, kept := range choose(l.lines, size) {
		if kept.number != next {
			parts = append(parts, "…")
		}
		parts, next = append(parts, kept.text), kept.number+1
	}
	return strings.Join(parts, "\n")
}

// choose returns the lines that say most and fit in size bytes, in their order.
func choose(lines []line, size int) (chosen []line) {
	taken := make([]bool, len(lines))
	take := func(from, to int) {
		for i := min(to, len(lines)-1); i >= max(from, 0); i-- {
			if cost := len(lines[i].text) + len("\n…\n"); !taken[i] && cost <= size {
				taken[i], size = true, size-cost
			}
		}
	}
	last := len(lines) - 1
	take(last, last)
	notable := notableLines(lines)
	for _, i := range notable[:min(len(notable), 4)] {
		take(i, i)
	}
	take(last-4, last)
	for _, i := range notable {
		take(i, i)
	}
	// A program often gives its reason just before it says that it failed, and the place just after.
	for _, i := range notable {
		take(i-1, i+3)
	}
	take(0, 0)
	for i := last; i >= max(last-40, 0); i-- {
		take(i, i)
	}
	for i, l := range lines {
		if taken[i] {
			chosen = append(chosen, l)
		}
	}
	return chosen
}

// notableLines returns the places of the last and the first few lines of each rank, highest rank first.
// Lines that differ only in their numbers count once, so that a repeated complaint cannot crowd out the cause.
func notableLines(lines []line) (notable []int) {
	const few = 3
	for wanted := exception; wanted >= suspect; wanted-- {
		var places []int
		seen := map[string]bool{}
		for i, l := range slices.Backward(lines) {
			if l.rank != wanted {
				continue
			}
			if shape := strings.Map(dropDigit, l.text); !seen[shape] {
				seen[shape], places = true, append(places, i)
			}
		}
		if len(places) > 2*few {
			places = slices.Delete(places, few, len(places)-few)
		}
		notable = append(notable, places...)
	}
	return notable
}

func dropDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// Explain words a failure from the output of a process that has ended: the line that most
// likely names the cause, then excerpts of both streams. It is empty if nothing was printed.
// isCause is false if the message is only stdout, in which nothing looks like an error.
func Explain(stdout, stderr *Log) (message string, isCause bool) {
	main, other, otherName := stderr, stdout, "On stdout:\n"
	cause, onStdout := stderr.cause(), stdout.cause()
	// A mere word on stdout, which often carries users' text, does not outweigh what is on stderr.
	if len(stderr.lines) == 0 || onStdout.rank > max(cause.rank, suspect) {
		main, other, otherName, cause = stdout, stderr, "On stderr:\n", onStdout
	}
	message = main.excerpt(mainExcerpt)
	if !strings.HasPrefix(message, cause.text) {
		message = strings.TrimSpace(cause.text) + "\n\n" + message
	}
	if len(other.lines) > 0 {
		message += "\n\n" + otherName + other.excerpt(otherExcerpt)
	}
	return strings.TrimSpace(message), len(stderr.lines) > 0 || cause.rank > ordinary
}

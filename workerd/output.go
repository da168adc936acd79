package workerd

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/jobgate/jobgate/tasks"
)

const (
	// longestLastWords keeps a failure message far below the 8,192 characters that WCF clients accept.
	longestLastWords = 2000
	// longestProgressLine bounds what is kept of a line that is matched against the progress pattern.
	longestProgressLine = 4 << 10
)

// outputBuffer takes all that a pipe holds.
type outputBuffer = [64 << 10]byte

var outputBuffers = sync.Pool{New: func() any { return new(outputBuffer) }}

// readOutput keeps stdout or stderr as messages. It is never read as commands,
// because jobs echo their users' text.
func (a *account) readOutput(stream io.Reader, isStderr bool) {
	buffer := outputBuffers.Get().(*outputBuffer)
	defer outputBuffers.Put(buffer)
	var line []byte
	for {
		n, err := stream.Read(buffer[:])
		if n > 0 {
			var percent *float64
			if a.watch.Pattern != nil {
				percent, line = lastPercent(a.watch.Pattern, append(line, buffer[:n]...))
			}
			a.keep(buffer[:n], isStderr, percent)
		}
		if err != nil {
			return
		}
	}
}

func (a *account) keep(output []byte, isStderr bool, percent *float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.messages.write(output)
	if isStderr {
		a.stderr.write(output)
	}
	a.advance(percent, nil)
	if a.watch.Output {
		a.advancedAt = time.Now()
	}
	a.wrote.raise()
}

// lastPercent returns the percentage in the last match, and the unfinished line to
// carry over. That line is matched too, since progress bars start with their
// carriage return.
func lastPercent(pattern *regexp.Regexp, output []byte) (percent *float64, rest []byte) {
	isLineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
	lines := bytes.FieldsFunc(output, isLineEnd)
	for i := len(lines) - 1; i >= 0 && percent == nil; i-- {
		if matches := pattern.FindAllSubmatch(lines[i], -1); matches != nil {
			percent = percentOf(matches[len(matches)-1])
		}
	}
	start := max(bytes.LastIndexAny(output, "\r\n")+1, len(output)-longestProgressLine)
	return percent, output[:copy(output, output[start:])]
}

// percentOf reads one group as a percentage, and two as done and total.
func percentOf(match [][]byte) *float64 {
	done, err := strconv.ParseFloat(string(match[1]), 64)
	total := 100.0
	if err == nil && len(match) > 2 {
		total, err = strconv.ParseFloat(string(match[2]), 64)
	}
	if percent := 100 * done / total; err == nil && total > 0 && percent >= 0 {
		return &percent
	}
	return nil
}

func (a *account) wroteToStdout() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.messages.written > a.stderr.written
}

var terminalEscapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

// lastWords returns the end of stderr as text that every SOAP client can read.
func (a *account) lastWords() string {
	a.mu.Lock()
	end := string(a.stderr.end())
	a.mu.Unlock()
	words := []rune(strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF) {
			return -1
		}
		return r
	}, terminalEscapes.ReplaceAllString(end, ""))))
	if len(words) > longestLastWords {
		return "…" + string(words[len(words)-longestLastWords:])
	}
	return string(words)
}

// transcript keeps the first head and the last tail bytes written to it.
type transcript struct {
	head, tail  int
	first, last []byte
	written     int64
}

func (t *transcript) write(output []byte) {
	t.written += int64(len(output))
	n := min(t.head-len(t.first), len(output))
	t.first = append(t.first, output[:n]...)
	// Trimming only at twice the size keeps the copying linear.
	if t.last = append(t.last, output[n:]...); len(t.last) > 2*t.tail {
		t.last = t.last[:copy(t.last, t.end())]
	}
}

func (t *transcript) end() []byte { return t.last[max(len(t.last)-t.tail, 0):] }

func (t *transcript) String() string {
	gap := ""
	if dropped := t.written - int64(len(t.first)+len(t.end())); dropped > 0 {
		gap = tasks.MessageGap(dropped)
	}
	return string(t.first) + gap + string(t.end())
}

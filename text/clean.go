package text

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var terminalEscapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

// Clean makes what a program wrote fit for any XML parser. It drops colour codes
// and the characters that XML 1.0 forbids, and replaces bytes that are not UTF-8.
func Clean(written string) string {
	if strings.Contains(written, "\x1b") {
		written = terminalEscapes.ReplaceAllString(written, "")
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\r' && r != '\t' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, written)
}

// Shorten returns at most so many bytes of a text: its start and its end, with "…" between them.
func Shorten(long string, most int) string {
	if len(long) <= most {
		return long
	}
	half := (most - len("…")) / 2
	head, tail := half, len(long)-half
	for head > 0 && !utf8.RuneStart(long[head]) {
		head--
	}
	for tail < len(long) && !utf8.RuneStart(long[tail]) {
		tail++
	}
	return long[:head] + "…" + long[tail:]
}

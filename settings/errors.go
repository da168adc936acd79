package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Error is a mistake in a file or a variable. It never holds a Redis password.
type Error struct {
	Source string // the file's path or the variable's name
	Line   int    // 0 in a variable
	Field  string // empty if the mistake is not in one setting
	Value  string // empty if it is secret, or not a single value
	Err    error
}

func (e *Error) Error() string {
	text := e.Source
	if e.Line > 0 {
		text += fmt.Sprintf(", line %d", e.Line)
	}
	if e.Field != "" {
		text += ": " + e.Field
	}
	if e.Value != "" {
		text += ` is "` + e.Value + `"`
	}
	return text + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// place is where something was written.
type place struct {
	source string
	line   int
}

func (p place) errorf(field, format string, args ...any) *Error {
	return &Error{Source: p.source, Line: p.line, Field: field, Err: fmt.Errorf(format, args...)}
}

func lineAt(source string, offset int) int { return 1 + strings.Count(source[:offset], "\n") }

// badLine returns the first line with a byte that is not UTF-8, or else 1.
func badLine(source string) int {
	return lineAt(source, max(0, strings.IndexRune(source, utf8.RuneError)))
}

var (
	credentials = regexp.MustCompile(`(?is)(://).*(@)|(password=).*`)
	unprintable = regexp.MustCompile(`\pC`)
	notInAName  = regexp.MustCompile(`(?s)[^\pL\pN_. -].*`)
)

// shown makes a value fit for a log line. It hides credentials in any setting,
// because a URL is easily pasted under the wrong key.
func shown(value string) string {
	const longest = 200
	value = credentials.ReplaceAllString(value, "$1$3…$2")
	if runes := []rune(value); len(runes) > longest {
		value = string(runes[:longest]) + "…"
	}
	return unprintable.ReplaceAllStringFunc(value, func(character string) string {
		return strings.Trim(fmt.Sprintf("%+q", character), `"`)
	})
}

// shownName cuts a mistyped key where it stops looking like one: a missing
// blank after the colon makes the value part of the key.
func shownName(name string) string {
	return shown(notInAName.ReplaceAllString(name, "…"))
}

// nearest returns the known name that was most likely meant. The last parts of
// dotted names count most, so a key in the wrong section finds its own.
func nearest(written string, known []string) string {
	distance := func(a, b string) int {
		return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
	}
	last := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	score := func(name string) int { return 4*distance(last(written), last(name)) + distance(written, name) }
	return slices.MinFunc(known, func(a, b string) int { return score(a) - score(b) })
}

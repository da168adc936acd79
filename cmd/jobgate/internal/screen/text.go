// Package screen writes for people at a terminal. Users' text goes through Line,
// Block or JSON, so that it can neither command the terminal nor break a layout.
package screen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// commands reports whether a character moves the cursor, starts a control sequence
// or reorders the text around it.
func commands(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes text fit for one line, with escapes such as \n and \x1b.
func Line(text string) string { return escape(text, "") }

// Block is Line for text that keeps its tabs and line ends. A lone CR, with which
// a progress bar overwrites itself, ends a line too.
func Block(text string) string { return escape(lineEnds.Replace(text), "\n\t") }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func escape(text, kept string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || commands(r) && !strings.ContainsRune(kept, r) {
			safe.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}

// JSON writes a value as one line. It also escapes what JSON lets pass but terminals obey.
func JSON(w io.Writer, value any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r != '\n' && commands(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

// Count gives "1 job" or "2 jobs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Span gives a length of time roughly, in one unit.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// TypeLabel shows a job type, which may be empty.
func TypeLabel(name string) string { return cmp.Or(name, "(untyped)") }

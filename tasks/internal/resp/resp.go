// Package resp encodes the arguments of scripts, and reads their replies. A part of a
// reply that is absent reads as zero.
package resp

import (
	"iter"
	"strconv"
	"time"
)

// UnlessEmpty is nil for an empty text.
func UnlessEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// ParseInt reads an integer that a script wrote.
func ParseInt(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// Time reads milliseconds since 1970. For 0, it gives the zero time.
func Time(unixMilli int64) time.Time {
	if unixMilli == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMilli).UTC()
}

// OrEmpty is empty for nil.
func OrEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// List reads a list.
func List(reply any) []any {
	items, _ := reply.([]any)
	return items
}

// Item reads one item of a list.
func Item(reply any, index int) any {
	if items := List(reply); index < len(items) {
		return items[index]
	}
	return nil
}

// Text reads a text in a list.
func Text(reply any, index int) string {
	text, _ := Item(reply, index).(string)
	return text
}

// Int reads a number in a list.
func Int(reply any, index int) int64 {
	n, _ := Item(reply, index).(int64)
	return n
}

// Texts reads a list of texts.
func Texts(reply any) []string {
	all := make([]string, len(List(reply)))
	for i := range all {
		all[i] = Text(reply, i)
	}
	return all
}

// Pairs reads a list of alternating names and values.
func Pairs(reply any) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := 0; i+1 < len(List(reply)) && yield(Text(reply, i), Text(reply, i+1)); {
			i += 2
		}
	}
}

// Milliseconds is the reverse of Time.
func Milliseconds(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMilli()
}

package layout

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// .NET's "X" format, in which leading zeros may be left out.
var hexListGUID = regexp.MustCompile(
	`(?i)^\{0x([\da-f]{1,8}),0x([\da-f]{1,4}),0x([\da-f]{1,4}),\{` +
		strings.Repeat(`0x([\da-f]{1,2}),`, 7) + `0x([\da-f]{1,2})\}\}$`)

// CanonicalGUID reads any spelling that .NET's Guid.Parse reads, and gives it in
// lower case with hyphens.
func CanonicalGUID(text string) (string, bool) {
	const plain, hyphenated, longest = 32, 36, 256
	text = strings.TrimSpace(text)
	switch {
	case len(text) > longest:
		return "", false
	case len(text) == hyphenated+2 && (text[0] == '{' && text[hyphenated+1] == '}' || text[0] == '(' && text[hyphenated+1] == ')'):
		text = text[1 : hyphenated+1]
	case strings.HasPrefix(text, "{"):
		text = joinHexList(strings.Join(strings.Fields(text), ""))
	}
	if len(text) != plain && len(text) != hyphenated {
		return "", false
	}
	id, err := uuid.Parse(text)
	return id.String(), err == nil
}

func joinHexList(text string) string {
	groups := hexListGUID.FindStringSubmatch(text)
	if groups == nil {
		return ""
	}
	var digits strings.Builder
	for i, width := range []int{8, 4, 4, 2, 2, 2, 2, 2, 2, 2, 2} {
		fmt.Fprintf(&digits, "%0*s", width, groups[i+1])
	}
	return digits.String()
}

// StoredID gives the id under which jobgate would have stored a job. The ids of
// plain Asynq tasks can be any text, so scripts try the caller's spelling too.
func StoredID(id string) string {
	if guid, ok := CanonicalGUID(id); ok {
		return guid
	}
	return id
}

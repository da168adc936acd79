package layout

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// UntypedQueue holds the jobs that have no type.
const UntypedQueue = "~Untyped"

// The escapes have capitals, which no folded type has, so two types never share a queue.
var queueEscaper = strings.NewReplacer("{", "~7B", "}", "~7D", "/", "~2F")

// Fold gives the form in which job types, user tokens and machine names are
// compared: as in SQL Server, letter case and trailing blanks do not count.
func Fold(name string) string {
	return strings.ToLower(strings.TrimRight(name, " "))
}

// Queue returns the Asynq queue of a job type.
func Queue(jobType string) string {
	folded := Fold(jobType)
	if folded == "" {
		return UntypedQueue
	}
	return queueEscaper.Replace(folded)
}

// Digest stands for a user token or a machine name in keys and index entries.
// It is short whatever the name's length, and never holds a slash.
func Digest(name string) string {
	sum := sha256.Sum256([]byte(Fold(name)))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// OptionalDigest is empty for no name, such as that of a job without a user token.
func OptionalDigest(name *string) string {
	if name == nil {
		return ""
	}
	return Digest(*name)
}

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

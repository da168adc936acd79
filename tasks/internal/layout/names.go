package layout

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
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

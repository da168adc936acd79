package backup

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"time"
	"unicode/utf8"
)

// An export is a header, a line for each job, and a trailer.
const (
	formatName    = "jobgate"
	formatVersion = 1
)

type header struct {
	Format     string    `json:"format"`
	Version    int       `json:"version"`
	ExportedAt time.Time `json:"exported_at"`
	// Controls is here, and not on a line of its own, so that an older jobgate passes over it.
	Controls *Controls `json:"controls,omitempty"`
}

type trailer struct {
	End  bool `json:"end"`
	Jobs int  `json:"jobs"`
}

type jobLine struct {
	Snapshot
	// Base64 names the keys whose texts are in base64, since JSON holds only UTF-8.
	Base64 []string `json:"base64,omitempty"`
}

// texts yields each text of a job under its key. The runs share their keys, and so do the fields.
func (l *jobLine) texts() iter.Seq2[string, *string] {
	return func(yield func(string, *string) bool) {
		more := true
		visit := func(key string, text *string) { more = more && (text == nil || yield(key, text)) }
		visit("user_token", l.UserToken)
		visit("metadata", l.Metadata)
		visit("note", l.Note)
		visit("worker", l.Worker)
		visit("error", l.Error)
		visit("abort_reason", l.AbortReason)
		for i := range l.Runs {
			visit("runs.worker", &l.Runs[i].Worker)
			visit("runs.error", &l.Runs[i].Error)
			visit("runs.messages", &l.Runs[i].Messages)
			visit("runs.report", &l.Runs[i].Report)
		}
		for name, value := range l.Fields {
			visit("fields", &value)
			l.Fields[name] = value
		}
	}
}

// newJobLine leaves the snapshot as it is.
func newJobLine(job *Snapshot) *jobLine {
	l := &jobLine{Snapshot: *job}
	for key, text := range l.texts() {
		if !utf8.ValidString(*text) && !slices.Contains(l.Base64, key) {
			l.Base64 = append(l.Base64, key)
		}
	}
	if l.Base64 == nil {
		return l
	}
	l.Runs, l.Fields = slices.Clone(l.Runs), maps.Clone(l.Fields)
	for _, text := range []**string{&l.UserToken, &l.Metadata, &l.Note, &l.Worker, &l.Error, &l.AbortReason} {
		if *text != nil {
			*text = new(**text)
		}
	}
	for key, text := range l.texts() {
		if slices.Contains(l.Base64, key) {
			*text = base64.StdEncoding.EncodeToString([]byte(*text))
		}
	}
	return l
}

func (l *jobLine) snapshot() (*Snapshot, error) {
	for key, text := range l.texts() {
		if slices.Contains(l.Base64, key) {
			decoded, err := base64.StdEncoding.DecodeString(*text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			*text = string(decoded)
		}
	}
	return &l.Snapshot, nil
}

// Jobs is a stream of jobs that an error ends.
type Jobs = iter.Seq2[*Snapshot, error]

// Write writes an export of jobs alone. After an error it has no trailer, so Read notices that it is not whole.
func Write(w io.Writer, jobs Jobs) error { return WriteWithControls(w, nil, jobs) }

// WriteWithControls is Write for the backup of a whole store.
func WriteWithControls(w io.Writer, controls *Controls, jobs Jobs) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{formatName, formatVersion, time.Now().UTC().Truncate(time.Second), controls}); err != nil {
		return err
	}
	end := trailer{End: true}
	for job, err := range jobs {
		if err == nil {
			err = encoder.Encode(newJobLine(job))
		}
		if end.Jobs++; err != nil {
			return err
		}
	}
	return cmp.Or(encoder.Encode(end), buffer.Flush())
}

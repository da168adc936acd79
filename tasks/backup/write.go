package backup

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"time"
)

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

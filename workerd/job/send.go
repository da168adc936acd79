package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"
)

// ErrNoJob is the cause when the program has no report channel.
var ErrNoJob = errors.New("this program must be started by a jobgate worker, as a job or as part of one")

// Send sends reports for the job that this process is part of. It reads
// neither the channel nor stdin, so any helper program of a job may call it.
func Send(reports ...Report) error {
	channel, confirm, err := openForReports()
	if err != nil {
		return err
	}
	defer channel.Close()
	for _, report := range reports {
		if err := write(channel, report); err != nil {
			return err
		}
	}
	if confirm != nil {
		return explain(confirm())
	}
	return nil
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot report to the worker, which listens only to the processes of a running job: %w", err)
}

// writing keeps lines whole: the system takes a long one in pieces.
var writing sync.Mutex

func write(channel io.Writer, report Report) error {
	// JSON would replace the bad bytes, and the job's own data would be lost.
	for _, metadata := range []*string{report.Metadata, report.Part} {
		if metadata != nil && !utf8.ValidString(*metadata) {
			return errors.New("cannot report metadata that is not UTF-8")
		}
	}
	writing.Lock()
	defer writing.Unlock()
	line := json.NewEncoder(channel)
	line.SetEscapeHTML(false)
	return explain(line.Encode(report))
}

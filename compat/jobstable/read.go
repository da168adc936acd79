package jobstable

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
)

// Options settle what a file leaves open. Without one, a row that needs it is not read.
type Options struct {
	Zone         *time.Location // of times that name none; cLastUpdatedTime is always UTC
	DateOrder    string         // "dmy" or "mdy"
	RepeatedHour string         // "first" or "second"
	Quotes       Quotes
	Uncut        bool // texts that end just where a tool would cut them are whole
	// KnownEncoding says that a byte-order mark or the user has named the encoding, so that a ? is only a ?.
	KnownEncoding bool
}

// Reader reads the table from UTF-8 text, in flat memory.
type Reader struct {
	options Options
	split   splitter
	times   timeReader
	ties    tieBreaker
	notes   []string

	null      field // how the file writes NULL
	knowsNull bool  // from a column that is no text
	longest   int   // text so far, in characters
	rows      int   // since the last count that the file gave
	// zoneDoubts is how many more Completed rows have cCompletedTime far from cLastUpdatedTime than near it.
	zoneDoubts int
}

// NewReader reads nothing yet.
func NewReader(text io.Reader, options Options) *Reader {
	return &Reader{
		options: options, split: splitter{in: &input{source: text, line: 1, eol: '\n'}, quotes: options.Quotes},
		times: timeReader{dateOrder: options.DateOrder, layout: time.DateTime}, ties: newTieBreaker(),
	}
}

// Notes says, after Rows, what the file could not tell apart and how that was read.
func (r *Reader) Notes() []string {
	if r.zoneDoubts > 0 {
		r.note("Most Completed rows ended far from their cLastUpdatedTime, which is in UTC. Is --time-zone right?")
	}
	return r.notes
}

func (r *Reader) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// Rows yields each row with the status that the table has for it.
func (r *Reader) Rows() backup.Rows {
	return func(yield func(backup.Row, error) bool) {
		var err error
		if r.split.layout, err = readLayout(r.split.in); err == nil && r.split.others != nil {
			r.note(fmt.Sprintf("These columns are not of JobsTable, and are left out: %.200s.", strings.Join(r.split.others, ", ")))
		}
		for err == nil {
			var row backup.Row
			if row, err = r.next(); err == nil && !yield(row, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(backup.Row{}, err)
		}
	}
}

func (r *Reader) next() (backup.Row, error) {
	if err := r.skipRemarks(); err != nil {
		return backup.Row{}, err
	}
	if r.rows++; r.rows == 1 {
		line, _, _ := r.split.in.firstLine() // skipRemarks has read it
		r.split.learnGap(line)
	}
	row := backup.Row{Line: r.split.in.line}
	fields, err := r.split.next()
	if errors.As(err, &splitError{}) {
		row.Fault = err
		return row, nil
	} else if err != nil {
		return row, err
	}
	if row.Job, row.Fault = r.job(fields); errors.As(row.Fault, &OptionError{}) {
		return row, fmt.Errorf("line %d: %w", row.Line, row.Fault)
	}
	return row, nil
}

func (r *Reader) skipRemarks() error {
	for in := r.split.in; ; {
		line, next, err := in.firstLine()
		if err != nil || !r.split.isBlank(line) && !r.split.isRemark(line) {
			return err
		}
		if count := rowCount.FindStringSubmatch(line); count != nil {
			if count[1] != strconv.Itoa(r.rows) {
				return fmt.Errorf("line %d: the file was saved with %s rows, and %d were found; %s", in.line, count[1], r.rows, useQuery)
			}
			r.rows = 0
		}
		in.take(next)
	}
}

// Convert gives a row's job the status that it has in jobgate, and reports whether the
// old server may still run it. That server retries a Failed row that has had fewer attempts
// than its type allows, and leaves a waiting row that was aborted as it is for ever.
func Convert(job *backup.Snapshot, attempts int) (isUnfinished bool) {
	if job.Status == tasks.Failed && job.Attempts < attempts {
		job.Status = tasks.New
	}
	if job.Status == tasks.New && job.MustAbort {
		job.Status = tasks.Aborted
	}
	return !job.Status.Final()
}

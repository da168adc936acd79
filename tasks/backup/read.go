package backup

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"
)

// longestLine allows for a job with a hundred runs and their reports.
const longestLine = 1 << 30

// Row is one job of a file, or the reason why it cannot be read.
type Row struct {
	Line  int // from 1
	Job   *Snapshot
	Fault error
	// Controls takes the place of both in the first row of a whole store's export.
	Controls *Controls
}

// Rows is a stream of rows that an error ends.
type Rows = iter.Seq2[Row, error]

var errCutShort = errors.New("the export is cut short: its last line is missing, and perhaps jobs before that")

// Read reads an export, or several that were joined end to end.
func Read(r io.Reader) Rows {
	return func(yield func(Row, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 256<<10), longestLine)
		var state reading
		for lines.Scan() {
			row, err := state.read(lines.Bytes())
			if err != nil {
				yield(Row{}, fmt.Errorf("line %d: %w", state.line, err))
				return
			}
			if row.Line > 0 && !yield(row, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Row{}, fmt.Errorf("line %d: %w", state.line+1, err))
		} else if state.inExport {
			yield(Row{}, errCutShort)
		}
	}
}

type reading struct {
	line     int
	inExport bool
	jobs     int
}

// read gives an empty row for a line that holds nothing to restore.
func (r *reading) read(text []byte) (Row, error) {
	if r.line++; len(bytes.TrimSpace(text)) == 0 {
		return Row{}, nil
	}
	var line struct {
		header
		trailer
		jobLine
	}
	fault := json.Unmarshal(text, &line)
	switch {
	case line.Format == formatName && line.Version > formatVersion:
		return Row{}, fmt.Errorf("the export has version %d, and this jobgate reads up to %d: upgrade jobgate", line.Version, formatVersion)
	case line.Format == formatName && r.inExport:
		return Row{}, errCutShort
	case line.Format == formatName:
		r.inExport, r.jobs = true, 0
		if fault != nil {
			return Row{}, fault
		} else if line.Controls != nil {
			return Row{Line: r.line, Controls: line.Controls}, nil
		}
		return Row{}, nil
	case !r.inExport:
		return Row{}, errors.New(`this is no export of jobgate's, which starts with {"format":"jobgate"`)
	case line.End && line.Jobs != r.jobs:
		return Row{}, fmt.Errorf("the export was written with %d jobs, and has %d", line.Jobs, r.jobs)
	case line.End:
		r.inExport = false
		return Row{}, nil
	}
	r.jobs++
	row := Row{Line: r.line, Fault: fault}
	if !utf8.Valid(text) {
		row.Fault = errors.New("this is not UTF-8, so the file was changed after the export")
	} else if fault == nil {
		row.Job, row.Fault = line.snapshot()
	}
	return row, nil
}

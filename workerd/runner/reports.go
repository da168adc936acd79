package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/text"
	"github.com/jobgate/jobgate/workerd/job"
)

// longestReport allows for JSON, which spells a byte with up to six, and for the other keys.
func longestReport(limits tasks.Limits) int { return 6*limits.Metadata + 64<<10 }

// readReports applies the lines of the report channel until it ends.
func (s *runState) readReports(channel io.Reader) {
	longest := longestReport(s.limits)
	lines := bufio.NewScanner(channel)
	lines.Buffer(make([]byte, 0, 512), longest)
	unfinished := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		unfinished = atEOF && !bytes.Contains(data, []byte("\n"))
		return bufio.ScanLines(data, atEOF)
	})
	for lines.Scan() {
		// PowerShell starts what it writes with a byte order mark.
		// Bytes that are not UTF-8 pass, and parseReport says where they matter.
		decoded, _ := text.Decode(lines.Text(), "")
		if line := bytes.TrimSpace([]byte(decoded)); len(line) > 0 {
			s.receive(line, unfinished)
		}
	}
	s.sendParts()
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		s.reject(fmt.Errorf("it is longer than the %d bytes that limits.metadata allows", longest))
		_, _ = io.Copy(io.Discard, channel)
	}
}

func (s *runState) receive(line []byte, unfinished bool) {
	report, err := parseReport(line, s.limits)
	if err == nil && report.Part != nil {
		err = s.addPart(*report.Part)
	}
	if err != nil {
		err = fmt.Errorf("%w, in %.200q", err, line)
	}
	switch {
	case err == nil:
		s.apply(report)
	case unfinished:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reports.truncated = err
	default:
		s.reject(err)
	}
}

func parseReport(line []byte, limits tasks.Limits) (job.Report, error) {
	var report job.Report
	decoder := json.NewDecoder(bytes.NewReader(line))
	// A misspelt "outcome" must not pass for success.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&report); err != nil {
		return report, err
	}
	if line[0] != '{' || decoder.InputOffset() < int64(len(line)) {
		return report, errors.New("a line holds exactly one JSON object")
	}
	if cmp.Or(report.Metadata, report.Part) != nil && !utf8.Valid(line) {
		return report, errors.New("the metadata is not UTF-8")
	}
	switch report.Outcome {
	case "", job.Completed, job.Failed, job.Aborted, job.Reset:
	default:
		return report, errors.New("the outcome is none of completed, failed, aborted and reset")
	}
	if report.Type != "" && report.Outcome != job.Reset {
		return report, errors.New(`a type goes only with the outcome "reset"`)
	}
	for _, value := range []*string{report.Metadata, report.Note, report.Error, report.Report, report.Part} {
		if value != nil {
			if err := limits.CheckMetadata(*value); err != nil {
				return report, err
			}
		}
	}
	return report, limits.CheckType(report.Type)
}

func (s *runState) apply(report job.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance(report.Percent, report.Note)
	v := &s.reports
	v.any, v.report = true, *cmp.Or(report.Report, &v.report)
	if report.Outcome != "" && v.outcome != "" {
		// The first outcome wins, with what came along with it.
		return
	}
	if report.Outcome != "" {
		v.outcome, v.nextType, v.late = report.Outcome, report.Type, s.askedToEnd
	}
	v.metadata = cmp.Or(report.Metadata, v.metadata)
	v.errorID = cmp.Or(report.ErrorID, v.errorID)
	v.message = cmp.Or(report.Error, v.message)
	if report.Retry != nil {
		v.noRetry = !*report.Retry
	}
}

// reject fails the run for a bad line, unless its outcome is decided already.
func (s *runState) reject(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reports.outcome == "" && s.reports.invalid == nil && !s.askedToEnd {
		s.reports.invalid = cause
		s.rejected.Raise()
	}
}

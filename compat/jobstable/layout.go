package jobstable

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/tasks"
)

const delimiters = ",\t;|"

// layout is how a file arranges the table.
type layout struct {
	delimiter byte
	columns   []column // by position
	guidAt    int
	header    string // empty if there is none
	others    []string
	gap       string // the blanks that follow each delimiter
}

var (
	// The count of sqlcmd and SSMS, in whatever language.
	rowCount = regexp.MustCompile(`^\((\d+) \pL[^\d]*\)\s*$`)
	// SSMS ends a text result with it.
	completionTime = regexp.MustCompile(`^Completion time: \d{4}-`)
)

// readLayout finds the header or the first row, behind what tools write before those.
func readLayout(in *input) (*layout, error) {
	const mostLinesBefore = 50
	if err := in.learnLineEnd(); err != nil {
		return nil, err
	}
	for in.line <= mostLinesBefore {
		line, next, err := in.firstLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, delimiter := range []byte(delimiters) {
			cells := strings.Split(line, string(delimiter))
			if len(cells) > 1 && slices.ContainsFunc(cells, func(name string) bool { return columnNamed(name) == cGUID }) {
				in.take(next)
				return layoutOfHeader(line, delimiter, cells)
			}
			if len(cells) > int(cFailedMessage) && (isGUID(cells[cGUID]) || tasks.StatusNamed(bare(cells[cStatus])) != "") {
				return layoutOfHeader("", delimiter, columnNames[:])
			}
		}
		in.take(next)
	}
	return nil, errors.New("found neither a header with cGuid nor a row of JobsTable, with commas, semicolons, tabs or bars between its 18 columns; " +
		"a file in UTF-16 without a byte-order mark needs --encoding utf-16le")
}

func layoutOfHeader(line string, delimiter byte, names []string) (*layout, error) {
	l := &layout{delimiter: delimiter, header: line}
	for _, name := range names {
		c := columnNamed(name)
		if c != otherColumn && slices.Contains(l.columns, c) {
			return nil, fmt.Errorf("the header has %s twice", c)
		} else if c == otherColumn && bare(name) != "" {
			l.others = append(l.others, bare(name))
		}
		l.columns = append(l.columns, c)
	}
	var missing []string
	for c := range columnCount {
		if !slices.Contains(l.columns, c) {
			missing = append(missing, c.String())
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("the header lacks %s; to leave a column out, select it as in `NULL AS %s`", strings.Join(missing, ", "), missing[0])
	}
	l.guidAt = slices.Index(l.columns, cGUID)
	return l, nil
}

// learnGap looks at the blanks before a row's status or id, which cannot be part of those.
func (l *layout) learnGap(row string) {
	for _, cell := range strings.Split(row, string(l.delimiter))[1:] {
		if isGUID(cell) || tasks.StatusNamed(bare(cell)) != "" {
			l.gap = cell[:len(cell)-len(strings.TrimLeft(cell, " \t"))]
			return
		}
	}
}

// bare takes padding, quotes and brackets off a name or a simple value.
func bare(text string) string { return strings.Trim(text, " \t\u00a0\ufeff\"[]{}") }

func columnNamed(name string) column {
	if at := slices.IndexFunc(columnNames[:], func(known string) bool { return strings.EqualFold(known, bare(name)) }); at >= 0 {
		return column(at)
	}
	return otherColumn
}

// isGUID is a quick look at the shape, which tells where rows start.
func isGUID(text string) bool {
	text = bare(text)
	return len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
}

func (l *layout) isBlank(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool { return r != ' ' && r != '\t' && r != '\x1a' && r != rune(l.delimiter) })
}

// isRule finds the dashes that sqlcmd and SSMS put under a header.
func (l *layout) isRule(line string) bool {
	return strings.HasPrefix(line, "-") && strings.Count(line, string(l.delimiter)) == len(l.columns)-1 &&
		l.isBlank(strings.ReplaceAll(line, "-", ""))
}

// isRemark finds the lines that tools write among and after the rows.
func (l *layout) isRemark(line string) bool {
	return line == l.header || l.isRule(line) || strings.HasPrefix(line, "(") && rowCount.MatchString(line) ||
		strings.HasPrefix(line, "Completion") && completionTime.MatchString(line)
}

// startsRow reports whether a line is a row's first, even that of a row with a bad id.
func (l *layout) startsRow(line string) bool {
	rest, delimiter := line, string(l.delimiter)
	for range l.guidAt {
		_, rest, _ = strings.Cut(rest, delimiter)
	}
	// Metadata can have a GUID on a line of its own.
	if id, _, more := strings.Cut(rest, delimiter); isGUID(id) && (more || l.guidAt > 0) {
		return true
	}
	return strings.Count(line, delimiter) >= len(l.columns)-1
}

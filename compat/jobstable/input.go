package jobstable

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// longestRow bounds the memory that a quote which never closes can take.
const longestRow = 64 << 20

const firstRead = 32 << 10

// input is a window on a file, which grows only for a row that does not fit.
type input struct {
	source io.Reader
	text   string // read, and not yet taken
	line   int    // that text starts on
	ended  bool
	eol    byte // LF, with or without CR before it; or CR
}

// readMore at least doubles the text, so that parsing a long row again costs little.
func (in *input) readMore() error {
	if len(in.text) > longestRow {
		return fmt.Errorf("line %d: no row ends within %d MiB; is a quote left open?", in.line, longestRow>>20)
	}
	var whole strings.Builder
	more := max(len(in.text), firstRead)
	whole.Grow(len(in.text) + more)
	whole.WriteString(in.text)
	_, err := io.CopyN(&whole, in.source, int64(more))
	in.text = whole.String()
	if in.ended = errors.Is(err, io.EOF); in.ended {
		return nil
	} else if errors.Is(err, text.ErrNotUTF8) {
		return OptionError{fmt.Errorf("line %d: %w, or name its encoding, as in --encoding windows-1252", in.line+strings.Count(in.text, string(in.eol)), err)}
	}
	return err
}

// learnLineEnd looks at the first line break outside quotes. The others may be part of texts.
func (in *input) learnLineEnd() error {
	for !in.ended && !strings.ContainsAny(in.text, "\r\n") {
		if err := in.readMore(); err != nil {
			return err
		}
	}
	inQuotes := false
	for at, c := range in.text {
		if inQuotes = inQuotes != (c == '"'); !inQuotes && (c == '\r' || c == '\n') {
			if rest := strings.TrimLeft(in.text[at:], "\r"); !strings.HasPrefix(rest, "\n") && (rest != "" || in.ended) {
				in.eol = '\r'
			}
			break
		}
	}
	return nil
}

func (in *input) take(bytes int) {
	in.line += strings.Count(in.text[:bytes], string(in.eol))
	in.text = in.text[bytes:]
}

// errShort says that the answer lies beyond the text that has been read.
var errShort = errors.New("more text is needed")

// lineAt returns a line without its end, and where the next one starts.
func (in *input) lineAt(at int) (line string, next int, err error) {
	line, _, found := strings.Cut(in.text[at:], string(in.eol))
	if next = at + len(line); found {
		next++
	} else if !in.ended {
		err = errShort
	}
	return strings.TrimRight(line, "\r"), next, err
}

// firstLine reads on until the first line is whole. It is io.EOF when there is none.
func (in *input) firstLine() (line string, next int, err error) {
	for {
		if in.text == "" && in.ended {
			return "", 0, io.EOF
		}
		if line, next, err = in.lineAt(0); err == nil {
			return line, next, nil
		}
		if err := in.readMore(); err != nil {
			return "", 0, err
		}
	}
}

package jobstable

import (
	"errors"
	"fmt"
	"strings"
)

// Quotes says what a quote at the start of a field means.
type Quotes string

// The ways of quoting. The zero value tells them apart by the rows.
const (
	QuotesDoubled Quotes = "doubled" // it encloses the field, and quotes within are doubled
	QuotesPlain   Quotes = "plain"   // it encloses the field, and quotes within stay as they are
	QuotesNone    Quotes = "none"    // it is text
)

type field struct {
	text   string
	quoted bool
}

// splitter cuts a file into rows and fields. encoding/csv would not say which fields
// had quotes, which tells NULL from text, and it turns a CR LF within them into LF.
type splitter struct {
	*layout
	in     *input
	quotes Quotes // once given or proven
	// encloses is set when a row has proven that the file quotes fields, in either way.
	encloses bool
	fields   []field
}

// splitError is the cause of a row that has no reading.
type splitError struct{ error }

const useQuery = "save the table with the query in docs/migration.md"

// next takes the row that the text starts with. Its fields last until the next call.
func (s *splitter) next() ([]field, error) {
	for {
		end, fault := s.read()
		var err error
		if errors.As(fault, &splitError{}) {
			end, err = s.nextRow()
		}
		if !errors.Is(fault, errShort) && err == nil {
			s.in.take(end)
			return s.fields, fault
		}
		if err := s.in.readMore(); err != nil {
			return nil, err
		}
	}
}

// nextRow finds where to go on after a row that has no reading.
func (s *splitter) nextRow() (int, error) {
	_, at, err := s.in.lineAt(0)
	for err == nil && at < len(s.in.text) {
		line, next, err := s.in.lineAt(at)
		if err != nil || s.startsRow(line) || line != "" && s.isRemark(line) {
			return at, err
		}
		at = next
	}
	if err == nil && !s.in.ended {
		err = errShort
	}
	return at, err
}

// read splits a row in the file's way of quoting, or else learns that from the row.
func (s *splitter) read() (end int, err error) {
	if s.quotes != "" {
		return s.split(s.quotes)
	}
	end, err = s.split(QuotesDoubled)
	if err == nil {
		return s.detectQuotes(end)
	} else if errors.Is(err, errShort) {
		return 0, err
	}
	// The export wizard encloses every field, or every text, and may not double anything.
	other := QuotesNone
	if s.encloses || s.countEnclosed() > 1 {
		other = QuotesPlain
	}
	end, otherErr := s.split(other)
	if otherErr == nil {
		s.quotes = other
	} else if !errors.Is(otherErr, errShort) {
		return 0, err
	}
	return end, otherErr
}

func (s *splitter) countEnclosed() (count int) {
	for _, f := range s.fields {
		if f.quoted {
			count++
		}
	}
	return count
}

// detectQuotes looks for proof in a row that reads well with doubled quotes.
func (s *splitter) detectQuotes(end int) (int, error) {
	hasBareQuote, enclosed := false, -1
	for at, f := range s.fields {
		hasQuote := strings.Contains(f.text, `"`)
		switch {
		case !f.quoted:
			hasBareQuote = hasBareQuote || hasQuote
		case hasQuote:
			s.quotes = QuotesDoubled
			return end, nil
		case enclosed >= 0 || !s.columns[at].isText() || f.text == "" || strings.ContainsAny(f.text, "\r\n"+string(s.delimiter)):
			s.encloses = true
		default:
			enclosed = at
		}
	}
	switch {
	case s.encloses || enclosed < 0:
		return end, nil
	case hasBareQuote:
		// This holds for the row alone, since a tool may enclose only the fields that hold a delimiter.
		return s.split(QuotesNone)
	}
	return 0, splitError{fmt.Errorf("the quotes around %.40q may be part of the text; give --quotes none if they are, or else --quotes doubled", s.fields[enclosed].text)}
}

// split reads one row into s.fields, and returns where it ends.
func (s *splitter) split(quotes Quotes) (end int, err error) {
	s.fields = s.fields[:0]
	for at, isLast := 0, false; !isLast; at = end {
		if at > 0 && s.gap != "" {
			if rest := s.in.text[at:]; len(rest) <= len(s.gap) && !s.in.ended {
				return 0, errShort
			} else if strings.HasPrefix(rest, s.gap) {
				at += len(s.gap)
			}
		}
		var f field
		if f.quoted = quotes != QuotesNone && strings.HasPrefix(s.in.text[at:], `"`); f.quoted {
			f.text, end, isLast, err = s.enclosedField(at+1, quotes)
		} else {
			f.text, end, isLast, err = s.bareField(at)
		}
		if err != nil {
			return 0, err
		}
		s.fields = append(s.fields, f)
	}
	switch got, want := len(s.fields), len(s.columns); {
	case got > want:
		return 0, splitError{fmt.Errorf("%d fields for %d columns, so a text without quotes holds a %q; %s", got, want, s.delimiter, useQuery)}
	case got < want:
		return 0, splitError{fmt.Errorf("only %d of %d fields", got, want)}
	}
	return end, nil
}

// enclosedField reads from behind an opening quote.
func (s *splitter) enclosedField(start int, quotes Quotes) (text string, end int, isLast bool, err error) {
	all, isInLastColumn := s.in.text, len(s.fields) >= len(s.columns)-1
	for at := start; ; {
		found := strings.IndexByte(all[at:], '"')
		if found < 0 && s.in.ended {
			return "", 0, false, splitError{errors.New("a quote is never closed; is the file cut short?")}
		} else if at += found + 1; found < 0 || len(all)-at < 2 && !s.in.ended {
			return "", 0, false, errShort
		}
		if quotes == QuotesDoubled && strings.HasPrefix(all[at:], `"`) {
			at++
			continue
		}
		if end, isLast, err = s.endOfField(at); err != nil {
			return "", 0, false, err
		}
		if text = all[start : at-1]; quotes == QuotesDoubled && end == 0 {
			return "", 0, false, splitError{fmt.Errorf("a quote within field %d is not doubled; %s", len(s.fields)+1, useQuery)}
		} else if quotes == QuotesDoubled {
			return strings.ReplaceAll(text, `""`, `"`), end, isLast, nil
		} else if end > 0 && (!isLast || isInLastColumn) {
			return text, end, isLast, nil
		}
	}
}

// endOfField looks, behind any padding, for a delimiter or a line's end. It gives 0 for neither.
func (s *splitter) endOfField(at int) (end int, isLast bool, err error) {
	rest := strings.TrimLeftFunc(s.in.text[at:], func(r rune) bool { return r == ' ' || r == '\r' && s.in.eol != '\r' })
	at = len(s.in.text) - len(rest)
	switch {
	case rest == "" && !s.in.ended:
		return 0, false, errShort
	case rest == "":
		return at, true, nil
	case rest[0] == s.delimiter || rest[0] == s.in.eol:
		return at + 1, rest[0] == s.in.eol, nil
	}
	return 0, false, nil
}

// bareField reads a field without quotes. A text goes on past a line's end unless a row follows.
func (s *splitter) bareField(start int) (text string, end int, isLast bool, err error) {
	all := s.in.text
	for at := start; ; {
		for at < len(all) && all[at] != s.delimiter && all[at] != s.in.eol {
			at++
		}
		if at < len(all) && all[at] == s.delimiter {
			return all[start:at], at + 1, false, nil
		}
		end = min(at+1, len(all))
		goesOn, err := s.textGoesOn(end)
		if err != nil || goesOn == 0 || len(s.fields) < len(s.columns) && !s.columns[len(s.fields)].isText() {
			return strings.TrimRight(all[start:at], "\r"), end, true, err
		}
		at = goesOn
	}
}

// textGoesOn looks past blank lines for one that belongs to the row above. It gives 0 for none.
func (s *splitter) textGoesOn(from int) (int, error) {
	for at := from; at < len(s.in.text) || !s.in.ended; {
		line, next, err := s.in.lineAt(at)
		switch {
		case err != nil:
			return 0, err
		case strings.TrimSpace(line) == "" && !strings.Contains(line, string(s.delimiter)):
			at = next
		case s.startsRow(line) || s.isRemark(line) || line == "\x1a":
			return 0, nil
		default:
			return at, nil
		}
	}
	return 0, nil
}

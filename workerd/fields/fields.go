// Package fields reads a handler's fields from a job's metadata, fills them into
// its commands, and writes a result's path back. It opens no file.
package fields

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"github.com/jobgate/jobgate/settings"
)

// Error says why a field's value is of no use.
type Error struct {
	Field *settings.JobField
	Value string // empty if there is none
	Cause error
}

func (e *Error) Error() string {
	subject := "The field " + e.Field.Name
	if e.Field.From != "" {
		subject += " (" + e.Field.From + ")"
	}
	if e.Value == "" {
		return fmt.Sprintf("%s has no value: %.1000s.", subject, e.Cause)
	}
	return fmt.Sprintf("%s is %s: %.1000s.", subject, quoted(e.Value), e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// quoted escapes no backslash or quote, so that a value reads as its client wrote it.
func quoted(value string) string {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(fmt.Sprintf("%.300q", value))
}

var (
	errMissing = errors.New("it is missing or blank in the job's metadata, and the handler gives it no default")
	errNoPlace = errors.New("the metadata has no place for the result's path")
)

func errSeveral(count int) error {
	return fmt.Errorf("the metadata has %d of them, and one is expected", count)
}

// Values are what the placeholders of one run stand for, by their names.
type Values map[string]string

// Read returns the value of each field. outputFolder, unless empty, is the default of
// outputs that have none. An error is an *Error.
func Read(handler *settings.Handler, text, outputFolder string) (Values, error) {
	values, source := Values{}, metadata{text: text}
	for i := range handler.Fields {
		field := &handler.Fields[i]
		doc, err := source.documentFor(field)
		value := ""
		if err == nil {
			value, err = doc.find(field.From)
		}
		if err != nil {
			return nil, &Error{field, "", err}
		}
		trimmed := strings.TrimSpace(value)
		if field.IsFile() || field.Choices() != nil {
			value = trimmed
		}
		chosen, allowed := field.Choose(value)
		switch {
		case trimmed != "" && !allowed:
			return nil, &Error{field, value, errors.New("expected one of " + strings.Join(field.Choices(), ", "))}
		case trimmed != "":
			values[field.Name] = chosen
		case field.Default != nil:
			values[field.Name], _ = field.Choose(*field.Default)
		case field.Kind == settings.OutputField && outputFolder != "":
			values[field.Name] = outputFolder
		default:
			return nil, &Error{field, "", errMissing}
		}
	}
	return values, nil
}

// Fill returns a copy of a handler with the values in its commands and variables. An error is an *Error.
func (v Values) Fill(handler *settings.Handler) (_ *settings.Handler, err error) {
	filled := *handler
	f := filler{handler: handler, values: v}
	for _, words := range []*[]string{&filled.Command, &filled.OnTerminated, &filled.Env} {
		templates := *words
		*words = nil
		for _, template := range templates {
			word, err := f.fill(template)
			if err != nil {
				return nil, err
			}
			*words = append(*words, word)
		}
	}
	return &filled, nil
}

// Extension returns that of an output, with its dot, or nothing if the handler names none.
func (v Values) Extension(handler *settings.Handler, field *settings.JobField) string {
	// The settings allow only fields here whose values they list themselves.
	filled, _ := (&filler{handler: handler, values: v}).fill(field.Extension)
	if filled = strings.TrimLeft(filled, "."); filled == "" {
		return ""
	}
	return "." + filled
}

// Programs read a word that starts like this as an option, or as a file of further arguments.
// longestValues is what a command line holds: past it the start would fail, and count against the machine.
var optionStart, longestValues = func() (*regexp.Regexp, int) {
	if runtime.GOOS == "windows" {
		return regexp.MustCompile(`^([-@/]|\+\pL)`), 15_000
	}
	return regexp.MustCompile(`^([-@]|\+\pL)`), 100_000
}()

type filler struct {
	handler *settings.Handler
	values  Values
	length  int // of the values so far
}

// fill makes one pass, so that a value which looks like a placeholder stays text.
func (f *filler) fill(template string) (string, error) {
	var word strings.Builder
	done := 0
	for _, p := range f.handler.Placeholders(template) {
		if p.Field == nil {
			continue
		}
		word.WriteString(template[done:p.Start])
		value := f.values[p.Name]
		isFromSettings := p.Field.Choices() != nil || p.Field.Default != nil && value == *p.Field.Default
		switch f.length += len(value); {
		case strings.ContainsRune(value, 0):
			return "", &Error{p.Field, value, errors.New("it has a NUL character, which no program can be given")}
		case f.length > longestValues:
			return "", &Error{p.Field, value, fmt.Errorf("a command holds %d bytes of values at most, so let the program read it from stdin", longestValues)}
		case word.Len() == 0 && !isFromSettings && optionStart.MatchString(value):
			return "", &Error{p.Field, value, errors.New("the program could take it for an option")}
		}
		word.WriteString(value)
		done = p.End
	}
	return word.String() + template[done:], nil
}

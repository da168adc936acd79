package fields

import (
	"strings"

	"github.com/jobgate/jobgate/settings"
)

// document is a job's metadata in one syntax.
type document interface {
	// find returns the one value that a path selects, which is empty if there is none.
	find(path string) (string, error)
	// replace returns the metadata with that value changed or added, and every other byte as it was.
	replace(path, value string) (string, error)
}

// metadata is parsed at most once for each syntax, and only if a field needs that.
type metadata struct {
	text      string
	xml, json document
}

func (m *metadata) documentFor(field *settings.JobField) (_ document, err error) {
	parsed, parse := &m.xml, parseXML
	if field.From == "" || strings.TrimSpace(m.text) == "" {
		return plainText(m.text), nil
	} else if field.IsJSON() {
		parsed, parse = &m.json, parseJSON
	}
	if *parsed == nil {
		*parsed, err = parse(m.text)
	}
	return *parsed, err
}

// Replace returns some metadata with a field's value changed, and all else as it was.
func Replace(text string, field *settings.JobField, value string) (string, error) {
	doc, err := (&metadata{text: text}).documentFor(field)
	if err != nil {
		return "", err
	}
	return doc.replace(field.From, value)
}

type plainText string

func (t plainText) find(string) (string, error) { return string(t), nil }

func (t plainText) replace(_, value string) (string, error) { return value, nil }

package fields

import (
	"strings"
	"sync"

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
	xml, json func() (document, error)
}

func newMetadata(text string) *metadata {
	return &metadata{
		text: text,
		xml:  sync.OnceValues(func() (document, error) { return parseXML(text) }),
		json: sync.OnceValues(func() (document, error) { return parseJSON(text) }),
	}
}

func (m *metadata) documentFor(field *settings.JobField) (document, error) {
	switch {
	case field.From == "" || strings.TrimSpace(m.text) == "":
		return plainText(m.text), nil
	case field.IsJSON():
		return m.json()
	}
	return m.xml()
}

func (m *metadata) find(field *settings.JobField) (string, error) {
	doc, err := m.documentFor(field)
	if err != nil {
		return "", err
	}
	return doc.find(field.From)
}

// Replace returns some metadata with a field's value changed, and all else as it was.
func Replace(text string, field *settings.JobField, value string) (string, error) {
	doc, err := newMetadata(text).documentFor(field)
	if err != nil {
		return "", err
	}
	return doc.replace(field.From, value)
}

type plainText string

func (t plainText) find(string) (string, error) { return string(t), nil }

func (t plainText) replace(_, value string) (string, error) { return value, nil }

package fields

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/jobgate/jobgate/text"
)

type jsonDocument struct {
	text string
	root any
}

func parseJSON(raw string) (document, error) {
	decoded, err := text.Decode(raw, "")
	doc := &jsonDocument{text: decoded}
	if err == nil {
		// encoding/json would take the last of two equal keys.
		err = new(jsontext.Value(doc.text)).Format()
	}
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(doc.text))
		decoder.UseNumber()
		err = decoder.Decode(&doc.root)
	}
	if err != nil {
		return nil, fmt.Errorf("the metadata %s is not JSON: %w", quoted(raw), err)
	}
	return doc, nil
}

func (d *jsonDocument) find(path string) (string, error) {
	found := jsonpath.MustParse(path).Select(d.root)
	if len(found) > 1 {
		return "", errSeveral(len(found))
	} else if len(found) == 0 || found[0] == nil {
		return "", nil
	}
	switch found[0].(type) {
	case []any, map[string]any:
		return "", errors.New("it holds an array or an object, and not one value")
	}
	return fmt.Sprint(found[0]), nil
}

func (d *jsonDocument) replace(path, value string) (string, error) {
	encoded, err := jsontext.AppendQuote(nil, value)
	if err != nil {
		return "", err
	}
	query := jsonpath.MustParse(path)
	if start, end, found := d.locate(query); found {
		return d.text[:start] + string(encoded) + d.text[end:], nil
	}
	segments := query.Query().Segments()
	if len(segments) == 0 {
		return "", errNoPlace
	}
	name, isName := segments[len(segments)-1].Selectors()[0].(spec.Name)
	start, end, found := d.locate(jsonpath.New(spec.Query(true, segments[:len(segments)-1]...)))
	if !isName || !found || d.text[start] != '{' {
		return "", errNoPlace
	}
	head := strings.TrimRight(d.text[:end-1], " \t\r\n")
	rest := d.text[len(head):]
	if len(head) > start+1 {
		head += ","
	}
	key, err := jsontext.AppendQuote(nil, string(name))
	return head + string(key) + ":" + string(encoded) + rest, err
}

// locate returns where the one value that a path selects lies in the text.
func (d *jsonDocument) locate(path *jsonpath.Path) (start, end int, found bool) {
	nodes := path.SelectLocated(d.root)
	if len(nodes) != 1 {
		return 0, 0, false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(d.text))
	for _, step := range nodes[0].Path {
		// The text has been parsed, and holds this path, so no read can fail.
		_, _ = decoder.ReadToken()
		switch step := step.(type) {
		case spec.Index:
			for range step {
				_ = decoder.SkipValue()
			}
		case spec.Name:
			for key, err := decoder.ReadToken(); err == nil && key.String() != string(step); key, err = decoder.ReadToken() {
				_ = decoder.SkipValue()
			}
		}
	}
	value, err := decoder.ReadValue()
	end = int(decoder.InputOffset())
	return end - len(value), end, err == nil
}

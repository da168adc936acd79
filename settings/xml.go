package settings

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// elements are those of Workers.xml, from the root down. Lists and their items alternate.
var elements = []string{"Workers", "Worker", "JobTypes", "JobType"}

// attribute finds the attributes in a start tag, whose lines encoding/xml does not tell.
var attribute = regexp.MustCompile(`[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*')`)

// xmlReader turns Workers.xml into nodes.
type xmlReader struct {
	*xml.Decoder
	path  string
	lines []string
	open  []*node // the document, then the elements that have not ended
}

// readWorkersXML gives a section whose one entry is the root element.
func readWorkersXML(raw []byte, path string) (*node, error) {
	document := &node{place: place{source: path}, shape: section}
	decoder, source, err := text.NewXMLDecoder(raw)
	if err != nil {
		return nil, place{path, badLine(source)}.errorf("", "%w", err)
	}
	r := xmlReader{decoder, path, strings.Split(source, "\n"), []*node{document}}
	for err == nil {
		err = r.next()
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(document.entries) == 0:
		return nil, document.errorf("", "there is no <Workers> element; <Workers/> means no worker settings")
	}
	return document, nil
}

func (r *xmlReader) here() place {
	line, _ := r.InputPos()
	return place{r.path, line}
}

// next takes in one token. It gives io.EOF at the end of a whole document.
func (r *xmlReader) next() error {
	start := r.here()
	token, err := r.Token()
	if errors.Is(err, io.EOF) {
		return err
	} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return r.here().errorf("", "not valid XML (%s)", syntax.Msg)
	} else if err != nil {
		return r.here().errorf("", "not valid XML (%w)", err)
	}
	switch token := token.(type) {
	case xml.StartElement:
		return r.begin(token, start)
	case xml.EndElement:
		r.open = r.open[:len(r.open)-1]
	case xml.CharData:
		if stray := bytes.TrimSpace(token); len(stray) > 0 {
			before, _, _ := bytes.Cut(token, stray)
			start.line += bytes.Count(before, []byte("\n"))
			return start.errorf("", `the text "%s" is outside any attribute`, shown(string(stray)))
		}
	}
	return nil
}

func (r *xmlReader) begin(tag xml.StartElement, at place) error {
	depth, name := len(r.open)-1, tag.Name.Local
	switch {
	case depth == len(elements):
		return at.errorf("", "unknown element <%s>; the settings of a <%s> are attributes", name, elements[depth-1])
	case !strings.EqualFold(name, elements[depth]):
		return at.errorf("", "unknown element <%s>; expected <%s> here", name, elements[depth])
	}
	parent, element := r.open[depth], &node{place: at, entries: r.attributes(tag, at)}
	r.open = append(r.open, element)
	if parent.shape == list {
		element.shape = section
		parent.items = append(parent.items, element)
		return nil
	}
	if len(element.entries) > 0 {
		return element.entries[0].errorf("", "unknown attribute %s; <%s> takes none", element.entries[0].key, elements[depth])
	}
	element.shape = list
	parent.entries = append(parent.entries, entry{at, name, element})
	return nil
}

// attributes returns those of the tag that was just read, without the ones that are XML's own.
func (r *xmlReader) attributes(tag xml.StartElement, at place) []entry {
	source := ""
	if last := r.here().line; last > at.line {
		source = strings.Join(r.lines[at.line-1:last], "\n")
		source = source[max(0, strings.LastIndex(r.lines[at.line-1], "<")):]
	}
	var entries []entry
	for _, attr := range tag.Attr {
		if span := attribute.FindStringIndex(source); span != nil {
			at.line += strings.Count(source[:span[1]], "\n")
			source = source[span[1]:]
		}
		if name := attr.Name; name.Local != "xmlns" && name.Space != "xmlns" && !strings.HasPrefix(name.Space, "http://www.w3.org/") {
			entries = append(entries, entry{at, name.Local, &node{place: at, shape: single, text: attr.Value}})
		}
	}
	return entries
}

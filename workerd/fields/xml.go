package fields

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/jobgate/jobgate/text"
)

// deepest is how far elements may nest, as in JSON. XPath recurses that far.
const deepest = 10_000

type xmlDocument struct {
	raw, encoding, text string
	root                *xmlquery.Node
	// spans go by an element's LineNumber, which only counts here. A map would triple the time.
	spans []span
}

// span has the offsets of an element's start tag, its content and its end tag.
type span struct{ startTag, content, endTag int }

func parseXML(raw string) (_ document, err error) {
	d := &xmlDocument{raw: raw, root: &xmlquery.Node{Type: xmlquery.DocumentNode}}
	// The text of a SOAP or JSON client is UTF-8 here, whatever it declares. Only an Asynq client sends other bytes.
	if !utf8.ValidString(raw) {
		d.encoding = text.Declared(raw)
	}
	if d.text, err = text.Decode(raw, d.encoding); err == nil {
		err = d.buildTree()
	}
	if err != nil {
		return nil, fmt.Errorf("the metadata %s is not XML: %w", quoted(raw), err)
	}
	return d, nil
}

// buildTree keeps elements and their text. The library's parser knows no offsets, takes
// <?instructions?> for elements, hides CDATA from text(), and is quadratic in comments.
func (d *xmlDocument) buildTree() error {
	decoder := xml.NewDecoder(strings.NewReader(d.text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	prefixes := map[string]string{"xmlns": "xmlns", "http://www.w3.org/XML/1998/namespace": "xml"}
	var characters []byte
	for open, depth := d.root, 0; depth <= deepest; {
		offset := int(decoder.InputOffset())
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && len(d.spans) == 0:
			return errors.New("it has no element")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		switch token.(type) {
		case xml.StartElement, xml.EndElement:
			if len(characters) > 0 {
				xmlquery.AddChild(open, &xmlquery.Node{Type: xmlquery.TextNode, Data: string(characters)})
				characters = characters[:0]
			}
		}
		switch token := token.(type) {
		case xml.CharData:
			characters = append(characters, token...)
		case xml.StartElement:
			node := newElement(token, d.text[offset:decoder.InputOffset()], prefixes)
			xmlquery.AddChild(open, node)
			open, depth, node.LineNumber = node, depth+1, len(d.spans)
			d.spans = append(d.spans, span{startTag: offset, content: int(decoder.InputOffset())})
		case xml.EndElement:
			d.spans[open.LineNumber].endTag = offset
			open, depth = open.Parent, depth-1
		}
	}
	return fmt.Errorf("its elements nest more than %d deep", deepest)
}

// newElement restores the prefixes, which XPaths go by and the decoder has replaced with their namespaces.
func newElement(start xml.StartElement, written string, prefixes map[string]string) *xmlquery.Node {
	node := &xmlquery.Node{Type: xmlquery.ElementNode, Data: start.Name.Local, NamespaceURI: start.Name.Space}
	if prefix, _, found := strings.Cut(written[1:strings.IndexAny(written, " \t\r\n/>")], ":"); found {
		node.Prefix = prefix
	}
	for _, a := range start.Attr {
		if a.Name.Space == "xmlns" && a.Value != "" {
			prefixes[a.Value] = a.Name.Local
		}
	}
	for _, a := range start.Attr {
		node.Attr = append(node.Attr, xmlquery.Attr{Name: xml.Name{Space: prefixes[a.Name.Space], Local: a.Name.Local}, Value: a.Value, NamespaceURI: a.Name.Space})
	}
	return node
}

// evaluate returns the value of a path, and the node that has it unless a function has computed it.
func (d *xmlDocument) evaluate(path string) (value string, node *xmlquery.NodeNavigator, err error) {
	// The library panics for a function whose arguments do not suit the document.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its XPath cannot be evaluated: %v", cause)
		}
	}()
	switch found := xpath.MustCompile(path).Evaluate(xmlquery.CreateXPathNavigator(d.root)).(type) {
	case *xpath.NodeIterator:
		count := 0
		for ; found.MoveNext(); count++ {
			node = found.Current().Copy().(*xmlquery.NodeNavigator)
		}
		if count > 1 {
			return "", nil, errSeveral(count)
		} else if count == 1 {
			value = node.Value()
		}
		return value, node, nil
	case float64:
		return strconv.FormatFloat(found, 'f', -1, 64), nil, nil
	default:
		return fmt.Sprint(found), nil, nil
	}
}

func (d *xmlDocument) find(path string) (string, error) {
	value, node, err := d.evaluate(path)
	if node != nil && node.NodeType() == xpath.ElementNode && node.Current().SelectElement("*") != nil {
		return "", errors.New("it holds other elements, and not one value")
	}
	return strings.TrimSpace(value), err
}

// lastStep splits a path whose element can be added if it is missing.
var lastStep = regexp.MustCompile(`^(.*[^/])/([\pL_][\pL\pN_.:-]*)$`)

func (d *xmlDocument) replace(path, value string) (string, error) {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder cannot fail
	path = strings.TrimSuffix(path, "/text()")
	_, node, err := d.evaluate(path)
	if err != nil {
		return "", err
	}
	if node != nil && node.NodeType() == xpath.AttributeNode {
		return d.encode(d.locate(node.Current()).withAttribute(node.LocalName(), escaped.String()))
	} else if node != nil && node.NodeType() == xpath.ElementNode {
		return d.encode(d.locate(node.Current()).withContent(escaped.String()))
	}
	if step := lastStep.FindStringSubmatch(path); step != nil {
		if _, node, _ = d.evaluate(step[1]); node != nil && node.NodeType() == xpath.ElementNode {
			parent := d.locate(node.Current())
			return d.encode(parent.withContent(parent.content + "<" + step[2] + ">" + escaped.String() + "</" + step[2] + ">"))
		}
	}
	return "", errNoPlace
}

func (d *xmlDocument) encode(edited string) (string, error) {
	return text.EncodeLike(d.raw, d.encoding, edited)
}

// element is a document's text, cut around one element's start tag and content.
type element struct{ before, startTag, content, after string }

func (d *xmlDocument) locate(node *xmlquery.Node) element {
	at := d.spans[node.LineNumber]
	return element{d.text[:at.startTag], d.text[at.startTag:at.content], d.text[at.content:at.endTag], d.text[at.endTag:]}
}

var (
	tagName   = regexp.MustCompile(`[^\s</>]+`)
	attribute = regexp.MustCompile(`(\s+(?:[^\s=:]+:)?([^\s=:]+)\s*=\s*)("[^"]*"|'[^']*')`)
)

// withContent also drops xsi:nil, under which a .NET client would not read the content.
func (e element) withContent(content string) string {
	tag := attribute.ReplaceAllStringFunc(e.startTag, func(written string) string {
		if parts := attribute.FindStringSubmatch(written); parts[2] == "nil" && strings.Contains(parts[1], ":") {
			return ""
		}
		return written
	})
	if open, isEmpty := strings.CutSuffix(tag, "/>"); isEmpty {
		tag, content = strings.TrimSpace(open)+">", content+"</"+tagName.FindString(tag)+">"
	}
	return e.before + tag + content + e.after
}

func (e element) withAttribute(name, value string) string {
	return e.before + attribute.ReplaceAllStringFunc(e.startTag, func(written string) string {
		if parts := attribute.FindStringSubmatch(written); parts[2] == name {
			return parts[1] + parts[3][:1] + value + parts[3][:1]
		}
		return written
	}) + e.content + e.after
}

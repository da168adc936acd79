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

type xmlDocument struct {
	raw, encoding, text string
	root                *xmlquery.Node
}

func decoded(_ string, input io.Reader) (io.Reader, error) { return input, nil }

func parseXML(raw string) (_ document, err error) {
	d := &xmlDocument{raw: raw}
	// The text of a SOAP or JSON client is UTF-8 here, whatever it declares. Only an Asynq client sends other bytes.
	if !utf8.ValidString(raw) {
		d.encoding = text.Declared(raw)
	}
	if d.text, err = text.Decode(raw, d.encoding); err == nil {
		options := xmlquery.ParserOptions{Decoder: &xmlquery.DecoderOptions{Strict: true, CharsetReader: decoded}}
		d.root, err = xmlquery.ParseWithOptions(strings.NewReader(strings.TrimSpace(d.text)), options)
	}
	if err != nil {
		return nil, fmt.Errorf("the metadata %s is not XML: %w", quoted(raw), err)
	}
	return d, nil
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

// locate reads the text again, since the tree knows no offsets.
func (d *xmlDocument) locate(node *xmlquery.Node) element {
	earlier := 0
	for elements := xpath.MustCompile("/descendant::*").Select(xmlquery.CreateXPathNavigator(d.root)); elements.MoveNext(); earlier++ {
		if elements.Current().(*xmlquery.NodeNavigator).Current() == node {
			break
		}
	}
	decoder := xml.NewDecoder(strings.NewReader(d.text))
	decoder.CharsetReader = decoded
	var start, open int64
	for depth := 0; ; {
		offset := decoder.InputOffset()
		token, err := decoder.RawToken()
		switch token.(type) {
		case xml.StartElement:
			if earlier == 0 {
				start, open, depth = offset, decoder.InputOffset(), 0
			}
			earlier, depth = earlier-1, depth+1
		case xml.EndElement:
			depth--
		}
		if err != nil || earlier < 0 && depth == 0 {
			return element{d.text[:start], d.text[start:open], d.text[open:offset], d.text[offset:]}
		}
	}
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

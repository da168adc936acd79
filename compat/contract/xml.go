package contract

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/text"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	definitionsSpace   = "http://schemas.xmlsoap.org/wsdl/"
	soapSpace          = "http://schemas.xmlsoap.org/wsdl/soap/"
	schemaSpace        = "http://www.w3.org/2001/XMLSchema"
	serializationSpace = "http://schemas.microsoft.com/2003/10/Serialization/"

	// deepest bounds the nesting of elements in a document.
	deepest = 64
)

// referring are the attributes whose values have a prefix.
var referring = []string{"base", "binding", "element", "message", "ref", "type"}

// node is an element of a WSDL or schema document.
type node struct {
	wsdl.Name
	attributes map[string]string    // those in no namespace
	references map[string]wsdl.Name // the referring ones, resolved
	prefixes   map[string]string    // declared here
	children   []*node              // without documentation
	parent     *node
	source     string // the document's file or address
}

func (n *node) is(space, local string) bool { return n.Name == wsdl.Name{Space: space, Local: local} }

func (n *node) name() string { return n.attributes["name"] }

func (n *node) isSet(attribute string) bool {
	return n.attributes[attribute] == "true" || n.attributes[attribute] == "1"
}

func (n *node) all(space, local string) (found []*node) {
	for _, child := range n.children {
		if child.is(space, local) {
			found = append(found, child)
		}
	}
	return found
}

// first returns nil if there is no such child.
func (n *node) first(space, local string) *node {
	if found := n.all(space, local); len(found) > 0 {
		return found[0]
	}
	return nil
}

// inherited returns an attribute of the schema or the definitions that n is in.
func (n *node) inherited(attribute string) string {
	for n.parent != nil && !n.is(schemaSpace, "schema") {
		n = n.parent
	}
	return n.attributes[attribute]
}

func (n *node) describesService() bool {
	return n != nil && (n.is(definitionsSpace, "definitions") || n.is(schemaSpace, "schema"))
}

func (n *node) equal(other *node) bool {
	return n.Name == other.Name && maps.Equal(n.attributes, other.attributes) && maps.Equal(n.references, other.references) &&
		slices.EqualFunc(n.children, other.children, (*node).equal)
}

func (n *node) resolve(qualified string) (wsdl.Name, error) {
	prefix, local, hasPrefix := strings.Cut(qualified, ":")
	if !hasPrefix {
		prefix, local = "", qualified
	}
	for ; n != nil; n = n.parent {
		if space, declared := n.prefixes[prefix]; declared {
			return wsdl.Name{Space: space, Local: local}, nil
		}
	}
	if hasPrefix {
		return wsdl.Name{}, fmt.Errorf("the prefix of %q is not declared", qualified)
	}
	return wsdl.Name{Local: local}, nil
}

// parse returns the root with an error too, once it has read its start.
func parse(raw []byte, source string) (root *node, err error) {
	decoder, _, err := text.NewXMLDecoder(raw)
	if err != nil {
		return nil, err
	}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it holds no XML element")
		} else if err != nil {
			return nil, err
		}
		if start, found := token.(xml.StartElement); found {
			root = &node{source: source}
			return root, root.read(decoder, start, 1)
		}
	}
}

func (n *node) read(decoder *xml.Decoder, start xml.StartElement, depth int) error {
	if depth > deepest {
		return fmt.Errorf("elements are nested more than %d deep", deepest)
	}
	if err := n.readTag(start); err != nil {
		return err
	}
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			if token.Name.Local == "annotation" || token.Name.Local == "documentation" {
				err = decoder.Skip()
				break
			}
			child := &node{parent: n, source: n.source}
			n.children = append(n.children, child)
			err = child.read(decoder, token, depth+1)
		}
		if err != nil {
			return err
		}
	}
}

func (n *node) readTag(start xml.StartElement) (err error) {
	n.Name = wsdl.Name(start.Name)
	n.prefixes, n.attributes, n.references = map[string]string{}, map[string]string{}, map[string]wsdl.Name{}
	for _, a := range start.Attr {
		switch {
		case a.Name.Space == "xmlns":
			n.prefixes[a.Name.Local] = a.Value
		case a.Name == xml.Name{Local: "xmlns"}:
			n.prefixes[""] = a.Value
		case a.Name.Space == "":
			n.attributes[a.Name.Local] = strings.TrimSpace(a.Value)
		}
	}
	for _, attribute := range referring {
		if value, found := n.attributes[attribute]; found && (n.Space == schemaSpace || n.Space == definitionsSpace) {
			name, err := n.resolve(value)
			if err != nil {
				return err
			}
			n.references[attribute] = name
			delete(n.attributes, attribute)
		}
	}
	return nil
}

// Package markup reads and escapes XML as WCF does. It exists because
// encoding/xml refuses references such as &#x0; and &#x1B;, which WCF clients
// send, and because it would cost more than the rest of a call.
package markup

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

// MaxAttributes bounds those of one element, namespace declarations included.
// With the depth it keeps the reader's memory small whatever it is given.
const MaxAttributes = 1000

// ErrTooDeep is within the *SyntaxError for elements nested past the limit.
var ErrTooDeep = errors.New("elements are nested too deep")

// Name is a name with its prefix resolved.
type Name struct{ Space, Local string }

// Token is what a Reader has arrived at.
type Token uint8

// The tokens. An empty element is a Start and an End.
const (
	Done  Token = iota // the end of the document, or an error
	Start              // see Name and Attribute
	End
	Text // see Text
)

// SyntaxError says where and why a document is not XML that can be read.
type SyntaxError struct {
	Line, Column int // from 1; the column counts bytes
	Cause        error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("malformed XML at line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

func (e *SyntaxError) Unwrap() error { return e.Cause }

// Reader walks a document in time linear in its length. The strings that it
// returns share the document's memory unless they held an escape.
type Reader struct {
	document string
	maxDepth int
	at       int
	err      error

	open       []openElement
	namespaces namespaces
	sawRoot    bool
	isEmpty    bool // the latest Start was <name/>, so its End is due

	name       Name
	attributes []attribute
	text       string

	// The slices start out here, which is enough for an ordinary message.
	firstOpen       [8]openElement
	firstAttributes [4]attribute
}

type openElement struct {
	tag      string // as written, with its prefix
	declared int    // how many namespace declarations were in force before it
}

// NewReader returns a reader that stands before the root element.
func NewReader(document string, maxDepth int) *Reader {
	r := &Reader{document: document, maxDepth: maxDepth}
	r.open, r.attributes = r.firstOpen[:0], r.firstAttributes[:0]
	r.namespaces.init()
	r.checkCharacters()
	return r
}

// Next moves to the next token. Comments and processing instructions are passed
// over, and all the text between two tags is one token.
func (r *Reader) Next() Token {
	if r.err != nil {
		return Done
	}
	if r.isEmpty {
		r.isEmpty = false
		return r.closeElement()
	}
	r.text = r.readText()
	if len(r.open) == 0 {
		return r.nextOutsideRoot()
	}
	switch {
	case r.err != nil:
		return Done
	case r.text != "":
		return Text
	case r.rest() == "":
		return r.fail("the document ends inside <%.64s>", r.open[len(r.open)-1].tag)
	case r.take("</"):
		return r.readEndTag()
	}
	return r.readStartTag()
}

func (r *Reader) nextOutsideRoot() Token {
	switch {
	case r.err != nil:
		return Done
	case !IsBlank(r.text):
		return r.fail("text outside the root element")
	case r.sawRoot && r.rest() == "":
		return Done
	case r.sawRoot:
		return r.fail("a tag after the root element")
	case r.rest() == "":
		return r.fail("no root element")
	}
	r.sawRoot = true
	return r.readStartTag()
}

// Skip moves to the End of the innermost open element.
func (r *Reader) Skip() {
	for depth := len(r.open); len(r.open) >= depth; {
		if r.Next() == Done {
			return
		}
	}
}

// Finish reads the rest of the document and returns the first error in it.
func (r *Reader) Finish() error {
	for r.Next() != Done {
		continue
	}
	return r.err
}

// Name returns the name of the latest Start.
func (r *Reader) Name() Name { return r.name }

// Text returns the content of a Text, with its escapes undone.
func (r *Reader) Text() string { return r.text }

// Attribute returns an attribute of the latest Start, or "" if it has none such.
func (r *Reader) Attribute(name Name) string {
	for i := range r.attributes {
		if a := &r.attributes[i]; a.name == name {
			return a.value
		}
	}
	return ""
}

// AttributeNames lists those of the element that has just started, but not XML's own.
func (r *Reader) AttributeNames() iter.Seq[Name] {
	return func(yield func(Name) bool) {
		for i := range r.attributes {
			if a := &r.attributes[i]; a.tag != "xmlns" && !strings.HasPrefix(a.tag, "xml:") && !strings.HasPrefix(a.tag, "xmlns:") && !yield(a.name) {
				return
			}
		}
	}
}

// Resolve reads a value such as "s:Client" with the prefixes now in force.
func (r *Reader) Resolve(qualified string) (name Name, declared bool) {
	prefix, local := splitName(qualified)
	space, declared := r.namespaces.lookUp(prefix)
	return Name{space, local}, declared
}

// TrimSpace removes XML's white space from both ends of a text.
func TrimSpace(text string) string { return strings.Trim(text, " \t\r\n") }

// IsBlank reports whether a text is only XML's white space.
func IsBlank(text string) bool { return text == "" || TrimSpace(text) == "" }

func (r *Reader) rest() string { return r.document[r.at:] }

func (r *Reader) take(prefix string) bool {
	found := strings.HasPrefix(r.rest(), prefix)
	if found {
		r.at += len(prefix)
	}
	return found
}

// takeUntil returns what stands before a delimiter, and moves past both.
func (r *Reader) takeUntil(delimiter, inside string) string {
	content, _, found := strings.Cut(r.rest(), delimiter)
	if !found {
		r.fail("the document ends inside %s", inside)
		return ""
	}
	r.at += len(content) + len(delimiter)
	return content
}

// fail keeps the first error, and leaves nothing more to read.
func (r *Reader) fail(format string, args ...any) Token {
	if r.err == nil {
		before := r.document[:r.at]
		r.err = &SyntaxError{
			Line:   1 + strings.Count(before, "\n"),
			Column: len(before) - strings.LastIndexByte(before, '\n'),
			Cause:  fmt.Errorf(format, args...),
		}
	}
	r.at = len(r.document)
	return Done
}

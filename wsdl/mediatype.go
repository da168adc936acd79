package wsdl

import (
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// The content types of the messages that this package writes.
const (
	ContentType    = "text/xml; charset=utf-8"
	MexContentType = "application/soap+xml; charset=utf-8"
)

// charsets are those of WCF's text encoder.
var charsets = []Charset{"", "utf-8", "utf-16", "utf-16le", "utf-16be", "unicodefffe"}

// Charset is the encoding of an HTTP body.
type Charset string

// ParseContentType checks a Content-Type header against the one that is due,
// ContentType or MexContentType. The error is ErrMediaType.
func ParseContentType(header, due string) (Charset, error) {
	due, _, _ = strings.Cut(due, ";")
	mediaType, parameters, err := mime.ParseMediaType(header)
	charset := Charset(strings.ToLower(parameters["charset"]))
	if err != nil || mediaType != due || !slices.Contains(charsets, charset) {
		return "", fmt.Errorf("%w %.128q: expected %s in UTF-8 or UTF-16", ErrMediaType, header, due)
	}
	return charset, nil
}

// Decode turns a body into a message. A byte-order mark overrides the charset.
func (c Charset) Decode(body string) (string, error) {
	message, err := text.Decode(body, string(c))
	if errors.Is(err, text.ErrNotUTF8) {
		return message, nil // reading the message refuses it, and names the place
	}
	return message, err
}

package wsdl

import (
	"fmt"
	"mime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The content types of the messages that this package writes.
const (
	ContentType    = "text/xml; charset=utf-8"
	MexContentType = "application/soap+xml; charset=utf-8"
)

// charsets are those of WCF's text encoder. UTF-8 is passed through, so that a
// bad byte is refused by the reader rather than replaced.
var charsets = map[string]encoding.Encoding{
	"":            encoding.Nop,
	"utf-8":       encoding.Nop,
	"utf-16":      unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-16le":    unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-16be":    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"unicodefffe": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// Charset is the encoding of an HTTP body.
type Charset struct{ encoding encoding.Encoding }

// ParseContentType checks a Content-Type header against the one that is due,
// ContentType or MexContentType. The error is ErrMediaType.
func ParseContentType(header, due string) (Charset, error) {
	due, _, _ = strings.Cut(due, ";")
	mediaType, parameters, err := mime.ParseMediaType(header)
	charset, known := charsets[strings.ToLower(parameters["charset"])]
	if err != nil || mediaType != due || !known {
		return Charset{}, fmt.Errorf("%w %.128q: expected %s in UTF-8 or UTF-16", ErrMediaType, header, due)
	}
	return Charset{charset}, nil
}

// Decode turns a body into a message. A byte order mark overrides the charset.
func (c Charset) Decode(body string) (string, error) {
	message, _, err := transform.String(unicode.BOMOverride(c.encoding.NewDecoder()), body)
	return message, err
}

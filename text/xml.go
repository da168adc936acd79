package text

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var declaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)`)

// NewXMLDecoder reads an XML file, whose declaration states its encoding. It also
// returns what Decode does, which is the text that the decoder's positions refer to.
func NewXMLDecoder(raw []byte) (_ *xml.Decoder, decoded string, err error) {
	stated := ""
	// .NET declares UTF-16 on text that is then saved as UTF-8. In real UTF-16 the pattern would not match.
	if found := declaration.FindSubmatch(raw); found != nil && !strings.HasPrefix(strings.ToLower(string(found[1])), "utf-16") {
		stated = string(found[1])
	}
	switch decoded, err = Decode(string(raw), stated); {
	case errors.Is(err, ErrNotUTF8):
		return nil, decoded, fmt.Errorf(`%w, or name its encoding in the first line, as in <?xml version="1.0" encoding="windows-1252"?>`, err)
	case err != nil:
		return nil, decoded, err
	case strings.Contains(decoded, "\x00"): // XML has no NUL, and the parser's error would not name the cause
		return nil, decoded, ErrNotUTF8
	}
	parser := xml.NewDecoder(strings.NewReader(decoded))
	parser.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return parser, decoded, nil
}

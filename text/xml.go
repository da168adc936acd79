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

// Declared returns the encoding that some XML states, for Decode.
func Declared(raw string) string {
	// .NET declares UTF-16 on text that is then saved as UTF-8. In real UTF-16 the pattern would not match.
	if found := declaration.FindStringSubmatch(raw); found != nil && !strings.HasPrefix(strings.ToLower(found[1]), "utf-16") {
		return found[1]
	}
	return ""
}

// NewXMLDecoder reads an XML file, whose declaration states its encoding. It also
// returns what Decode does, which is the text that the decoder's positions refer to.
func NewXMLDecoder(raw []byte) (_ *xml.Decoder, decoded string, err error) {
	switch decoded, err = Decode(string(raw), Declared(string(raw))); {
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

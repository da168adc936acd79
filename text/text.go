// Package text turns bytes into text, by one rule: a byte-order mark decides,
// else the encoding that was stated, else UTF-8. It never guesses.
package text

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is for bytes that had to be UTF-8 and are not. A caller whose
// users can state an encoding adds how they do that.
var ErrNotUTF8 = errors.New("this is not UTF-8; save it as UTF-8, or as UTF-16 with a byte-order mark")

func lookUp(stated string) (named encoding.Encoding, err error) {
	if stated == "" {
		return unicode.UTF8, nil
	}
	// The web's names have .NET's spellings, and IANA's have the DOS code pages.
	if named, _ = htmlindex.Get(stated); named == nil {
		named, _ = ianaindex.IANA.Encoding(stated)
	}
	if named == nil || named == encoding.Replacement {
		return nil, fmt.Errorf("unknown encoding %.100q: expected a name such as windows-1252, cp850 or utf-16le", stated)
	}
	return named, nil
}

// decoder applies the rule. It passes UTF-8 through, because the library's
// decoder would replace the bad bytes that have to be refused.
func decoder(stated string) (transform.Transformer, error) {
	named, err := lookUp(stated)
	if err != nil || named == unicode.UTF8 {
		return unicode.BOMOverride(transform.Nop), err
	}
	return unicode.BOMOverride(named.NewDecoder()), nil
}

// Decode returns raw as UTF-8, without a byte-order mark. stated names an encoding, or is empty.
// With ErrNotUTF8 it returns the text too, so that the caller can find the place.
func Decode(raw, stated string) (string, error) {
	transformer, err := decoder(stated)
	if err != nil {
		return "", err
	}
	decoded, _, err := transform.String(transformer, raw)
	if err == nil && !utf8.ValidString(decoded) {
		err = ErrNotUTF8
	}
	return decoded, err
}

// NewReader is Decode for a stream. It fails only for an unknown encoding. The
// reader gives the text before the first bad byte, and then ErrNotUTF8.
func NewReader(raw io.Reader, stated string) (io.Reader, error) {
	transformer, err := decoder(stated)
	if err != nil {
		return nil, err
	}
	return reader{transform.NewReader(raw, transform.Chain(transformer, encoding.UTF8Validator))}, nil
}

type reader struct{ io.Reader }

func (r reader) Read(into []byte) (int, error) {
	count, err := r.Reader.Read(into)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = ErrNotUTF8
	}
	return count, err
}

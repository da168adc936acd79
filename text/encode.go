package text

import (
	"strings"

	"golang.org/x/text/encoding"
)

var marks = map[string]string{"\uFEFF": "utf-8", "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be"}

// EncodeLike undoes Decode: it gives edited text the encoding and the byte-order mark of raw.
// A character that the encoding lacks becomes a reference, as XML writes it.
func EncodeLike(raw, stated, edited string) (string, error) {
	for mark, name := range marks {
		if strings.HasPrefix(raw, mark) {
			stated, edited = name, "\uFEFF"+edited
		}
	}
	named, err := lookUp(stated)
	if err != nil {
		return "", err
	}
	return encoding.HTMLEscapeUnsupported(named.NewEncoder()).String(edited)
}

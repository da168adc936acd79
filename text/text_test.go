package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readStream(raw, stated string) (string, error) {
	stream, err := NewReader(iotest.OneByteReader(strings.NewReader(raw)), stated)
	if err != nil {
		return "", err
	}
	decoded, err := io.ReadAll(stream)
	return string(decoded), err
}

func TestAMarkDecidesThenTheStatedEncodingThenUTF8(t *testing.T) {
	for _, saved := range []struct{ raw, stated string }{
		{"Bü", ""}, {"Bü", "UTF-8"}, {"\uFEFFBü", ""}, {"\uFEFFBü", "windows-1252"},
		{"\xff\xfeB\x00\xfc\x00", ""}, {"\xfe\xff\x00B\x00\xfc", "utf-16le"},
		{"B\xfc", "Windows-1252"}, {"B\x81", "cp850"}, {"B\x00\xfc\x00", "utf-16"}, {"\x00B\x00\xfc", "unicodeFFFE"},
	} {
		for _, read := range []func(string, string) (string, error){Decode, readStream} {
			decoded, err := read(saved.raw, saved.stated)
			require.NoError(t, err, saved)
			assert.Equal(t, "Bü", decoded, saved)
		}
	}
}

func TestOtherBytesAreRefusedAndNotGuessedAt(t *testing.T) {
	for _, read := range []func(string, string) (string, error){Decode, readStream} {
		for _, raw := range []string{"B\xfcro", "\uFEFFB\xfcro", "B\x00\xfc\x00", "B\xc3"} {
			decoded, err := read(raw, "")
			require.ErrorIs(t, err, ErrNotUTF8, raw)
			assert.True(t, strings.HasPrefix(decoded, "B"), raw)
		}
		_, err := read("B", "ansi")
		assert.ErrorContains(t, err, `unknown encoding "ansi": expected a name such as windows-1252`)
	}
}

func TestXMLStatesItsEncodingInItsDeclaration(t *testing.T) {
	declared := func(name string) string { return `<?xml version="1.0" encoding='` + name + `'?>` }
	for _, raw := range []string{"<a>Bü</a>", declared("windows-1252") + "<a>B\xfc</a>", declared("UTF-16") + "<a>Bü</a>", "\uFEFF" + declared("windows-1252") + "<a>Bü</a>"} {
		parser, _, err := NewXMLDecoder([]byte(raw))
		require.NoError(t, err, raw)
		var content string
		require.NoError(t, parser.Decode(&content), raw)
		assert.Equal(t, "Bü", content, raw)
	}
	_, _, err := NewXMLDecoder([]byte("<a>B\xfc</a>"))
	require.ErrorContains(t, err, "name its encoding in the first line")
	_, _, err = NewXMLDecoder([]byte("<\x00a\x00/\x00>\x00"))
	assert.ErrorIs(t, err, ErrNotUTF8)
}

package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/text"
)

func TestCleanDropsOnlyWhatXMLForbids(t *testing.T) {
	assert.Equal(t, "red link \uFFFD", text.Clean("\x1b[1;31mred\x1b[0m \x1b]8;;http://a\alink\x00\b\uFFFE\uFFFF \xff\x1b"))
	const plain = " <a b='é'>😀\t\r\n</a> "
	assert.Equal(t, plain, text.Clean(plain))
}

func TestShortenKeepsBothEndsInWholeCharacters(t *testing.T) {
	assert.Equal(t, "aééééz", text.Shorten("aééééz", 10))
	assert.Equal(t, "a…z", text.Shorten("aééééz", 8))
}

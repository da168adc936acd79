package output_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/workerd/output"
)

func resultOf(printed string) (string, error) {
	result := output.Result{Limit: 8}
	for _, b := range []byte(printed) {
		result.Add([]byte{b})
	}
	return result.Text()
}

func TestResultLosesOnlyItsMarkAndItsLastLineEnd(t *testing.T) {
	for printed, want := range map[string]string{
		"": "", "a \n\nb\n\n": "a \n\nb\n", "a\r\nb\r\n": "a\r\nb", "a\r": "a\r", "a\f": "a\f", "\uFEFF12345678\r\n": "12345678",
		"\xff\xfe" + strings.Repeat("\xe9\x00", 4):               "éééé",
		"\xff\xfe" + strings.Repeat("a\x00", 8) + "\r\x00\n\x00": "aaaaaaaa",
	} {
		got, err := resultOf(printed)
		require.NoError(t, err, "%q", printed)
		assert.Equal(t, want, got)
	}
}

func TestResultThatIsTooLongOrNoTextIsRefused(t *testing.T) {
	for printed, cause := range map[string]string{
		"123456789": "its 9 bytes make more than the 8", strings.Repeat("é", 50): "its 100 bytes", "M\xfcller": "not text", "a\x00b\x00": "not text",
		"\xff\xfe" + strings.Repeat("a\x00", 8) + "\r\x00\n\x00b\x00": "limits.metadata",
	} {
		_, err := resultOf(printed)
		assert.ErrorContains(t, err, cause, "%q", printed)
	}
}

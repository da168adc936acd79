package runner

import (
	"bytes"
	"encoding/json"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

func FuzzReportLines(f *testing.F) {
	for _, lines := range []string{
		`{"percent":12.5,"note":"page 1"}` + "\r\n" + `{"outcome":"completed","metadata":"\ud83d\ude00"}` + "\n",
		"\uFEFF" + `{"outcome":"reset","type":"Next"}` + "\n\n" + `{"outcome":"failed"}`,
		`{"error_id":-2147483648,"error":"no","retry":false}` + "\n" + `{"perc`,
		`{"percent":1e308}` + "\n" + `{"percent":-1}`, `{"part":"1"}`, "null\n", "{} {}\n", `{"outcom":"failed"}`,
	} {
		f.Add([]byte(lines))
	}
	limits := tasks.DefaultLimits
	limits.Metadata = 64
	f.Fuzz(func(t *testing.T, lines []byte) {
		whole, trickled := newRunState(settings.Progress{}, limits), newRunState(settings.Progress{}, limits)
		whole.readReports(bytes.NewReader(lines))
		trickled.readReports(iotest.OneByteReader(bytes.NewReader(lines)))
		require.Equal(t, whole.reports, trickled.reports, "how the bytes arrive makes no difference")
		if whole.percent != nil {
			require.InDelta(t, 50, *whole.percent, 50)
		}
		if metadata := whole.reports.metadata; metadata != nil {
			require.NoError(t, limits.CheckMetadata(*metadata))
		}
		if whole.reports.invalid != nil || whole.reports.truncated != nil || whole.reports.outcome != "" {
			return
		}
		for line := range bytes.Lines(lines) {
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
			require.True(t, len(line) == 0 || json.Valid(line), "%q passed for a report", line)
		}
	})
}

package backup

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzJobsThatAreReadExportUnchanged(f *testing.F) {
	export, err := os.ReadFile("testdata/version1.jsonl")
	require.NoError(f, err)
	head, _, _ := bytes.Cut(export, []byte("\n"))
	f.Add(export)
	for line := range bytes.Lines(export) {
		f.Add(bytes.Join([][]byte{head, line}, []byte("\n")))
	}
	// rewritten gives the lines of the jobs, without the header and its time.
	rewritten := func(t *testing.T, export []byte) (jobs []byte) {
		var out bytes.Buffer
		require.NoError(t, Write(&out, func(yield func(*Snapshot, error) bool) {
			for row, err := range Read(bytes.NewReader(export)) {
				if err == nil && row.Job != nil && !yield(row.Job, nil) {
					return
				}
			}
		}))
		_, jobs, _ = bytes.Cut(out.Bytes(), []byte("\n"))
		return jobs
	}
	f.Fuzz(func(t *testing.T, export []byte) {
		first := rewritten(t, export)
		require.Equal(t, string(first), string(rewritten(t, bytes.Join([][]byte{head, first}, []byte("\n")))))
	})
}

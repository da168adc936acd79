package backup

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/tasks"
)

func exported(t *testing.T, jobs ...*Snapshot) string {
	var text strings.Builder
	require.NoError(t, Write(&text, func(yield func(*Snapshot, error) bool) {
		for _, job := range jobs {
			yield(job, nil)
		}
	}))
	return text.String()
}

func readAll(text string) (rows []Row, err error) {
	for row, err := range Read(strings.NewReader(text)) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func TestTextsThatAreNotUTF8Survive(t *testing.T) {
	t.Parallel()
	job := func() *Snapshot {
		const odd = "a\xff"
		return &Snapshot{
			Job:    tasks.Job{ID: "1", Metadata: new(odd), Note: new(odd), Worker: new(odd), Error: new(odd), AbortReason: new("plain")},
			Runs:   []RunSnapshot{{Messages: "plain", Report: odd}, {Messages: odd, RunRecord: tasks.RunRecord{Error: odd}}},
			Fields: map[string]string{"result": odd, "waited": "7"},
		}
	}
	given := job()
	text := exported(t, given)
	assert.Equal(t, job(), given)
	assert.Contains(t, text, `"abort_reason":"plain"`)
	rows, err := readAll(text)
	require.NoError(t, err)
	assert.Equal(t, []Row{{Line: 2, Job: job()}}, rows)
}

func TestAnExportThatIsNotWholeIsNoticed(t *testing.T) {
	t.Parallel()
	text := exported(t, &Snapshot{}, &Snapshot{})
	for length := 1; length < len(text)-1; length++ {
		_, err := readAll(text[:length])
		require.Error(t, err, "cut at %d", length)
	}
	lines := strings.SplitAfter(text, "\n")
	for spoilt, cause := range map[string]string{
		lines[0] + lines[1] + lines[3]: "written with 2 jobs, and has 1",
		lines[0] + lines[1] + text:     "cut short",
		lines[1]:                       "no export",
		strings.Replace(text, `"version":1`, `"version":2`, 1): "upgrade jobgate",
	} {
		_, err := readAll(spoilt)
		require.ErrorContains(t, err, cause)
	}
	rows, err := readAll(strings.ReplaceAll(text+"\n"+text, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Len(t, rows, 4)
}

func TestADamagedLineCostsOnlyItsJob(t *testing.T) {
	t.Parallel()
	text := exported(t, &Snapshot{Job: tasks.Job{ID: "first"}}, &Snapshot{})
	for _, damage := range []string{`"`, "\xfc"} {
		rows, err := readAll(strings.Replace(text, "first", damage, 1))
		require.NoError(t, err)
		require.Error(t, rows[0].Fault)
		require.NoError(t, rows[1].Fault)
	}
}

func TestVersionOneStaysReadable(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/version1.jsonl")
	require.NoError(t, err)
	rows, err := readAll(string(content))
	require.NoError(t, err)
	job := rows[0].Job
	assert.Equal(t, []any{"\xff", "Müller", tasks.Completed, "page 1\n"}, []any{*job.Metadata, *job.UserToken, job.Status, job.Runs[0].Messages})
	assert.Equal(t, time.Date(2027, 1, 2, 9, 0, 0, 123001e3, time.UTC), job.AddedAt)
}

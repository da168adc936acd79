package jobstable

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
)

func written(t *testing.T, job tasks.Job) string {
	var text strings.Builder
	require.NoError(t, Write(&text, func(yield func(*backup.Snapshot, error) bool) { yield(&backup.Snapshot{Job: job}, nil) }, berlin))
	return strings.TrimPrefix(text.String(), "\ufeff")
}

func TestAReportReadsBackWithoutOptions(t *testing.T) {
	t.Parallel()
	job := expected(xmlData)
	job.Note, job.Error, job.ErrorID = new(""), new("NULL"), -3
	assert.Equal(t, []tasks.Job{job}, readWell(t, written(t, job), Options{}).jobs)
}

func TestNoTextBecomesAFormula(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1", "\x00 =1": "\x00 '=1",
		"a;=1": "a;'=1", `a;"=1`: `a;"'=1`, "a\t=1": "a\t'=1", "a\n=1": "a\n'=1", `a",=1`: `a",=1`, "a=b-c": "a=b-c",
	} {
		job := tasks.Job{ID: text, Type: &text, UserToken: &text, Metadata: &text, Note: &text, Worker: &text, Error: &text, AbortReason: &text}
		rows, err := csv.NewReader(strings.NewReader(written(t, job))).ReadAll()
		require.NoError(t, err)
		for c := range columnCount {
			if c == cGUID || c.isText() {
				assert.Equal(t, want, rows[1][c], c)
			}
		}
	}
}

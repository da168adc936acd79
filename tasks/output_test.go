package tasks_test

import (
	"strings"
	"testing"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/runs"
)

var longOutput = strings.Repeat("page 17 of 900 \xff\x00 recognized\n", 6000)

func (f *fixture) output(id string) string {
	f.t.Helper()
	text, err := f.store.Messages(f.ctx, id, 0)
	f.NoError(err)
	return text
}

func (f *fixture) storedFields(id string) (fields map[string]string, bytes int) {
	fields = f.store.Redis().HGetAll(f.ctx, "asynq:{ocr}:t:"+id).Val()
	for _, value := range fields {
		bytes += len(value)
	}
	return fields, bytes
}

func TestLongOutputIsCompressedAndReadAndExportedWhole(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		run := f.claim("Ocr")
		for _, text := range []string{"short", longOutput, "short again"} {
			f.renew(run, runs.Progress{Messages: &text})
			f.Equal(text, f.output(id))
		}
		f.True(f.finish(run, runs.Result{Outcome: tasks.RunCompleted, Progress: runs.Progress{Messages: &longOutput}}))
		exported := f.dump(backup.Selection{})
		f.Equal(longOutput, exported[0].Runs[0].Messages)
		f.NotContains(exported[0].Fields, "log_gzip:1")

		for range 2 {
			f.Equal(longOutput, f.output(id))
			_, bytes := f.storedFields(id)
			f.Less(bytes, len(longOutput)/20)
			f.NoError(f.store.Delete(f.ctx, id))
			_, err := backup.Of(f.store).Restore(f.ctx, exported)
			f.NoError(err)
		}
	})
}

// The first release knows only the field log:N, and exports every field that it does not know as it is.
func TestCompressedOutputSurvivesAJobgateThatCannotReadIt(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		f.renew(f.claim("Ocr"), runs.Progress{Messages: &longOutput})
		fields, _ := f.storedFields(id)
		f.Equal("[This output is compressed. A newer jobgate can show it.]", fields["log:1"])
		exported := f.dump(backup.Selection{})
		exported[0].Runs[0].Messages, exported[0].Fields["log_gzip:1"] = fields["log:1"], fields["log_gzip:1"]

		f.NoError(f.store.Redis().HSet(f.ctx, "asynq:{ocr}:t:"+id, "log:1", longOutput+"and more").Err())
		f.Equal(longOutput+"and more", f.output(id))

		f.NoError(f.store.Delete(f.ctx, id))
		_, err := backup.Of(f.store).Restore(f.ctx, exported)
		f.NoError(err)
		f.Equal(longOutput, f.output(id))
	})
}

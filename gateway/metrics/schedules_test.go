package metrics_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/metrics"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/timetable"
)

func TestSchedulesAreReported(t *testing.T) {
	t.Parallel()
	ctx, store := t.Context(), openStore(t, testbed.StartRedis(t).URL, tasks.DefaultLimits)
	timetable := timetable.New(store)
	require.NoError(t, timetable.Add(tasks.Schedule{Name: "Nightly", Type: "Ocr", Keep: 1}, func(time.Time) time.Time { return time.Unix(60, 0) }))
	for range 3 {
		_, _, err := timetable.Tick(ctx)
		require.NoError(t, err)
	}
	require.NoError(t, store.SetSchedulePaused(ctx, "nightly", true))

	series := scrape(t, metrics.Handler(store))
	assert.Subset(t, series, map[string]float64{
		`jobgate_schedule_next_timestamp_seconds{schedule="Nightly"}`: 60,
		`jobgate_schedule_paused{schedule="Nightly"}`:                 1,
		`jobgate_schedule_skipped_total{schedule="Nightly"}`:          2,
	})
	assert.Positive(t, series[`jobgate_schedule_latest_job_timestamp_seconds{schedule="Nightly",status="new"}`])
}

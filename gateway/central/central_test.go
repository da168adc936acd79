package central_test

import (
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/central"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestSettingsReachAStoreThatWasDownOrLostThem(t *testing.T) {
	server := testbed.StartRedis(t)
	store, err := tasks.Open(t.Context(), server.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() { running.Wait(); store.Close() })
	start := func(workers *settings.Workers) *central.Publisher {
		publisher, err := central.NewPublisher(t.Context(), store, workers, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		running.Go(func() { assert.NoError(t, publisher.Run(t.Context())) })
		return publisher
	}
	holds := func(workerSettings *settings.Workers) func() bool {
		return func() bool {
			published, _ := workers.Of(store).PublishedSettings(t.Context())
			return string(published) == string(workerSettings.Encode())
		}
	}
	first := &settings.Workers{Machines: []settings.Machine{{Name: "A"}}}
	second := &settings.Workers{Machines: []settings.Machine{{Name: "B"}}}

	publisher := start(first)
	start(nil)
	require.True(t, holds(first)(), "a gateway without settings leaves the published ones")

	server.Kill()
	publisher.Set(second)
	server.Start()
	testbed.Until(t, "the edit is published", holds(second))
	require.NoError(t, store.Redis().FlushDB(t.Context()).Err())
	testbed.Until(t, "the edit is published again", holds(second))
}

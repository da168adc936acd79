package embedded_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/hibiken/asynqmon"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// stockOptions connect as Asynq does by default, in RESP3.
func stockOptions(t *testing.T, url string) asynq.RedisClientOpt {
	parsed, err := asynq.ParseRedisURI(url)
	require.NoError(t, err)
	options := parsed.(asynq.RedisClientOpt)
	options.ReadTimeout = testbed.Timeout
	return options
}

func TestStockAsynqWorksAcrossARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, dir)
	producer := asynq.NewClient(stockOptions(t, store.URL()))
	defer producer.Close()
	enqueue := func(taskType string, options ...asynq.Option) error {
		_, err := producer.Enqueue(asynq.NewTask(taskType, []byte("\x00\xff")), append(options, asynq.TaskID(taskType))...)
		return err
	}
	require.NoError(t, enqueue("succeed", asynq.Retention(time.Hour), asynq.Unique(time.Hour)))
	require.ErrorIs(t, enqueue("succeed", asynq.Unique(time.Hour)), asynq.ErrDuplicateTask)
	require.NoError(t, enqueue("fail", asynq.MaxRetry(0)))
	require.NoError(t, enqueue("hang", asynq.MaxRetry(0)))
	require.NoError(t, enqueue("later", asynq.ProcessIn(time.Hour)))
	require.NoError(t, store.Close())

	options := stockOptions(t, open(t, dir).URL())
	inspector := asynq.NewInspector(options)
	defer inspector.Close()
	consumer := asynq.NewServer(options, asynq.Config{LogLevel: asynq.FatalLevel, TaskCheckInterval: 10 * time.Millisecond})
	require.NoError(t, consumer.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		switch task.Type() {
		case "hang":
			<-ctx.Done()
			return ctx.Err()
		case "fail":
			return asynq.SkipRetry
		}
		return nil
	})))
	defer consumer.Shutdown()

	testbed.Until(t, "the tasks have ended", func() bool {
		require.NoError(t, inspector.CancelProcessing("hang"))
		queue, err := inspector.GetQueueInfo("default")
		require.NoError(t, err)
		require.Positive(t, queue.MemoryUsage)
		return queue.Completed == 1 && queue.Archived == 2 && queue.Scheduled == 1
	})
	testbed.Until(t, "the server is listed", func() bool {
		servers, err := inspector.Servers()
		require.NoError(t, err)
		return len(servers) == 1
	})

	monitor := asynqmon.New(asynqmon.Options{RedisConnOpt: options})
	defer monitor.Close()
	for path, want := range map[string]string{
		"queues": `"completed":1`, "queues/default/archived_tasks": `"id":"hang"`, "queue_stats": `"failed":2`,
		"servers": `"status":"active"`, "redis_info": "connected_clients", "scheduler_entries": `"entries":[]`,
	} {
		response := httptest.NewRecorder()
		monitor.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/"+path, nil))
		require.Contains(t, response.Body.String(), want, path)
	}
	deleted, err := inspector.DeleteAllArchivedTasks("default")
	require.NoError(t, err)
	require.Equal(t, 2, deleted)
	require.NoError(t, inspector.DeleteQueue("default", true))
}

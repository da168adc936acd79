//go:build linux

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func daemonConfig(gatewayURL string, prestart bool, command ...string) string {
	words, _ := json.Marshal(command)
	return fmt.Sprintf("workers: [{name: '*', job_types: [{name: Ocr, max_number_of_jobs: %d}]}]\n"+
		"workerd: {gateway_url: '%s', handlers: [{type: Ocr, prestart: %t, command: %s}]}\n", atOnce, gatewayURL, prestart, words)
}

// startDaemon runs a workerd on a Redis of its own, directly or through a gateway.
func startDaemon(b *testing.B, overSOAP, prestart bool, command ...string) (*tasks.Store, *testbed.Node) {
	redis, gatewayURL := testbed.StartRedis(b), ""
	if overSOAP {
		gatewayURL = testbed.StartNode(b, "gateway", onRedis(redis)+"gateway: {worker_service: {allow: [127.0.0.1]}}").URL
	}
	return openStore(b, redis.URL), testbed.StartNode(b, "workerd", onRedis(redis)+daemonConfig(gatewayURL, prestart, command...))
}

func startStockWorker(b *testing.B, redis *testbed.Redis, command ...string) (store *tasks.Store, pid int) {
	return openStore(b, redis.URL), launch(b, os.Args[0], append([]string{"stock-worker", redis.Addr}, command...)...).Process.Pid
}

// filler adds so many jobs.
type filler func(b *testing.B, store *tasks.Store, count int)

func adding(metadata string) filler {
	return func(b *testing.B, store *tasks.Store, count int) {
		_, err := store.Add(b.Context(), slices.Repeat([]tasks.NewJob{{Type: new("Ocr"), UserToken: new("scans"), Metadata: &metadata}}, count)...)
		require.NoError(b, err)
	}
}

func enqueuing(metadata string) filler {
	// A new client's first call costs an extra round trip.
	clients := map[*tasks.Store]*asynq.Client{}
	return func(b *testing.B, store *tasks.Store, count int) {
		clients[store] = cmp.Or(clients[store], asynq.NewClientFromRedisClient(store.Redis()))
		for range count {
			_, err := clients[store].Enqueue(newTask("Ocr", "scans", metadata))
			require.NoError(b, err)
		}
	}
}

var add, enqueue = adding(metadata), enqueuing(metadata)

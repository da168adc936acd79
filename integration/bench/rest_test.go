//go:build linux

package bench

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func redisFigure(b *testing.B, store *tasks.Store, section, name string) float64 {
	figure, err := strconv.ParseFloat(store.Redis().InfoMap(b.Context(), strings.ToLower(section)).Item(section, name), 64)
	require.NoError(b, err)
	return figure
}

func BenchmarkIdleWorker(b *testing.B) {
	const seconds = 30
	ours, daemon := startDaemon(b, false, false, "true")
	stock, stockPID := startStockWorker(b, testbed.StartRedis(b), "true")
	commands := func(store *tasks.Store) float64 { return redisFigure(b, store, "Stats", "total_commands_processed") }
	time.Sleep(3 * time.Second)
	oursBefore, stockBefore := commands(ours), commands(stock)
	time.Sleep(seconds * time.Second)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((commands(ours)-oursBefore)/seconds, "jobgate-commands/s")
	b.ReportMetric((commands(stock)-stockBefore)/seconds, "asynq-commands/s")
	for name, pid := range map[string]int{"jobgate": daemon.PID(), "asynq": stockPID} {
		memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
		require.NoError(b, err)
		b.ReportMetric(float64(memory.RSS)/(1<<20), name+"-MiB")
	}
}

func BenchmarkMemoryOfAWaitingJob(b *testing.B) {
	const jobs = 10_000
	growth := func(fill filler) func() float64 {
		store := openStore(b, testbed.StartRedis(b).URL)
		return func() float64 {
			before := redisFigure(b, store, "Memory", "used_memory")
			fill(b, store, jobs)
			return (redisFigure(b, store, "Memory", "used_memory") - before) / jobs
		}
	}
	compare(b, "bytes", contender{"jobgate", growth(add)}, contender{"asynq", growth(enqueue)})
}

package embedded_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/runs"
)

var sampleJob = tasks.NewJob{Type: new("Ocr"), UserToken: new("user"), Metadata: new(strings.Repeat("m", 300))}

func openJobs(b *testing.B, url string, waiting int) *tasks.Store {
	jobs, err := tasks.Open(b.Context(), url, tasks.DefaultLimits)
	require.NoError(b, err)
	b.Cleanup(func() { jobs.Close() })
	for range waiting / 1000 {
		_, err := jobs.Add(b.Context(), slices.Repeat([]tasks.NewJob{sampleJob}, 1000)...)
		require.NoError(b, err)
	}
	return jobs
}

// BenchmarkJob adds, claims and finishes a job, beside a Redis that is as durable.
func BenchmarkJob(b *testing.B) {
	for _, kind := range []string{"redis", "embedded"} {
		for _, waiting := range []int{0, 50_000} {
			b.Run(fmt.Sprintf("%s/waiting=%d", kind, waiting), func(b *testing.B) {
				var url string
				if kind == "redis" {
					url = testbed.StartRedis(b, "--appendonly", "yes", "--appendfsync", "always").URL
				} else {
					url = open(b, b.TempDir()).URL()
				}
				jobs := openJobs(b, url, waiting)
				for _, clients := range []int{1, 16} {
					b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) { runJobs(b, jobs, clients) })
				}
			})
		}
	}
}

func runJobs(b *testing.B, jobs *tasks.Store, clients int) {
	var started atomic.Int64
	var running errgroup.Group
	for range clients {
		running.Go(func() (err error) {
			for err == nil && started.Add(1) <= int64(b.N) {
				err = runJob(b.Context(), jobs)
			}
			return err
		})
	}
	require.NoError(b, running.Wait())
}

func runJob(ctx context.Context, jobs *tasks.Store) error {
	if _, err := jobs.Add(ctx, sampleJob); err != nil {
		return err
	}
	run, reason, err := runs.Of(jobs).Claim(ctx, runs.Claim{Token: runs.NewRunToken(), Type: "Ocr", Worker: "Worker1", Lease: time.Hour, MaxAttempts: 1})
	if run == nil {
		return fmt.Errorf("no run: %s, %w", reason, err)
	}
	_, err = runs.Of(jobs).Finish(ctx, run.Token, run.Job.ID, runs.Result{Outcome: tasks.RunCompleted})
	return err
}

func BenchmarkOpen(b *testing.B) {
	for _, count := range []int{10_000, 50_000} {
		b.Run(fmt.Sprint("jobs=", count), func(b *testing.B) {
			dir := b.TempDir()
			store := open(b, dir)
			openJobs(b, store.URL(), count)
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			require.NoError(b, store.Close())
			for b.Loop() {
				store, err := embedded.Open(dir, quiet)
				require.NoError(b, err)
				require.NoError(b, store.Close())
			}
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
			b.ReportMetric(float64(fileSize(b, dir))/(1<<20), "file-MiB")
		})
	}
}

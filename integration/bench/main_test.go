//go:build linux

// Package bench times the built binary against baselines, on real Redis. Each
// figure is the median of rounds that take turns with the baseline's, because a
// machine's speed drifts. Run it with `make bench`.
package bench

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

const rounds = 9

// TestMain lets the test binary play the baselines, each in a process of its own.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "obvious-gateway":
		serveObviousGateway(os.Args[2], os.Args[3])
	case "bare-server":
		serveNothing(os.Args[2])
	case "stock-worker":
		runStockWorker(os.Args[2], os.Args[3:])
	default:
		os.Exit(m.Run())
	}
}

// contender is one way to do the work. Each call of measure is a round.
type contender struct {
	name    string
	measure func() float64
}

// compare reports each contender's median, and the first one's ratio to each other.
func compare(b *testing.B, unit string, contenders ...contender) {
	figures := make([][]float64, len(contenders))
	for round := -1; round < rounds; round++ {
		for i, c := range contenders {
			// The first round only warms up.
			if figure := c.measure(); round >= 0 {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		b.ReportMetric(median(figures[i]), c.name+"-"+unit)
		if i == 0 {
			continue
		}
		ratios := make([]float64, rounds)
		for round := range ratios {
			ratios[round] = figures[0][round] / figures[i][round]
		}
		b.ReportMetric(median(ratios), "x-"+c.name)
	}
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

func perSecond(count int, work func()) float64 {
	began := time.Now()
	work()
	return float64(count) / time.Since(began).Seconds()
}

// medianTime is in microseconds.
func medianTime(count int, work func() time.Duration) float64 {
	times := make([]float64, count)
	for i := range times {
		times[i] = float64(work().Nanoseconds()) / 1000
	}
	return median(times)
}

func timed(work func()) func() time.Duration {
	return func() time.Duration {
		began := time.Now()
		work()
		return time.Since(began)
	}
}

// metadata is 300 bytes of the XML that OCR jobs carry.
var metadata = func() string {
	const before, after = `<?xml version="1.0" encoding="UTF-16"?><OcrData><ImageFileName>\\files\in\`, `.tif</ImageFileName></OcrData>`
	return before + strings.Repeat("a", 300-len(before)-len(after)) + after
}()

var largeMetadata = strings.Repeat(metadata, 1<<20/len(metadata))

func openStore(b *testing.B, url string) *tasks.Store {
	store, err := tasks.Open(b.Context(), url, tasks.DefaultLimits, tasks.WithDataLoss(true))
	require.NoError(b, err)
	b.Cleanup(func() { store.Close() })
	return store
}

func onRedis(redis *testbed.Redis) string {
	return "redis: {url: '" + redis.URL + "', accept_data_loss: true}\n"
}

// launch starts a program that runs until the benchmark ends.
func launch(b *testing.B, program string, arguments ...string) *exec.Cmd {
	command := exec.Command(program, arguments...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(b, command.Start())
	b.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
	return command
}

func until(b *testing.B, condition func() bool) {
	require.Eventually(b, condition, 5*time.Minute, 2*time.Millisecond)
}

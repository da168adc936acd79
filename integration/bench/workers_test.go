//go:build linux

package bench

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/shirou/gopsutil/v4/process"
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

func startStockWorker(b *testing.B, command ...string) (store *tasks.Store, pid int) {
	redis := testbed.StartRedis(b)
	return openStore(b, redis.URL), launch(b, os.Args[0], append([]string{"stock-worker", redis.Addr}, command...)...).Process.Pid
}

func add(b *testing.B, store *tasks.Store, count int) {
	_, err := store.Add(b.Context(), slices.Repeat([]tasks.NewJob{{Type: new("Ocr"), UserToken: new("scans"), Metadata: &metadata}}, count)...)
	require.NoError(b, err)
}

func enqueue(b *testing.B, store *tasks.Store, count int) {
	for client := asynq.NewClientFromRedisClient(store.Redis()); count > 0; count-- {
		_, err := client.Enqueue(newTask("Ocr", "scans", metadata))
		require.NoError(b, err)
	}
}

// startGearman returns the function that submits a background job.
func startGearman(b *testing.B, command ...string) (submit func()) {
	addr := testbed.FreeAddr(b)
	host, port, _ := net.SplitHostPort(addr)
	launch(b, testbed.Program(b, "gearmand"), "--listen", host, "--port", port, "--log-file", "none")
	var conn net.Conn
	until(b, func() bool { conn, _ = net.Dial("tcp", addr); return conn != nil })
	b.Cleanup(func() { conn.Close() })
	for range atOnce {
		launch(b, testbed.Program(b, "gearman"), append([]string{"-w", "-h", host, "-p", port, "-f", "ocr", "--"}, command...)...)
	}
	const submitBackground = 18
	body := "ocr\x00\x00" + metadata
	packet := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("\x00REQ"), submitBackground), uint32(len(body))), body...)
	return func() {
		_, err := conn.Write(packet)
		require.NoError(b, err)
		_, err = conn.Read(make([]byte, 256))
		require.NoError(b, err)
	}
}

// echoes returns a pipe for jobs to copy their input to, and a measure of the time from an
// enqueue until that has come through. Between jobs the worker rests.
func echoes(b *testing.B, jobs int, rest time.Duration) (path string, latency func(submit func()) func() float64) {
	path = filepath.Join(b.TempDir(), "pipe")
	require.NoError(b, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(b, err)
	b.Cleanup(func() { pipe.Close() })
	return path, func(submit func()) func() float64 {
		return func() float64 {
			return medianTime(jobs, func() time.Duration {
				time.Sleep(rest)
				return timed(func() {
					submit()
					_, err := io.ReadFull(pipe, make([]byte, len(metadata)))
					require.NoError(b, err)
				})()
			})
		}
	}
}

func BenchmarkPrestartOfPython(b *testing.B) {
	path, latency := echoes(b, 10, 100*time.Millisecond)
	python := []string{"/usr/bin/python3", "-c", "import json, sys, xml.etree.ElementTree; open(sys.argv[1], 'w').write(sys.stdin.read())", path}
	with, _ := startDaemon(b, false, true, python...)
	without, _ := startDaemon(b, false, false, python...)
	compare(b, "µs", contender{"prestart", latency(func() { add(b, with, 1) })}, contender{"plain", latency(func() { add(b, without, 1) })})
}

// BenchmarkStart times from an enqueue until an idle worker's job, tee, has read its input.
func BenchmarkStart(b *testing.B) {
	for _, c := range []struct {
		name               string
		overSOAP, prestart bool
		submit             func(*testing.B, *tasks.Store, int)
	}{{"plain", false, false, add}, {"prestart", false, true, add}, {"Asynq client", false, false, enqueue}, {"over SOAP", true, false, add}} {
		b.Run(c.name, func(b *testing.B) {
			// A pipe of its own, since Gearman runs a job again when its workers are killed.
			path, latency := echoes(b, 30, 10*time.Millisecond)
			tee := []string{testbed.Program(b, "tee"), path}
			store, _ := startDaemon(b, c.overSOAP, c.prestart, tee...)
			compare(b, "µs", contender{"jobgate", latency(func() { c.submit(b, store, 1) })}, contender{"gearman", latency(startGearman(b, tee...))})
		})
	}
}

// BenchmarkDrain runs `true` as fast as it goes. The jobs are added first, while their queue is paused.
func BenchmarkDrain(b *testing.B) {
	const jobs = 2000
	program := testbed.Program(b, "true")
	draining := func(store *tasks.Store, fill func(*testing.B, *tasks.Store, int)) func() float64 {
		inspector := asynq.NewInspectorFromRedisClient(store.Redis())
		left := func() int64 { return store.Redis().LLen(b.Context(), "asynq:{ocr}:pending").Val() }
		return func() float64 {
			require.NoError(b, inspector.PauseQueue("ocr"))
			fill(b, store, jobs)
			require.NoError(b, inspector.UnpauseQueue("ocr"))
			// The clock starts once the worker has noticed.
			until(b, func() bool { return left() < jobs })
			return perSecond(int(left()), func() { require.Eventually(b, func() bool { return left() == 0 }, time.Minute, 10*time.Millisecond) })
		}
	}
	bare := func() float64 {
		return perSecond(jobs, func() {
			together(b, atOnce, func() error {
				for range jobs / atOnce {
					pid, err := syscall.ForkExec(program, []string{program}, nil)
					if err != nil {
						return err
					}
					_, _ = syscall.Wait4(pid, nil, 0, nil)
				}
				return nil
			})
		})
	}
	for _, overSOAP := range []bool{false, true} {
		b.Run(map[bool]string{false: "on Redis", true: "over SOAP"}[overSOAP], func(b *testing.B) {
			ours, _ := startDaemon(b, overSOAP, false, program)
			stock, _ := startStockWorker(b, program)
			compare(b, "jobs/s", contender{"jobgate", draining(ours, add)}, contender{"asynq", draining(stock, enqueue)}, contender{"spawn", bare})
		})
	}
}

// BenchmarkFleetParts runs the parts of one job, against as many jobs of the same script.
func BenchmarkFleetParts(b *testing.B) {
	const parts = 2000
	script := fmt.Sprintf(`[ "$JOB_PART" ] || [ -z "$JOB_CORES" ] || seq %d | jobgate report --parts-file -`, parts)
	redis := testbed.StartRedis(b)
	testbed.StartNode(b, "workerd", onRedis(redis)+
		fmt.Sprintf("workerd: {cores: %d, handlers: [{type: Ocr, cores: fleet, command: [sh, -c, '%s']}]}", atOnce, script))
	plain, _ := startDaemon(b, false, false, "sh", "-c", script)
	running := func(store *tasks.Store, jobs int) func() float64 {
		return func() float64 {
			return perSecond(parts, func() {
				add(b, store, jobs)
				require.Eventually(b, func() bool {
					return store.Redis().Exists(b.Context(), "asynq:{ocr}:pending", "asynq:{ocr}:active").Val() == 0
				}, time.Minute, 10*time.Millisecond)
			})
		}
	}
	compare(b, "jobs/s", contender{"parts", running(openStore(b, redis.URL), 1)}, contender{"jobs", running(plain, parts)})
}

func redisFigure(b *testing.B, store *tasks.Store, section, name string) float64 {
	figure, err := strconv.ParseFloat(store.Redis().InfoMap(b.Context(), strings.ToLower(section)).Item(section, name), 64)
	require.NoError(b, err)
	return figure
}

func BenchmarkIdleWorker(b *testing.B) {
	const seconds = 30
	ours, daemon := startDaemon(b, false, false, "true")
	stock, stockPID := startStockWorker(b, "true")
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
	growth := func(fill func(*testing.B, *tasks.Store, int)) func() float64 {
		store := openStore(b, testbed.StartRedis(b).URL)
		return func() float64 {
			before := redisFigure(b, store, "Memory", "used_memory")
			fill(b, store, jobs)
			return (redisFigure(b, store, "Memory", "used_memory") - before) / jobs
		}
	}
	compare(b, "bytes", contender{"jobgate", growth(add)}, contender{"asynq", growth(enqueue)})
}

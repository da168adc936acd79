//go:build linux

package bench

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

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
		submit             filler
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

//go:build unix

package process_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

// BenchmarkDrain runs `true` four at a time. Each round times every way in turn,
// and the figures are median shares of the rate of bare posix_spawn in C.
// Run it on an idle machine: under load, Linux favours jobs for their sessions.
func BenchmarkDrain(b *testing.B) {
	const slots, each = 4, 100
	program, env, supervisor := testbed.Program(b, "true"), os.Environ(), supervise(b)
	baseline := filepath.Join(b.TempDir(), "spawn")
	must(exec.Command(testbed.Program(b, "cc"), "-O2", "-pthread", "-o", baseline, "testdata/spawn.c").Output())

	ways := map[string]func(){
		"ForkExec": func() {
			pid := must(syscall.ForkExec(program, []string{program}, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}}))
			must(syscall.Wait4(pid, nil, 0, nil))
		},
		"os/exec": func() {
			command := exec.Command(program)
			command.Stdin, command.Stdout, command.Stderr = strings.NewReader("<Job/>"), &bytes.Buffer{}, &bytes.Buffer{}
			check(command.Run())
		},
		"supervised": func() { runJob(supervisor, process.Spec{Command: []string{program}, Env: env}) },
	}
	samples := map[string][]float64{}
	for b.Loop() {
		start := time.Now()
		check(exec.Command(baseline, program, strconv.Itoa(slots), strconv.Itoa(each)).Run())
		bare := time.Since(start).Seconds()
		samples["posix_spawn/s"] = append(samples["posix_spawn/s"], slots*each/bare)
		for name, run := range ways {
			start := time.Now()
			var workers sync.WaitGroup
			for range slots {
				workers.Go(func() {
					for range each {
						run()
					}
				})
			}
			workers.Wait()
			samples["%"+name] = append(samples["%"+name], 100*bare/time.Since(start).Seconds())
		}
	}
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// runJob does with a process what the worker does.
func runJob(supervisor *process.Supervisor, spec process.Spec) {
	spec.Begin = func(in process.Input) {
		check(in.Send([]byte(`{"id":"1"}`)))
		in.Feed("<Job/>")
	}
	p := must(supervisor.Start(spec))
	var readers sync.WaitGroup
	for _, stream := range []io.Reader{p.Stdout, p.Stderr, p.Reports} {
		readers.Go(func() { must(io.Copy(io.Discard, stream)) })
	}
	if p.Exit().Code != 0 {
		panic("the job failed")
	}
	readers.Wait()
	p.Close()
}

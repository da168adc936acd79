//go:build unix

package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// The states of a Windows service.
const stopped, stopPending, running, paused = 1, 3, 4, 7

// windows is a machine under Wine with jobgate.exe on it.
type windows struct {
	*testbed.Wine
	t               *testing.T
	exe, controlExe string
	events          string // the file that stands for the Event Log
}

func startWindows(t *testing.T) *windows {
	t.Helper()
	wine := testbed.StartWine(t)
	w := &windows{Wine: wine, t: t, controlExe: wine.Build(testbed.Source(t, "integration/testdata/control"))}
	// A folder's name with a blank is where quoting goes wrong.
	w.exe = filepath.Join(wine.Dir(), "Job Gate", "jobgate.exe")
	require.NoError(t, os.Mkdir(filepath.Dir(w.exe), 0o700))
	require.NoError(t, os.Rename(wine.Build(testbed.Source(t, "cmd/jobgate")), w.exe))
	w.reboot()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the Event Log:\n", readFile(t, w.events))
		}
	})
	return w
}

func (w *windows) server(option string) error {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*testbed.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, "wineserver", option)
	command.Env = w.Command("").Env
	return command.Run()
}

// reboot kills everything, and opens a prompt, with which Wine starts its services.
// They inherit its stderr, where Wine traces their events, for it keeps no Event Log.
func (w *windows) reboot() {
	w.t.Helper()
	_ = w.server("--kill") // fails if it has gone during a long build
	require.NoError(w.t, w.server("--wait"))
	w.events = filepath.Join(w.t.TempDir(), "events")
	events, err := os.Create(w.events)
	require.NoError(w.t, err)
	defer events.Close()
	prompt := w.Command("cmd")
	prompt.Env = append(prompt.Env, "WINEDEBUG=-all,+eventlog")
	prompt.Stdout, prompt.Stderr = events, events
	_, err = prompt.StdinPipe() // which it waits on
	require.NoError(w.t, err)
	require.NoError(w.t, prompt.Start())
	w.t.Cleanup(func() {
		_ = prompt.Process.Kill()
		_ = prompt.Wait()
	})
	testbed.Until(w.t, "Wine has booted", func() bool { return strings.Contains(readFile(w.t, w.events), "Microsoft Windows") })
}

// awaitEvent waits for an event with a text. Wine's level is trace, warn or err.
func (w *windows) awaitEvent(level, text string) {
	w.t.Helper()
	testbed.Until(w.t, "the Event Log has "+text, func() bool {
		for line := range strings.Lines(readFile(w.t, w.events)) {
			if strings.Contains(line, level+":eventlog:") && strings.Contains(line, text) {
				return true
			}
		}
		return false
	})
}

// jobgate runs the program in its own folder.
func (w *windows) jobgate(arguments ...string) (output string, err error) {
	command := w.Command(w.exe, arguments...)
	command.Dir = filepath.Dir(w.exe)
	raw, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, raw)
	}
	return string(raw), err
}

// write saves a file beside the program, as Notepad would.
func (w *windows) write(name, text string) (path string) {
	w.t.Helper()
	path = filepath.Join(filepath.Dir(w.exe), name)
	require.NoError(w.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	return path
}

type serviceStatus struct{ CurrentState, CheckPoint, WaitHint, ServiceSpecificExitCode int }

// tryControl sends start, stop, pause or continue, and with "query" nothing.
func (w *windows) tryControl(verb, service string) (status serviceStatus, err error) {
	output, err := w.Command(w.controlExe, verb, service).CombinedOutput()
	if err != nil {
		return status, fmt.Errorf("%s %s: %w: %s", verb, service, err, output)
	}
	return status, json.Unmarshal(output, &status)
}

func (w *windows) control(verb, service string) serviceStatus {
	w.t.Helper()
	status, err := w.tryControl(verb, service)
	require.NoError(w.t, err)
	return status
}

func (w *windows) awaitState(service string, state int) (status serviceStatus) {
	w.t.Helper()
	testbed.Until(w.t, fmt.Sprint(service, " is in state ", state), func() bool {
		status = w.control("query", service)
		return status.CurrentState == state
	})
	return status
}

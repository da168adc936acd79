// Package wcf lets tests run C# with Microsoft's own WCF client, which comes
// with PowerShell.
//
// A scenario is a public method without parameters, of a public class outside
// any namespace whose constructor takes strings. It fails by throwing. It can use
// the proxy in JobService.cs, as namespace JobProcessor or Cloud, and Support.cs:
//
//	public class Smoke(string url) {
//	    public string Add() => Connect.To<JobProcessor.IJobService>(url).AddJob(new()).Id;
//	}
//
//	id := wcf.Start(t, pwsh, source).Run(t, "Smoke.Add", url)
package wcf

import (
	"bytes"
	_ "embed" // for the C# and its launcher
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed" //nolint:depguard // only tests use this package
)

// Zone is the client's time zone.
const Zone = "America/Chicago"

// runTimeout ends the host of a scenario that hangs.
const runTimeout = 5 * time.Minute

var (
	//go:embed JobService.cs
	proxySource string
	//go:embed Support.cs
	supportSource string
	//go:embed host.ps1
	hostScript string
)

// Host is a PowerShell process with scenarios compiled in. It runs one at a time.
type Host struct {
	mu       sync.Mutex
	process  *exec.Cmd
	requests io.Writer
	answers  *json.Decoder
	stderr   bytes.Buffer
}

// Start compiles C# sources, and loads them in the pwsh at the given path.
// The host ends with the test.
func Start(t testing.TB, pwsh string, sources ...string) *Host {
	t.Helper()
	files := map[string]string{
		"host.ps1":        hostScript,
		"Support.cs":      supportSource,
		"JobProcessor.cs": proxySource,
		"Cloud.cs":        strings.ReplaceAll(proxySource, "JobProcessor", "Cloud"),
	}
	for i, source := range sources {
		files[fmt.Sprintf("Scenarios%d.cs", i+1)] = source
	}
	folder := testbed.Cached(t, "wcf", []string{testbed.Installation(t, pwsh), fmt.Sprintf("%q", files)}, func(folder string) {
		for name, content := range files {
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		}
		output, err := hostCommand(pwsh, folder, "-Compile").CombinedOutput()
		require.NoError(t, err, "%s", output)
	})

	h := &Host{process: hostCommand(pwsh, folder)}
	h.process.Stderr = &h.stderr
	stdin, err := h.process.StdinPipe()
	require.NoError(t, err)
	stdout, err := h.process.StdoutPipe()
	require.NoError(t, err)
	h.requests, h.answers = stdin, json.NewDecoder(stdout)
	require.NoError(t, h.process.Start())
	t.Cleanup(h.end)
	return h
}

func hostCommand(pwsh, folder string, arguments ...string) *exec.Cmd {
	options := []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-File", filepath.Join(folder, "host.ps1")}
	command := exec.Command(pwsh, append(options, arguments...)...)
	command.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "NO_COLOR=1", "TZ="+Zone)
	return command
}

// Run runs the scenario "Class.Method" with arguments for the constructor, and
// returns the text of its result. An exception fails the test.
func (h *Host) Run(t testing.TB, scenario string, arguments ...string) string {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	defer time.AfterFunc(runTimeout, func() { _ = h.process.Process.Kill() }).Stop()

	var answer struct{ Result, Error string }
	err := json.NewEncoder(h.requests).Encode(append([]string{scenario}, arguments...))
	if err == nil {
		err = h.answers.Decode(&answer)
	}
	if err != nil {
		h.end()
		t.Fatalf("%s: pwsh has ended (%v):\n%s", scenario, err, &h.stderr)
	}
	if answer.Error != "" {
		t.Fatalf("%s: %s", scenario, answer.Error)
	}
	return answer.Result
}

// Scenarios lists those of a class, as Run takes them.
func (h *Host) Scenarios(t testing.TB, class string) []string {
	t.Helper()
	return strings.Fields(h.Run(t, "Catalogue.List", class))
}

func (h *Host) end() {
	_ = h.process.Process.Kill()
	_ = h.process.Wait()
}

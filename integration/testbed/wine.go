package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Wine is a private Windows installation. Making one takes several seconds, so
// a package should share one among the subtests of a single test.
type Wine struct {
	t        testing.TB
	launcher []string
	drive    string // the folder that is C:
	env      []string
}

// StartWine makes a Wine prefix that reaches for no network and no display.
// Everything that runs in it is stopped when the test ends.
func StartWine(t testing.TB) *Wine {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the Windows build is tested under Wine on linux/amd64")
	}
	wine, server, compiler := Program(t, "wine"), Program(t, "wineserver"), Program(t, "x86_64-w64-mingw32-gcc")
	home := t.TempDir()
	prefix := filepath.Join(home, "prefix")
	require.NoError(t, os.Mkdir(prefix, 0o700))
	w := &Wine{t: t, launcher: withFixedAddresses(wine), drive: filepath.Join(prefix, "drive_c"), env: []string{
		"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI"), "LANG=C.UTF-8",
		"JOB_MARK=" + os.Getenv("JOB_MARK"), // tells a supervisor in the test that Wine's daemons are no job's
		"HOME=" + home, "TMPDIR=" + home, "WINEPREFIX=" + prefix, "WINEDEBUG=-all",
		// These would download .NET and a browser engine, ask a print server for
		// its printers, look at devices, and hold a crashed program in a debugger.
		"WINEDLLOVERRIDES=mscoree,mshtml,winspool.drv,winebus.sys,wineusb.sys,winemenubuilder.exe,winedbg.exe=d",
		"RES_OPTIONS=attempts:0", // Wine looks up the machine's name
		"DBUS_SYSTEM_BUS_ADDRESS=disabled:",
	}}

	// The server stays up between commands, yet goes if the test is killed.
	w.run(w.env, server, "--persistent=300")
	t.Cleanup(func() {
		for _, option := range []string{"--kill", "--wait"} {
			command := exec.Command(server, option)
			command.Env = w.env
			_ = command.Run() // fails if it has gone already
		}
		killStranded(prefix)
	})
	w.run(w.env, w.launcher[0], slices.Concat(w.launcher[1:], []string{"wineboot", "--init"})...)

	// Wine finds the share \\localhost\scans in this folder.
	require.NoError(t, os.MkdirAll(filepath.Join(prefix, "dosdevices", "unc", "localhost", "scans"), 0o700))

	// Go needs ProcessPrng, which Wine 8 has only under its older name.
	exports := filepath.Join(home, "exports.def")
	require.NoError(t, os.WriteFile(exports, []byte("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n"), 0o600))
	w.run(w.env, compiler, "-shared", "-nostdlib", "-Wl,--entry=0", exports,
		"-o", filepath.Join(w.drive, "windows", "system32", "bcryptprimitives.dll"))
	return w
}

// withFixedAddresses turns off address randomisation where the system allows it.
// Debian's Wine 8 has no preloader to reserve the addresses that Windows fixes, and
// with it on, fails about one start in a few thousand.
func withFixedAddresses(wine string) []string {
	if exec.Command("setarch", "-R", "true").Run() != nil {
		return []string{wine}
	}
	return []string{"setarch", "-R", wine}
}

// Build compiles a main package, named as for the go command, and returns the
// path of the .exe.
func (w *Wine) Build(pkg string) string {
	w.t.Helper()
	return w.compile("build", "-ldflags=-s -w", pkg)
}

// BuildTests compiles a package's tests, and returns the path of the .exe.
func (w *Wine) BuildTests(pkg string) string {
	w.t.Helper()
	return w.compile("test", "-c", "-vet=off", "-tags=wine", "-ldflags=-s -w -checklinkname=0", pkg)
}

func (w *Wine) compile(verb string, arguments ...string) string {
	w.t.Helper()
	exe := filepath.Join(w.Dir(), "program.exe")
	env := append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	w.run(env, "go", slices.Concat([]string{verb, "-race=false", "-o", exe}, arguments)...)
	return exe
}

// Dir returns a new, empty folder on drive C.
func (w *Wine) Dir() string {
	w.t.Helper()
	dir, err := os.MkdirTemp(w.drive, "test")
	require.NoError(w.t, err)
	return dir
}

// Path returns the name by which Windows programs know an absolute path.
func (w *Wine) Path(path string) string {
	if rest, onDrive := strings.CutPrefix(path, w.drive); onDrive {
		path = "C:" + rest
	} else {
		path = "Z:" + path
	}
	return strings.ReplaceAll(path, "/", `\`)
}

// Command prepares an .exe, or a program of Windows such as "sc" or "cmd".
// Append to its Env to give it variables. If it kills processes, give it a file
// rather than a pipe for its stderr, which Wine may strand in one of them.
func (w *Wine) Command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(w.launcher[0], slices.Concat(w.launcher[1:], []string{program}, arguments)...)
	command.Env = slices.Clone(w.env)
	command.WaitDelay = Timeout
	return command
}

// RunTests runs a package's tests for Windows, with flags such as
// "-test.run=Stop", and fails unless some ran and none failed.
func (w *Wine) RunTests(t testing.TB, pkg string, flags ...string) {
	t.Helper()
	exe, flags := w.BuildTests(pkg), append([]string{"-test.v", "-test.timeout=5m"}, flags...)
	output, err := outputOf(t, w.Command(exe, flags...))
	if err != nil && strings.Contains(output, "Inconsistency detected by ld.so") {
		t.Logf("Wine's own loader crashed, so this run says nothing:\n%s", output)
		output, err = outputOf(t, w.Command(exe, flags...))
	}
	t.Logf("%s", output)
	require.NoError(t, err)
	require.Contains(t, output, "--- PASS", "no test ran")
}

func (w *Wine) run(env []string, program string, arguments ...string) {
	w.t.Helper()
	command := exec.Command(program, arguments...)
	command.Env = env
	output, err := outputOf(w.t, command)
	require.NoError(w.t, err, "%s\n%s", command, output)
}

// outputOf goes through a file, for Wine's own processes would hold a pipe open.
func outputOf(t testing.TB, command *exec.Cmd) (string, error) {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "")
	require.NoError(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	err = command.Run()
	output, _ := os.ReadFile(log.Name())
	return string(output), err
}

// killStranded ends what the server has lost sight of: a console host whose
// program is killed while both are starting waits for ever.
func killStranded(prefix string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if slices.Contains(strings.Split(string(environment), "\x00"), "WINEPREFIX="+prefix) {
			if stranded, err := os.FindProcess(pid); err == nil {
				_ = stranded.Kill()
			}
		}
	}
}

package testbed

import (
	"errors"
	"io/fs"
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

// Wine is a private Windows installation.
type Wine struct {
	t        testing.TB
	launcher []string
	prefix   string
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
	compiler, home := Program(t, "x86_64-w64-mingw32-gcc"), t.TempDir()
	w := newWine(t, home, filepath.Join(home, "prefix"))
	recipe, err := os.ReadFile(Source(t, "integration/testbed/wine.go"))
	require.NoError(t, err)
	template := Cached(t, "wine", []string{Installation(t, "wine"), Installation(t, "wineserver"), string(recipe)}, func(prefix string) {
		newWine(t, home, prefix).install(compiler)
	})
	require.NoError(t, copyPrefix(template, w.prefix))
	t.Cleanup(w.stop)
	w.boot()
	return w
}

func newWine(t testing.TB, home, prefix string) *Wine {
	return &Wine{t: t, launcher: withFixedAddresses(Program(t, "wine")), prefix: prefix, drive: filepath.Join(prefix, "drive_c"), env: []string{
		"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI"), "LANG=C.UTF-8",
		"JOB_MARK=" + os.Getenv("JOB_MARK"), // tells a supervisor in the test that Wine's daemons are no job's
		"HOME=" + home, "TMPDIR=" + home, "WINEPREFIX=" + prefix, "WINEDEBUG=-all",
		// These would download .NET and a browser engine, ask a print server for
		// its printers, look at devices, and hold a crashed program in a debugger.
		"WINEDLLOVERRIDES=mscoree,mshtml,winspool.drv,winebus.sys,wineusb.sys,winemenubuilder.exe,winedbg.exe=d",
		"RES_OPTIONS=attempts:0", // Wine looks up the machine's name
		"DBUS_SYSTEM_BUS_ADDRESS=disabled:",
	}}
}

// boot starts a server that stays up between commands, yet goes if the test is killed.
func (w *Wine) boot() {
	w.t.Helper()
	w.run(Program(w.t, "wineserver"), "--persistent=300")
	w.run(w.launcher[0], slices.Concat(w.launcher[1:], []string{"cmd", "/c", "exit"})...)
}

func (w *Wine) stop() {
	for _, option := range []string{"--kill", "--wait"} {
		command := exec.Command("wineserver", option)
		command.Env = w.env
		_ = command.Run() // fails if it has gone already
	}
	killStranded(w.prefix)
}

// install fills an empty prefix, which Wine does at its first start.
func (w *Wine) install(compiler string) {
	w.t.Helper()
	defer w.stop()
	w.boot()

	// Wine finds the share \\localhost\scans in this folder.
	require.NoError(w.t, os.MkdirAll(filepath.Join(w.prefix, "dosdevices", "unc", "localhost", "scans"), 0o700))

	// Go needs ProcessPrng, which Wine 8 has only under its older name.
	exports := filepath.Join(w.t.TempDir(), "exports.def")
	require.NoError(w.t, os.WriteFile(exports, []byte("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n"), 0o600))
	w.run(compiler, "-shared", "-nostdlib", "-Wl,--entry=0", exports,
		"-o", filepath.Join(w.drive, "windows", "system32", "bcryptprimitives.dll"))
}

// copyPrefix links the files of Windows itself, which are large and which no test changes.
func copyPrefix(from, to string) error {
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(name, from)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o700)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(name)
			return errors.Join(err, os.Symlink(link, target))
		case strings.Contains(name, "/drive_c/windows/") && filepath.Ext(name) != ".ini" && os.Link(name, target) == nil:
			return nil
		}
		content, err := os.ReadFile(name)
		return errors.Join(err, os.WriteFile(target, content, 0o600))
	})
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

// Build compiles the main package in a folder, and returns the
// path of the .exe.
func (w *Wine) Build(pkg string) string {
	w.t.Helper()
	return w.compile(pkg, "build", "-ldflags=-s -w")
}

// BuildTests compiles a package's tests, and returns the path of the .exe.
func (w *Wine) BuildTests(pkg string) string {
	w.t.Helper()
	return w.compile(pkg, "test", "-c", "-vet=off", "-tags=wine", "-ldflags=-s -w -checklinkname=0")
}

func (w *Wine) compile(pkg string, arguments ...string) string {
	w.t.Helper()
	source, err := filepath.Abs(pkg)
	require.NoError(w.t, err)
	exe, env := filepath.Join(w.Dir(), "program.exe"), []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0"}
	require.NoError(w.t, GoBuild(exe, source, env, append(arguments, "-race=false")...))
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
	exe, flags := w.BuildTests(pkg), append([]string{"-test.v", "-test.timeout=5m", "-test.parallel=3"}, flags...)
	output, err := outputOf(t, w.Command(exe, flags...))
	if err != nil && strings.Contains(output, "Inconsistency detected by ld.so") {
		t.Logf("Wine's own loader crashed, so this run says nothing:\n%s", output)
		output, err = outputOf(t, w.Command(exe, flags...))
	}
	t.Logf("%s", output)
	require.NoError(t, err)
	require.Contains(t, output, "--- PASS", "no test ran")
}

func (w *Wine) run(program string, arguments ...string) {
	w.t.Helper()
	command := exec.Command(program, arguments...)
	command.Env = w.env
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

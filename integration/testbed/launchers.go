package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// EachLauncher runs a subtest for each program that starts another without its
// descriptor 3. launch puts a command under that program.
func EachLauncher(t *testing.T, test func(t *testing.T, launch func(command ...string) []string)) {
	for name, options := range map[string]func(t *testing.T) []string{
		"python3": func(*testing.T) []string {
			return []string{"-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"}
		},
		"sudo": func(t *testing.T) []string {
			options := []string{"--non-interactive", "--preserve-env=JOB_CHANNEL"}
			if exec.Command("sudo", append(options, "true")...).Run() != nil {
				t.Skip("this account may not use sudo without a password")
			}
			return options
		},
		"npm": func(t *testing.T) []string {
			folder := t.TempDir()
			manifest := []byte(`{"scripts": {"start": "env"}}`)
			require.NoError(t, os.WriteFile(filepath.Join(folder, "package.json"), manifest, 0o600))
			return []string{"start", "--silent", "--offline", "--no-update-notifier", "--prefix", folder, "--cache", folder, "--"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			launcher := append([]string{Program(t, name)}, options(t)...)
			test(t, func(command ...string) []string { return slices.Concat(launcher, command) })
		})
	}
}

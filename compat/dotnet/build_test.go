package dotnet_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

var prebuilt = flag.String("prebuilt", "", "test only the .NET build in this `folder`, which needs no SDK")

func TestMain(m *testing.M) {
	process.Init()
	m.Run()
}

// platform is a runtime with its compiler.
type platform struct {
	runtime, compiler, hostFile string
	// builds are the compiler's arguments, one list for each call.
	builds func(dir string) [][]string
}

var mono = &platform{runtime: "mono", compiler: "mcs", hostFile: "jobgate-host.exe", builds: func(dir string) [][]string {
	// The oldest language and API that the host promises to build with.
	const language, api = "-langversion:5", "-sdk:4"
	host, _ := filepath.Glob(filepath.Join(dir, "host", "*.cs"))
	return [][]string{
		append([]string{language, api, "-warnaserror", "-optimize", "-out:host-bin/jobgate-host.exe"}, host...),
		{"-target:library", "-out:worker-bin/Library.dll", "testdata/library/Library.cs"},
		{
			"-target:library", "-out:worker-bin/Worker.dll", "testdata/worker/Workers.cs",
			"-r:host-bin/jobgate-host.exe", "-r:worker-bin/Library.dll", "-r:System.Configuration",
		},
	}
}}

var dotnet = &platform{runtime: "dotnet", compiler: "dotnet", hostFile: "jobgate-host.dll", builds: func(string) [][]string {
	build := []string{"build", "-c", "Release", "--disable-build-servers", "-maxCpuCount:1"}
	return [][]string{
		slices.Concat(build, []string{"host", "-o", "host-bin", "-warnaserror"}),
		slices.Concat(build, []string{"testdata/worker", "-o", "worker-bin", "-p:RestoreConfigFile=host/nuget.config"}),
	}
}}

// offline keeps the SDK off the network. The update check takes "true", but not "1".
var offline = []string{
	"DOTNET_CLI_TELEMETRY_OPTOUT=true", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true",
	"DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=true", "DOTNET_GENERATE_ASPNET_CERTIFICATE=false",
}

func platforms() []*platform {
	if *prebuilt != "" {
		return []*platform{dotnet}
	}
	return []*platform{mono, dotnet}
}

// built compiles the host and the test workers, and returns the folder with host-bin and worker-bin in it.
func (p *platform) built(t testing.TB) string {
	t.Helper()
	if *prebuilt != "" {
		return *prebuilt
	}
	inputs := []string{testbed.Installation(t, p.compiler)}
	for _, source := range []string{"build_test.go", "host", "testdata"} {
		require.NoError(t, filepath.WalkDir(source, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(name)
			inputs = append(inputs, name, string(content))
			return err
		}))
	}
	return testbed.Cached(t, p.runtime, inputs, func(dir string) { require.NoError(t, p.compile(dir)) })
}

// compile works on a copy, since a build leaves files beside its sources.
func (p *platform) compile(dir string) error {
	for _, sources := range []string{"host", "testdata"} {
		if err := os.CopyFS(filepath.Join(dir, sources), os.DirFS(sources)); err != nil {
			return err
		}
	}
	for _, output := range []string{"host-bin", "worker-bin"} {
		if err := os.Mkdir(filepath.Join(dir, output), 0o700); err != nil {
			return err
		}
	}
	for _, arguments := range p.builds(dir) {
		command := exec.Command(p.compiler, arguments...)
		command.Dir, command.Env = dir, slices.Concat(os.Environ(), offline, []string{"DOTNET_CLI_HOME=" + dir})
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", command, err, output)
		}
	}
	return nil
}

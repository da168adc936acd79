package dotnet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// TestUnderWine runs the Windows builds of workerd and .NET, which talk over the named pipe.
func TestUnderWine(t *testing.T) {
	t.Parallel()
	wine := testbed.StartWine(t)
	runtime, err := filepath.EvalSymlinks(testbed.Program(t, "dotnet.exe"))
	require.NoError(t, err)
	built := wine.Dir()
	require.NoError(t, os.CopyFS(built, os.DirFS(dotnet.built(t))))

	tests := wine.Command(wine.BuildTests("."), "-prebuilt="+wine.Path(built), "-test.v", "-test.timeout=5m", "-test.parallel=2",
		"-test.run=TestWorkerFinds|TestAborted|TestText|TestPrestart")
	for i, variable := range tests.Env {
		// Wine loads no assembly without its mscoree.
		if strings.HasPrefix(variable, "WINEDLLOVERRIDES=") {
			tests.Env[i] += ";mscoree=b"
		}
	}
	tests.Env = append(tests.Env, "WINEPATH="+wine.Path(filepath.Dir(runtime)))
	output, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: TestAbortedWorkerGetsToReact/dotnet")
}

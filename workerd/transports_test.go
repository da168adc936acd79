package workerd_test

import (
	"flag"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd"
	"github.com/jobgate/jobgate/workerd/remote"
)

var overSOAP = flag.Bool("soap", false, "run each daemon through a gateway's WorkerService.svc")

// transport returns a daemon's way to the store.
func (f *fixture) transport(config *settings.Config, direct *tasks.Store) workerd.Store {
	if !*overSOAP {
		return workerd.Direct(direct)
	}
	gateway := gatewaytest.Start(f.t, gatewaytest.On(config.Redis.URL), func(c *settings.Config) {
		c.Gateway.WorkerService.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	})
	store, err := remote.New(gateway.URL, direct.Limits())
	f.NoError(err)
	f.t.Cleanup(func() { store.Close() })
	return store
}

func TestAllOfThisOverSOAP(t *testing.T) {
	if *overSOAP || runtime.GOOS == "windows" {
		t.Skip("this is a repeat of the suite already")
	}
	testbed.Slow(t)
	t.Parallel()
	// The CPU gate and the leak count are the daemon's own, whatever its transport.
	output, err := exec.Command(acting()[0], "-soap", "-test.timeout=8m", "-test.skip=CPUGate|LeaveNothingBehind|UnderWine").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestSupervisionUnderWine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("Wine is run from Linux")
	}
	t.Parallel()
	// Wine starts processes slowly, so outside CI it runs one test of each use of the system.
	chosen := "JobGetsItsMetadata|ProgressAndMessages|ExitCodeFails|MissingProgram|AbortedJobMayStop|StubbornTree|Leftovers|MemoryLimit|" +
		"OnTerminatedLearns|PrestartedProcessServes|FolderFileIsCopied|FolderFileThatIsLocked|FolderTakesAnyName|Windows"
	if os.Getenv("CI") == "true" {
		chosen = "."
	}
	testbed.StartWine(t).RunTests(t, ".", "-test.run="+chosen, "-test.skip=CPUGate")
}

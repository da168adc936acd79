package dotnet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestWorkerFindsItsOwnFiles(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.class = "acme.ACTOR"
		f.write(f.beside("licence.txt"), "valid")
		f.start()
		f.Equal(new("the engine"), f.ends(f.add("library"), tasks.Completed).Metadata)
		f.Equal(new("valid"), f.ends(f.add("beside|licence.txt"), tasks.Completed).Metadata)
	})
}

func TestWorkerReadsItsOwnConfig(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.write(f.assembly+".config", `<configuration><appSettings><add key="Language" value="Français"/></appSettings></configuration>`)
		f.start()
		f.Equal(new("Français"), f.ends(f.add("setting|Language"), tasks.Completed).Metadata)
	})
}

// Visual Studio puts a copy of each reference beside what it builds.
func TestCopyOfTheHostBesideTheWorkerDoesNoHarm(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		host, err := os.ReadFile(f.host)
		f.NoError(err)
		f.write(f.beside(filepath.Base(f.host)), string(host))
		f.start()
		f.ends(f.add("complete"), tasks.Completed)
	})
}

func TestMissingDependencyIsNamed(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.NoError(os.Remove(f.beside("Library.dll")))
		f.start()
		f.Contains(*f.ends(f.add("library"), tasks.Failed).Error, "Could not load file or assembly 'Library")
	})
}

// refuses runs the host by hand, and expects it to say why it cannot start.
func (f *fixture) refuses(command []string, cause string, env ...string) {
	f.t.Helper()
	host := exec.Command(command[0], command[1:]...)
	host.Dir, host.Env = f.handler.Dir, append(os.Environ(), env...)
	output, err := host.CombinedOutput()
	f.Error(err)
	f.Contains(string(output), cause)
	f.Equal(127, host.ProcessState.ExitCode())
}

func TestSetupMistakesAreNamed(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.refuses(f.command()[:3], "expected two arguments")
		f.refuses(f.command(), "the worker class loads, but has no job")
		for class, cause := range map[string]string{
			"Actor":                 "has no class Actor; its worker classes are: Acme.Actor, Acme.Clock",
			"Acme.Unrelated":        "Acme.Unrelated does not derive from JobBase",
			"Acme.WrongConstructor": "needs a public constructor that takes an IJob",
			"Acme.Unlicensed":       "jobgate-host: System.InvalidOperationException: the licence has expired",
			"Acme.Hasty":            "cannot report before it has received its job",
		} {
			f.class = class
			f.refuses(f.command(), cause)
		}

		f.write(f.assembly+".config", "<configuration>\n<appSettings>\n</configuration>")
		f.refuses(f.command(), "Worker.dll.config is not valid XML")
		f.assembly = f.beside("Notes.dll")
		f.refuses(f.command(), f.assembly+" does not exist")
		f.write(f.assembly, "not a program")
		f.refuses(f.command(), "Notes.dll is not a .NET assembly")
	})
}

func TestLostDescriptorIsNamed(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.refuses(f.command(), "must pass on JOB_CHANNEL or descriptor 3", "JOB_SOCKET=1")
	})
}

func TestAssemblyBuiltForTheVendorIsRefused(t *testing.T) {
	mcs, dir := testbed.Program(t, "mcs"), t.TempDir()
	standIn, old := filepath.Join(dir, "Leadtools.JobProcessor.Job.dll"), filepath.Join(dir, "Old.dll")
	for _, arguments := range [][]string{
		{"-out:" + standIn, "host/JobBase.cs"},
		{"-out:" + old, "-r:" + standIn, "-r:System.Configuration", "testdata/worker/Workers.cs", "testdata/library/Library.cs"},
	} {
		output, err := exec.Command(mcs, append(arguments, "-target:library")...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	onEachPlatform(t, func(f *fixture) {
		f.assembly = old
		f.refuses(f.command(), "built against Leadtools.JobProcessor.Job.dll; rebuild it")
	})
}

func TestBrokenSetupStopsTheTypeAndSparesItsJobs(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.class, f.jobType.Attempts = "Acme.Unlicensed", 3
		ids := []string{f.add(), f.add(), f.add()}
		daemon, _ := f.start()
		var types []workers.WorkerType
		broken := func(state workers.WorkerType) bool { return state.Hold == workers.HoldBroken }
		f.until("the type is held", func() bool {
			types = daemon.State().Types
			return slices.ContainsFunc(types, broken)
		})
		f.Contains(types[slices.IndexFunc(types, broken)].Problem, "the licence has expired")
		for _, id := range ids {
			f.False(f.get(id).Status.Final())
		}
	})
}

func TestPrestartConstructsTheWorkerBeforeItsJob(t *testing.T) {
	onEachPlatform(t, func(f *fixture) {
		f.handler.Type, f.handler.Prestart = theType, true
		f.start()
		f.until("a worker waits", func() bool { return len(f.marked("constructed")) > 0 })
		waiting := f.marked("constructed")
		id := f.addJob(tasks.NewJob{Type: new(theType), UserToken: new("ann"), Metadata: new(script("facts", "complete"))})
		f.ends(id, tasks.Completed)
		f.Equal(waiting, f.marked("received"))
		f.Equal(id+" ann Ocr 10\n", f.messages(id, 0))

		f.ends(f.add("throw|torn", "terminated", "complete", "handled"), tasks.Completed)
		f.Len(f.marked("received"), 2)
	})
}

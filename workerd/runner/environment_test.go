package runner

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

func TestJobsKeepSystemVariablesButNoSecrets(t *testing.T) {
	started, edited := settings.Default(), settings.Default()
	started.Redis.URL, edited.SecretVariables = "redis://:jobgate@store", []string{"PART_OF_A_TOKEN"}
	for _, name := range []string{"USER", "LOGNAME", "HOSTNAME", "STORE_PASSWORD"} {
		t.Setenv(name, "jobgate")
	}
	t.Setenv("PART_OF_A_TOKEN", "abc")

	inherited := Environment(started, edited)

	assert.Subset(t, inherited, []string{"USER=jobgate", "LOGNAME=jobgate", "HOSTNAME=jobgate"})
	assert.NotContains(t, inherited, "STORE_PASSWORD=jobgate")
	assert.NotContains(t, inherited, "PART_OF_A_TOKEN=abc")
}

func TestPythonIsUnbufferedUnlessTheEnvironmentSaysOtherwise(t *testing.T) {
	isUnbuffered := func() string {
		python := exec.Command(testbed.Program(t, "python3"), "-c", "import sys; print(sys.stdout.write_through, end='')")
		python.Env = Environment()
		output, err := python.Output()
		require.NoError(t, err)
		return string(output)
	}
	t.Setenv("PYTHONUNBUFFERED", "")
	assert.Equal(t, "False", isUnbuffered())
	require.NoError(t, os.Unsetenv("PYTHONUNBUFFERED"))
	assert.Equal(t, "True", isUnbuffered())
}

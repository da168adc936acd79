package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

func TestJobsAreFollowedToTheirEnd(t *testing.T) {
	redis := testbed.StartRedis(t)
	// Each job is a shell script.
	testbed.StartNode(t, "workerd", `
redis: {url: '`+redis.URL+`'}
workers: [{name: "*", job_types: [{name: Script, attempts: 1}]}]
workerd: {handlers: [{type: Script, command: ['`+testbed.Program(t, "sh")+`']}]}
`)
	client := func(script string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), testbed.Build(t, "examples/go-client"), "Script", script)
		command.Env = append(os.Environ(), "JOBGATE_REDIS_URL="+redis.URL)
		return command
	}

	result, err := client(`echo '{"metadata":"done"}' >&3`).Output()
	require.NoError(t, err)
	assert.Equal(t, "done\n", string(result))

	output, err := client("echo no paper >&2; exit 3").CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `failed with error 3: .*no paper`, string(output))

	slow := client(`echo '{"percent":40}' >&3; exec sleep 60`)
	stderr, err := slow.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, slow.Start())
	lines := bufio.NewReader(stderr)
	for line := ""; !strings.HasSuffix(line, "Started 40%\n"); {
		line, err = lines.ReadString('\n')
		require.NoError(t, err)
	}
	require.NoError(t, slow.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(lines)
	assert.Contains(t, string(rest), "the job was aborted")
	require.Error(t, slow.Wait())
}

func TestTheClientPullsInNoServerCode(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	require.NoError(t, err)
	var own []string
	for pkg := range strings.FieldsSeq(string(output)) {
		assert.NotRegexp(t, `miniredis|gopher-lua|bbolt|asynqmon|prometheus|viper`, pkg)
		if name, isOwn := strings.CutPrefix(pkg, "github.com/jobgate/jobgate/"); isOwn {
			own = append(own, name)
		}
	}
	assert.ElementsMatch(t, []string{
		"backoff", "tasks/lua", "tasks/internal/resp", "tasks/internal/layout", "tasks/internal/conn", "tasks/events", "tasks", "examples/go-client",
	}, own)
}

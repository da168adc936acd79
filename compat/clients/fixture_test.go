package clients_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
)

const (
	actions = "http://Leadtools.Services.JobProcessor.ServiceContracts/2010/01/IJobService/"
	samples = "../../wsdl/testdata/"
)

var operations = []string{"AddJob", "AddJobs", "GetClientJobs", "GetJobInformation", "AbortJob", "DeleteJob", "ResetJob"}

func onEachStore(t *testing.T, test func(*testing.T, *gatewaytest.Gateway)) {
	t.Helper()
	t.Run("redis", func(t *testing.T) { test(t, gatewaytest.Start(t, gatewaytest.On(testbed.StartRedis(t).URL))) })
	t.Run("embedded", func(t *testing.T) { test(t, gatewaytest.Start(t)) })
}

// run returns what a program prints, once it has succeeded.
func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*testbed.Timeout)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, testbed.Program(t, program), arguments...)
	command.Env, command.Stderr = append(os.Environ(), "no_proxy=127.0.0.1"), &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s%s", output, &stderr)
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func download(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, url)
	return string(content)
}

package contract_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/contract"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

func TestTheDiffCommand(t *testing.T) {
	diff := func(code int, arguments ...string) string {
		t.Helper()
		process := testbed.NewProcess(t, append([]string{"contract", "diff"}, arguments...)...).Launch()
		require.Equal(t, code, process.Wait())
		return process.Log()
	}
	assert.Contains(t, diff(0, gatewaytest.Start(t).JobService), "Nothing differs")
	assert.Contains(t, diff(2, "absent.wsdl"), "absent.wsdl")
	diff(2)

	site, err := filepath.Abs(filepath.Dir(bareWSDL))
	require.NoError(t, err)
	var report contract.Report
	output := diff(1, "--json", "--config", filepath.Join(site, "config.yaml"), filepath.Join(site, "WorkerService.wsdl"))
	require.NoError(t, json.NewDecoder(strings.NewReader(output)).Decode(&report))
	assert.NotEmpty(t, report.Differences)
	assert.Contains(t, report.Adoption.Matches, contract.Match{Site: "NextJob", Jobgate: "GetNewJobs"})
}

func TestTheGatewayAtItsStart(t *testing.T) {
	prepare := func(more string) *testbed.Node {
		node := testbed.NewNode(t, "serve", text(t, "testdata/bare/config.yaml")+more)
		node.WriteFile("WorkerService.wsdl", text(t, bareWSDL))
		return node
	}
	const nameless = "      - {operation: Fail, member: machine, ignore: true}\n"
	for more, want := range map[string]string{
		nameless:                 "Fail: fencing is impossible",
		"      - {member: Id}\n": `expected either "to"`,
	} {
		refused := prepare(more).Launch()
		assert.NotZero(t, refused.Wait())
		assert.Contains(t, refused.Log(), want)
	}
	accepted := prepare(nameless + "    unfenced: true\n").Start()
	assert.Contains(t, accepted.Log(), "Fail: fencing is impossible")
	assert.Equal(t, mustRead(t, bareWSDL), mustRead(t, accepted.URL+"/WorkerService.svc"))
}

func TestOurOwnDaemonsKeepWorking(t *testing.T) {
	config := load(t, "nested")
	require.Equal(t, wsdl.WorkerService(wsdl.JobProcessor).Operation("SetCompletedStatus").Action,
		mustRead(t, config.Gateway.WorkerService.WSDL).Operation("SetCompletedStatus").Action, "the contracts must share an action")
	g := serve(t, config)
	id := addJob(t, g)
	testbed.StartNode(t, "workerd", "workerd: {gateway_url: '"+g.URL+"', handlers: [{type: Ocr, command: [jobgate, version]}]}")
	testbed.Until(t, "the job is completed", func() bool { return job(t, g, id).Status == tasks.Completed })
	// The site's contract has no place for a job's output.
	messages, err := g.Store.Messages(t.Context(), id, 1)
	require.NoError(t, err)
	assert.Contains(t, messages, "jobgate")
}

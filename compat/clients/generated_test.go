package clients_test

import (
	"encoding/xml"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hooklift/gowsdl"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
)

// pythonWithZeep also tries the system's own Python, for which Debian installs it.
func pythonWithZeep(t *testing.T) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import zeep").Run() == nil {
			return python
		}
	}
	testbed.Missing(t, "zeep (python3-zeep)")
	return ""
}

func TestZeepBuiltFromTheWSDLCallsEveryOperation(t *testing.T) {
	t.Parallel()
	python := pythonWithZeep(t)
	onEachStore(t, func(t *testing.T, g *gatewaytest.Gateway) {
		for suffix, fault := range map[string]string{"?wsdl": "JobProcessorFault", "?singleWsdl": "JobProcessorFault", "/Cloud?wsdl": "CloudFault"} {
			assert.Equal(t, fault+" 1", strings.TrimSpace(run(t, python, "testdata/zeep_client.py", g.JobService+suffix)), suffix)
		}
	})
}

func TestAWebReferenceBuiltFromTheWSDLCallsEveryOperation(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, g *gatewaytest.Gateway) {
		proxy, program := filepath.Join(t.TempDir(), "JobService.cs"), filepath.Join(t.TempDir(), "client.exe")
		run(t, "wsdl", "-out:"+proxy, g.JobService+"?wsdl")
		run(t, "mcs", "-r:System.Web.Services", "-out:"+program, proxy, "testdata/WebReference.cs")
		assert.Equal(t, "ErrorId 1", strings.TrimSpace(run(t, "mono", program)))
	})
}

func TestDiscoveryLeadsFromTheHelpPageToEveryDocument(t *testing.T) {
	t.Parallel()
	found := run(t, "disco", "-nosave", gatewaytest.Start(t).JobService)
	for _, query := range []string{"?wsdl=wsdl0", "?wsdl=wsdl1", "?xsd=xsd0", "?xsd=xsd1", "?xsd=xsd2", "?xsd=xsd3", "?xsd=xsd4"} {
		assert.Contains(t, found, query)
	}
}

func TestAMexClientImportsTheService(t *testing.T) {
	t.Parallel()
	g, program := gatewaytest.Start(t), filepath.Join(t.TempDir(), "mex.exe")
	run(t, "mcs", "-r:System.ServiceModel,System.Web.Services", "-out:"+program, "testdata/Mex.cs")
	want := "3 WSDL documents, 5 schemas\nBasicHttpBinding_IJobService at " + g.JobService + "\n" + actions + strings.Join(operations, "\n"+actions) + "\n"
	assert.Equal(t, want, run(t, "mono", program, g.JobService+"/mex"))
}

func TestGowsdlFindsTheContractInTheSingleWSDL(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t)
	var document gowsdl.WSDL
	require.NoError(t, xml.Unmarshal([]byte(download(t, g.JobService+"?singleWsdl")), &document))

	assert.Equal(t, "JobService", document.Name)
	assert.Empty(t, document.Imports)
	assert.Equal(t, "BasicHttpBinding_IJobService", document.Service[0].Ports[0].Name)
	assert.Equal(t, g.JobService, document.Service[0].Ports[0].SOAPAddress.Location)
	require.Len(t, document.Binding[0].Operations, len(operations))
	for i, name := range operations {
		assert.Equal(t, actions+name, document.Binding[0].Operations[i].SOAPOperation.SOAPAction)
		assert.Equal(t, "JobProcessorFaultFault", document.PortTypes[0].Operations[i].Faults[0].Name)
	}

	members := map[string]string{} // "?" marks the nillable
	for _, schema := range document.Types.Schemas {
		for _, complexType := range schema.ComplexTypes {
			for _, member := range complexType.Sequence {
				members[complexType.Name] += " " + member.Name + map[bool]string{true: "?"}[member.Nillable]
			}
		}
	}
	assert.Equal(t, " Abort? AddedTime? Attempts CompletedTime? FailedTime? FailureInformation? ID? JobType? "+
		"LastStartedTime? LastUpdatedTime? Metadata? Percentage Status Worker?", members["JobInformation"])
	assert.Equal(t, " AddJobRequest?", members["AddJobsRequest"])
	assert.Equal(t, " ErrorId ErrorMessage?", members["JobProcessorFault"])
}

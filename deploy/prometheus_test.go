//go:build linux

package deploy

import (
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/wsdl"
)

// findAll returns the groups of each match, of which there must be one.
func findAll(t *testing.T, pattern, text string) (found [][]string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1:])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func TestEachAlertFiresAndIsExplained(t *testing.T) {
	t.Parallel()
	folder := shell{t: t, dir: "prometheus"}
	folder.run("promtool", "check", "rules", "--lint-fatal", "rules.yaml")
	folder.run("promtool", "test", "rules", "rules_test.yaml")

	rules := read(t, "prometheus/rules.yaml")
	for _, alert := range findAll(t, `alert: (\w+)`, rules) {
		assert.Contains(t, read(t, "prometheus/rules_test.yaml"), "alertname: "+alert[0]+"\n")
		assert.Contains(t, read(t, "../docs/operations.md"), "| `"+alert[0]+"` |")
	}
	assert.Contains(t, read(t, "kubernetes/autoscaler.yaml"), `"`+findAll(t, `record: (\S+)`, rules)[0][0]+`"`)
}

func TestTheRulesUseSeriesThatAreServed(t *testing.T) {
	t.Parallel()
	jobgate, addr, token := static(t, "jobgate"), testbed.FreeAddr(t), rand.Text()
	server := newShell(t, "JOBGATE_GATEWAY_LISTEN="+addr, "JOBGATE_GATEWAY_METRICS_TOKEN="+token,
		"JOBGATE_WORKERD_HANDLERS=[{type: Ocr, command: [false]}]", "JOBGATE_SCHEDULES=[{name: yearly, cron: 0 0 1 1 *, type: Ocr}]")
	server.start(jobgate, "serve")
	awaitReady(t, addr)
	server.fail(jobgate, "jobs", "watch", server.run(jobgate, "schedules", "run", "yearly"), "--timeout", testbed.Timeout.String())
	soap := wsdl.Client{URL: "http://" + addr + "/JobService.svc", Contract: wsdl.JobService(wsdl.JobProcessor)}
	_, err := soap.Call(t.Context(), "AddJob", wsdl.Record("request", wsdl.String("JobType", "Ocr")))
	require.NoError(t, err)
	scrape := get(t, "http://"+addr+"/metrics", token)

	// Prometheus adds the instance. The other labels must be there, with the same fixed values.
	assertServed := func(name, labels string) {
		series := strings.Join(regexp.MustCompile(`(?m)^`+name+`[{ ].*`).FindAllString(scrape, -1), "\n")
		assert.NotEmpty(t, series, name)
		for _, label := range regexp.MustCompile(`(\w+)=~?"(.*?)"`).FindAllStringSubmatch(labels, -1) {
			switch label[1] {
			case "instance":
			case "queue", "code", "schedule":
				assert.Contains(t, series, label[1]+"=")
			default:
				for value := range strings.SplitSeq(label[2], "|") {
					assert.Contains(t, series, label[1]+`="`+value+`"`)
				}
			}
		}
	}
	for _, selector := range findAll(t, `[^:](jobgate_\w+)(\{.*?\})?`, read(t, "prometheus/rules.yaml")+read(t, "prometheus/rules_test.yaml")) {
		assertServed(selector[0], selector[1])
	}
}

//go:build unix

package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func TestAnEditOnTheGatewayReachesAWorkerAndKillsNothing(t *testing.T) {
	t.Parallel()
	for _, form := range []struct{ file, text, complaint string }{
		{
			"Workers.xml", "<Workers><Worker Name='A'><JobTypes>\n<JobType Name='Hold' MaxNumberOfJobs='%v'/></JobTypes></Worker></Workers>",
			`Workers.xml, line 2: MaxNumberOfJobs is \\"many`,
		},
		{
			"config.yaml", "workers:\n- {name: A, job_types: [{name: Hold, max_number_of_jobs: %v}]}",
			`config.yaml, line 2: .*max_number_of_jobs is \\"many`,
		},
	} {
		t.Run(form.file, func(t *testing.T) {
			t.Parallel()
			store := "JOBGATE_REDIS_URL=" + testbed.StartRedis(t).URL
			gateway := testbed.NewNode(t, "gateway", "workers_file: Workers.xml")
			gateway.Env = append(gateway.Env, store)
			setLimit := func(limit any) { gateway.WriteFile(form.file, fmt.Sprintf(form.text, limit)) }
			setLimit(2)
			jobs := newClient(t, gateway.Start().URL)
			worker := startHolder(t, "workerd", "workerd: {name: A, "+holdHandler+"}", store)
			ids := map[string]string{}
			for _, name := range []string{"a", "b", "c", "d", "e"} {
				ids[name] = jobs.add("Hold", name)
			}
			finish := func(name string) {
				worker.release(name)
				assert.Equal(t, 1, jobs.awaitStatus(ids[name], tasks.Completed).Attempts)
			}
			worker.awaitJob("a")
			b := worker.awaitJob("b")

			setLimit(1)
			worker.AwaitLog("max_jobs=1")
			finish("a")

			setLimit("many")
			gateway.AwaitLog("keeping the last good settings")
			assert.Regexp(t, form.complaint, gateway.Log())
			assert.Equal(t, tasks.New, jobs.get(ids["c"]).Status, "the lower limit holds")
			assert.True(t, isAlive(b))
			finish("b")
			worker.awaitJob("c")

			setLimit(3)
			worker.awaitJob("d")
			worker.awaitJob("e")
			finish("c")
		})
	}
}

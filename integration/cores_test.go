//go:build unix

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func TestTheCoreClassesExampleWorks(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "xz")
	server := testbed.NewNode(t, "serve", readFile(t, testbed.Source(t, "examples/core-classes/config.yaml")))
	require.NoError(t, os.Symlink(testbed.Source(t, "examples/core-classes/upload.sh"), filepath.Join(server.Dir, "upload.sh")))
	names := []string{"a.tif", "b c.tif", "-d.tif"}
	for _, name := range names {
		server.WriteFile("scans/"+name, name)
	}
	server.WriteFile("large", "text")
	client := newClient(t, server.Start().URL)

	for _, id := range []string{client.add("Checksum", "text"), client.add("Compress", "large"), client.add("Upload", "scans")} {
		client.awaitStatus(id, tasks.Completed)
	}
	assert.FileExists(t, filepath.Join(server.Dir, "large.xz"))
	for _, name := range names {
		assert.Equal(t, name, readFile(t, filepath.Join(server.Dir, "uploaded", name)))
	}
}

func TestAFleetJobOutlivesAMachineAtSize(t *testing.T) {
	t.Parallel()
	const cores = 2
	parts, redis, shared := testbed.Size(400, 100_000), testbed.StartRedis(t), t.TempDir()
	store := "redis: {url: '" + redis.URL + "'}\n"
	config := func(name string) string {
		return store + fmt.Sprintf(`
log: {level: info}
workerd:
  name: %s
  lease: 2s
  cores: %d
  handlers:
    - type: Count
      cores: fleet
      dir: %s
      command: [sh, -c, 'if [ "$JOB_PART" ]; then echo $JOB_PART >> ran; else seq %d | jobgate report --parts-file -; fi']
`, name, cores, shared, parts)
	}
	client := newClient(t, testbed.StartNode(t, "gateway", store).URL)
	doomed := testbed.StartNode(t, "workerd", config("Doomed"))
	id := client.add("Count", "")
	client.await(id, "is under way", func(job jobState) bool { return job.Note != "" })
	doomed.Kill()
	testbed.StartNode(t, "workerd", config("A"))
	testbed.StartNode(t, "workerd", config("B"))

	db, err := tasks.Open(t.Context(), redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	defer db.Close()
	var job jobState
	var mostKeys int64
	for !job.Status.Final() {
		before := job
		testbed.Until(t, "the job advances", func() bool {
			job, mostKeys = client.get(id), max(mostKeys, db.Redis().DBSize(t.Context()).Val())
			return job != before
		})
		require.GreaterOrEqual(t, job.Percent, before.Percent)
		time.Sleep(50 * time.Millisecond)
	}
	require.Equal(t, tasks.Completed, job.Status, job.Error)
	assert.Equal(t, fmt.Sprintf("%d of %[1]d parts completed", parts), job.Note)
	assert.Less(t, mostKeys, int64(320), "a window of parts, and the store's own keys")

	ran, distinct := strings.Fields(readFile(t, filepath.Join(shared, "ran"))), map[string]bool{}
	for _, part := range ran {
		distinct[part] = true
	}
	for n := 1; n <= parts; n++ {
		require.True(t, distinct[strconv.Itoa(n)], "part %d ran", n)
	}
	assert.LessOrEqual(t, len(ran), parts+cores, "only the parts on the lost machine run again")
}

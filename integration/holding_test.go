//go:build unix

package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// holdScript is a job that runs until the test releases it. Its metadata is a
// name for its files, and its result is its worker's folder.
const holdScript = `name=$(cat)
echo $$ >"$name.pid"
until [ -e "$name.released" ]; do sleep 0.05; done
jobgate report --metadata "$PWD"
`

// holdHandler is the key of a workerd section that runs holdScript for the type Hold.
const holdHandler = "handlers: [{type: Hold, command: [sh, hold.sh]}, {type: Echo, command: [cat]}]"

// holder is a node that can run holdScript.
type holder struct {
	*testbed.Node
	t *testing.T
}

func startHolder(t *testing.T, role, config string, variables ...string) holder {
	t.Helper()
	node := testbed.NewNode(t, role, config)
	node.Env = append(node.Env, variables...)
	node.WriteFile("hold.sh", holdScript)
	return holder{node.Start(), t}
}

// awaitJob returns the process of the job with this name, and forgets it, so that a second call waits for the next run.
func (h holder) awaitJob(name string) (pid int) {
	h.t.Helper()
	file := filepath.Join(h.Dir, name+".pid")
	testbed.Until(h.t, "the job "+name+" runs", func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	require.NoError(h.t, os.Remove(file))
	return pid
}

func (h holder) release(name string) { h.WriteFile(name+".released", "") }

// isAlive counts a zombie as dead, since a container may have nobody to reap it.
func isAlive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

func awaitDeath(t *testing.T, pids ...int) {
	t.Helper()
	testbed.Until(t, "the job's processes are gone", func() bool { return !slices.ContainsFunc(pids, isAlive) })
}

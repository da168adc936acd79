package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

func TestEnqueuedTasksAreJobs(t *testing.T) {
	node := testbed.StartNode(t, "serve", "workerd: {handlers: [{type: Echo, command: ['"+testbed.Program(t, "cat")+"']}]}")
	// As docs/clients.md says to find the embedded store.
	file, err := os.ReadFile(filepath.Join(node.Dir, "data", "store", "url"))
	require.NoError(t, err)
	url, program := strings.TrimSpace(string(file)), testbed.Build(t, "examples/asynq-client")
	store, err := tasks.Open(t.Context(), url, tasks.DefaultLimits)
	require.NoError(t, err)
	defer store.Close()

	enqueue := func(arguments ...string) (output string) {
		command := exec.Command(program, arguments...)
		command.Env = append(os.Environ(), "JOBGATE_REDIS_URL="+url)
		printed, _ := command.CombinedOutput()
		return strings.TrimSpace(string(printed))
	}
	ended := func(id string) *tasks.Job {
		ctx, cancel := context.WithTimeout(t.Context(), testbed.Timeout)
		defer cancel()
		job, err := store.Wait(ctx, id)
		require.NoError(t, err)
		return job
	}

	id := enqueue("-user-token=ann", "Echo", "hello")
	assert.Equal(t, tasks.Completed, ended(id).Status)
	messages, err := store.Messages(t.Context(), id, 0)
	require.NoError(t, err)
	assert.Equal(t, "hello", messages)
	listed, err := store.ClientJobs(t.Context(), "ann")
	require.NoError(t, err)
	assert.Equal(t, []string{id}, listed)

	later := enqueue("-delay=1h", "-unique=1h", "Echo", "later")
	assert.Equal(t, "task already exists", enqueue("-unique=1h", "Echo", "later"))
	assert.Equal(t, tasks.Completed, ended(enqueue("-delay=1s", "-deadline=1h", "Echo", "soon")).Status)
	job, err := store.Get(t.Context(), later)
	require.NoError(t, err)
	assert.Equal(t, tasks.New, job.Status)

	job = ended(enqueue("-deadline=-1m", "Echo", "too late"))
	assert.Equal(t, []any{tasks.Failed, tasks.FailureTimeout}, []any{job.Status, job.ErrorID})
}

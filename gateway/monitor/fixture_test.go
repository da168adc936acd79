package monitor_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/gateway/monitor"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/runs"
)

const (
	theGroup = "g"
	// metadata has a line break, which asynqmon's own formatter refuses to show.
	metadata = "<Scan>\n\t<Page>1</Page></Scan>"
)

var states = []string{"pending", "active", "scheduled", "retry", "archived", "completed", "aggregating"}

// fixture is the handler on one store, with Asynq's stock tools beside it.
type fixture struct {
	*require.Assertions
	t         *testing.T
	ctx       context.Context
	store     *tasks.Store
	client    *asynq.Client
	inspector *asynq.Inspector
	handler   http.Handler
	logFile   string
}

func onEachStore(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) string{"redis": startRedis, "embedded": startEmbedded} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, start(t)))
		})
	}
}

func startRedis(t *testing.T) string { return testbed.StartRedis(t).URL }

func startEmbedded(t *testing.T) string {
	store, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store.URL()
}

func newFixture(t *testing.T, redisURL string) *fixture {
	store, err := tasks.Open(t.Context(), redisURL, tasks.DefaultLimits)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	f := fixtureOn(t, store)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	f.NoError(err)
	t.Cleanup(func() { log.Close() })
	f.handler, f.logFile = monitor.Handler(store, slog.New(slog.NewTextHandler(log, nil))), log.Name()
	return f
}

func fixtureOn(t *testing.T, store *tasks.Store) *fixture {
	return &fixture{
		Assertions: require.New(t), t: t, ctx: audit.WithCaller(t.Context(), "tester"), store: store,
		client: asynq.NewClientFromRedisClient(store.Redis()), inspector: asynq.NewInspectorFromRedisClient(store.Redis()),
	}
}

func (f *fixture) logged() string {
	text, err := os.ReadFile(f.logFile)
	f.NoError(err)
	return string(text)
}

// send makes a call such as "GET /queues" to the API of a handler.
func (f *fixture) send(handler http.Handler, call, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(call, " ")
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequestWithContext(f.ctx, method, "/asynq/api"+path, strings.NewReader(body)))
	return reply
}

// expect makes a call, checks its status and returns the body.
func (f *fixture) expect(status int, call string, ids ...string) string {
	f.t.Helper()
	reply := f.send(f.handler, call, batchOf(ids))
	f.Equal(status, reply.Code, "%s: %s", call, reply.Body)
	return reply.Body.String()
}

func batchOf(ids []string) string {
	body, _ := json.Marshal(map[string]any{"task_ids": ids})
	return string(body)
}

func listPath(queue, state string) string {
	if state == "aggregating" {
		return "/queues/" + url.PathEscape(queue) + "/groups/" + theGroup + "/aggregating_tasks"
	}
	return "/queues/" + url.PathEscape(queue) + "/" + state + "_tasks"
}

// oneCall is the front end's call for the button in a task's row.
func oneCall(list, id, verb string) string {
	if verb == "delete" {
		return "DELETE " + list + "/" + url.PathEscape(id)
	}
	return "POST " + list + "/" + url.PathEscape(id) + ":" + verb
}

func allCall(list, verb string) string {
	if verb == "delete" {
		return "DELETE " + list + ":delete_all"
	}
	return "POST " + list + ":" + verb + "_all"
}

// shownTask is a row of the front end.
type shownTask struct{ ID, Type, Queue, Payload string }

func (f *fixture) shown(list string) []shownTask {
	f.t.Helper()
	var page struct{ Tasks []shownTask }
	f.NoError(json.Unmarshal([]byte(f.expect(http.StatusOK, "GET "+list)), &page))
	return page.Tasks
}

// jobIn makes a job in one of Asynq's states. Its type must have no pending job yet.
func (f *fixture) jobIn(state, jobType string) string {
	switch state {
	case "scheduled", "aggregating":
		return f.taskIn(state, jobType, tasks.Queue(jobType))
	}
	ids, err := f.store.Add(f.ctx, tasks.NewJob{Type: &jobType, UserToken: new("user"), Metadata: new(metadata)})
	f.NoError(err)
	if state == "pending" {
		return ids[0]
	}
	run := f.claim(jobType)
	if result, ends := map[string]runs.Result{
		"retry":     {Outcome: tasks.RunFailed, Error: "no paper", RetryDelay: time.Hour},
		"archived":  {Outcome: tasks.RunFailed, Error: "no paper", NoRetry: true},
		"completed": {Outcome: tasks.RunCompleted},
	}[state]; ends {
		_, err = runs.Of(f.store).Finish(f.ctx, run.Token, run.Job.ID, result)
		f.NoError(err)
	}
	return ids[0]
}

func (f *fixture) claim(jobType string) *runs.Run {
	run, noJob, err := runs.Of(f.store).Claim(f.ctx, runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: "Worker1", Lease: time.Hour, MaxAttempts: 3})
	f.NoError(err)
	f.Empty(noJob)
	return run
}

// taskIn enqueues with a plain Asynq client, as pending, scheduled or aggregating.
func (f *fixture) taskIn(state, taskType, queue string, options ...asynq.Option) string {
	if option := map[string]asynq.Option{"scheduled": asynq.ProcessIn(time.Hour), "aggregating": asynq.Group(theGroup)}[state]; option != nil {
		options = append(options, option)
	}
	task := asynq.NewTaskWithHeaders(taskType, []byte(metadata), map[string]string{tasks.UserTokenHeader: "user"})
	info, err := f.client.Enqueue(task, append(options, asynq.Queue(queue))...)
	f.NoError(err)
	return info.ID
}

func (f *fixture) job(id string) *tasks.Job {
	f.t.Helper()
	job, err := f.store.Get(f.ctx, id)
	f.NoError(err)
	return job
}

// stateOf is Asynq's view of a task, or "gone".
func (f *fixture) stateOf(queue, id string) string {
	info, err := f.inspector.GetTaskInfo(queue, id)
	if err != nil {
		f.ErrorIs(err, asynq.ErrTaskNotFound)
		return "gone"
	}
	return info.State.String()
}

// counts reads the index alone, which reading a job would mend.
func (f *fixture) counts(jobType string) map[tasks.Status]int {
	queues, err := admin.Of(f.store).Queues(f.ctx)
	f.NoError(err)
	counts := map[tasks.Status]int{}
	for _, q := range queues {
		for status, count := range q.Jobs {
			if q.Queue == tasks.Queue(jobType) && count > 0 {
				counts[status] = count
			}
		}
	}
	return counts
}

//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/access/login"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/chromium"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// door is one way to reach the jobs, which all have the type Hold.
type door struct {
	add func(metadata string) (id string)
	// expect waits until a job shows with a status and, unless that is NotFound, its metadata.
	expect func(id string, status tasks.Status, metadata string)
	// change aborts a running job, resets an aborted one, or deletes a completed one.
	change func(verb, id string)
}

// A job comes in through each door for each other door to abort, reset and delete
// it. The process must obey, and every door must show each step.
func TestEveryInterfaceSeesAndControlsTheJobsOfTheOthers(t *testing.T) {
	t.Parallel()
	tab := chromium.Start(t)
	redisURL := testbed.StartRedis(t).URL
	server := startHolder(t, "serve", "redis: {url: '"+redisURL+"'}\nworkerd: {"+holdHandler+"}\n"+
		"workers: [{name: '*', job_types: [{name: Hold}, {name: Echo}]}]")
	o := operator{Node: server.Node, t: t}
	doors := map[string]door{
		"soap": soapDoor(o), "asynq": asynqDoor(o, redisURL), "json": jsonDoor(o), "cli": cliDoor(o), "dashboard": dashboardDoor(o, tab),
	}
	names := slices.Sorted(maps.Keys(doors))
	for _, adder := range names {
		for _, controller := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == adder }) {
			t.Logf("added through %s, controlled through %s", adder, controller)
			name, change := adder+"-"+controller, doors[controller].change
			id := doors[adder].add(name)
			allShow := func(status tasks.Status, metadata string) {
				for _, viewer := range names {
					doors[viewer].expect(id, status, metadata)
				}
			}
			pid := server.awaitJob(name)
			allShow(tasks.Started, name)

			change("abort", id)
			awaitDeath(t, pid)
			allShow(tasks.Aborted, name)

			change("reset", id)
			server.awaitJob(name)
			server.release(name)
			allShow(tasks.Completed, realPath(t, server.Dir))

			change("delete", id)
			allShow(tasks.NotFound, "")
		}
	}
	assert.Empty(t, o.ok("jobs", "list"))
}

// polling makes a door's expect from a way to read a job.
func polling[S comparable](t *testing.T, door string, spell func(tasks.Status) S, read func(id string) (S, string)) func(string, tasks.Status, string) {
	return func(id string, status tasks.Status, metadata string) {
		t.Helper()
		testbed.Until(t, fmt.Sprintf("%s shows the job as %s, with %q", door, status, metadata), func() bool {
			seenStatus, seenMetadata := read(id)
			return seenStatus == spell(status) && seenMetadata == metadata
		})
	}
}

func sameStatus(status tasks.Status) tasks.Status { return status }

func soapDoor(o operator) door {
	jobs := newClient(o.t, o.URL)
	operations := map[string]string{"abort": "AbortJob", "reset": "ResetJob", "delete": "DeleteJob"}
	return door{
		add: func(metadata string) string { return jobs.add("Hold", metadata) },
		expect: polling(o.t, "SOAP", sameStatus, func(id string) (tasks.Status, string) {
			job := jobs.get(id)
			return job.Status, job.Metadata
		}),
		change: func(verb, id string) { jobs.call(operations[verb], wsdl.String("ID", id)) },
	}
}

// request calls the gateway as an administrator. Only a GET may find nothing.
func (o operator) request(method, path, body string, reply any) (found bool) {
	o.t.Helper()
	request, err := http.NewRequestWithContext(o.t.Context(), method, o.URL+path, strings.NewReader(body))
	require.NoError(o.t, err)
	request.Header.Set("Authorization", "Bearer "+o.adminToken())
	response, err := http.DefaultClient.Do(request)
	require.NoError(o.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(o.t, err)
	if response.StatusCode == http.StatusNotFound && method == http.MethodGet {
		return false
	}
	require.Less(o.t, response.StatusCode, http.StatusMultipleChoices, "%s %s: %s", method, path, content)
	if reply != nil {
		require.NoError(o.t, json.Unmarshal(content, reply))
	}
	return true
}

// changeByRoutes makes a door's change from a method and a path for each verb.
func (o operator) changeByRoutes(prefix string, routes map[string]string) func(verb, id string) {
	return func(verb, id string) {
		method, path, _ := strings.Cut(fmt.Sprintf(routes[verb], id), " ")
		o.request(method, prefix+path, "", nil)
	}
}

func jsonDoor(o operator) door {
	const jobs = api.Prefix + "/jobs"
	return door{
		add: func(metadata string) string {
			var added api.Added
			o.request(http.MethodPost, jobs, fmt.Sprintf(`{"type": "Hold", "metadata": %q}`, metadata), &added)
			return added.IDs[0]
		},
		expect: polling(o.t, "JSON", sameStatus, func(id string) (tasks.Status, string) {
			var job api.Job
			if !o.request(http.MethodGet, jobs+"/"+id, "", &job) {
				return tasks.NotFound, ""
			}
			return job.Status, *job.Metadata
		}),
		change: o.changeByRoutes(jobs, map[string]string{"abort": "POST /%s/abort", "reset": "POST /%s/reset", "delete": "DELETE /%s"}),
	}
}

// asynqDoor adds with a plain client, and does the rest through asynqmon.
func asynqDoor(o operator, redisURL string) door {
	options, err := asynq.ParseRedisURI(redisURL)
	require.NoError(o.t, err)
	client := asynq.NewClient(options)
	o.t.Cleanup(func() { client.Close() })
	const queue = "/asynq/api/queues/hold"
	states := map[tasks.Status]string{tasks.Started: "active", tasks.Aborted: "archived", tasks.Completed: "completed"}
	return door{
		add: func(metadata string) string {
			task, err := client.Enqueue(asynq.NewTask("Hold", []byte(metadata)), asynq.Queue("hold"))
			require.NoError(o.t, err)
			return task.ID
		},
		expect: polling(o.t, "asynqmon", func(status tasks.Status) string { return states[status] }, func(id string) (string, string) {
			var task struct{ State, Payload string }
			o.request(http.MethodGet, queue+"/tasks/"+id, "", &task)
			return task.State, task.Payload
		}),
		change: o.changeByRoutes(queue, map[string]string{
			"abort": "POST /active_tasks/%s:cancel", "reset": "POST /archived_tasks/%s:run", "delete": "DELETE /completed_tasks/%s",
		}),
	}
}

func cliDoor(o operator) door {
	return door{
		add: func(metadata string) string { return o.ok("jobs", "add", "Hold", metadata) },
		expect: polling(o.t, "the CLI", sameStatus, func(id string) (tasks.Status, string) {
			const notFound = 3
			shown := o.run("jobs", "show", id, "--json")
			if shown.code == notFound {
				return tasks.NotFound, ""
			}
			job := fromJSON[api.Job](o.t, shown.stdout)
			return job.Status, *job.Metadata
		}),
		change: func(verb, id string) { o.ok("jobs", verb, id) },
	}
}

// dashboardDoor stays on a job's page, which must follow the changes by itself.
func dashboardDoor(o operator, tab *chromium.Tab) door {
	tab.Tolerate("status of 404")
	tab.Open(login.Link(o.URL, o.adminToken()))
	tab.See("[data-action=add]")
	page := func(id string) string { return fmt.Sprintf("[data-job=%q]", id) }
	confirm := func() {
		tab.Click("[data-action=confirm]")
		tab.Count("dialog[open]", 0)
	}
	return door{
		add: func(metadata string) string {
			tab.Eval(`location.hash = "#/jobs"`)
			tab.See(".empty", "No jobs yet")
			tab.Click("[data-action=add]")
			tab.Fill("dialog [name=type]", "Hold")
			tab.Fill("dialog [name=metadata]", metadata)
			confirm()
			tab.See("[data-job]")
			return tab.Eval(`document.querySelector("[data-job]").dataset.job`).(string)
		},
		expect: func(id string, status tasks.Status, metadata string) {
			tab.Eval(`location.hash = "#/jobs/" + $[0]`, id)
			if status == tasks.NotFound {
				tab.See(".empty", "No job has this id")
				return
			}
			tab.See(page(id)+fmt.Sprintf("[data-status=%s]", status), metadata)
		},
		change: func(verb, id string) {
			tab.See(page(id))
			tab.Click("[data-action=" + verb + "]")
			confirm()
			if verb == "delete" {
				tab.See(".empty", "No jobs yet")
			}
		},
	}
}

package monitor_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hibiken/asynq"
	"github.com/hibiken/asynqmon"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func (f *fixture) stockAsynqmon() http.Handler {
	options := f.store.Redis().Options()
	stock := asynqmon.New(asynqmon.Options{RootPath: "/asynq", RedisConnOpt: asynq.RedisClientOpt{Addr: options.Addr, Password: options.Password}})
	f.t.Cleanup(func() { stock.Close() })
	return stock
}

// press uses a button on a new job, and returns the job and the reply, with ID in place of its id.
func (f *fixture) press(handler http.Handler, jobType, state, verb, form string) (id string, status int, body string) {
	id, list := f.jobIn(state, jobType), listPath(jobType, state)
	call := map[string]string{"one": oneCall(list, id, verb), "batch": "POST " + list + ":batch_" + verb, "all": allCall(list, verb)}[form]
	reply := f.send(handler, call, batchOf([]string{id}))
	return id, reply.Code, strings.ReplaceAll(reply.Body.String(), id, "ID")
}

// The stock handler says which buttons there are, and what their replies look like.
func TestEveryButtonAnswersAsAsynqmonsAndChangesTheWholeJob(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		stock, pressed := f.stockAsynqmon(), 0
		for _, state := range states {
			for _, verb := range []string{"cancel", "archive", "run", "delete"} {
				for _, form := range []string{"one", "batch", "all"} {
					name := state + "-" + verb + "-" + form
					_, wantStatus, wantBody := f.press(stock, "stock-"+name, state, verb, form)
					id, status, body := f.press(f.handler, name, state, verb, form)
					if wantStatus == http.StatusMethodNotAllowed || strings.HasPrefix(wantBody, "<!doctype") {
						f.Equal([]any{http.StatusNotFound, state}, []any{status, f.stateOf(name, id)}, name)
						continue
					}
					pressed++
					f.Equal(wantStatus, status, name)
					if wantBody != "" {
						f.JSONEq(wantBody, body, name)
					}
					f.checkEffect(name, id, state, verb)
				}
			}
		}
		f.Equal(3*15, pressed)
	})
}

func (f *fixture) checkEffect(queue, id, was, verb string) {
	want := map[string]struct {
		state  string
		counts map[tasks.Status]int
		line   string
	}{
		"cancel":  {"active", map[tasks.Status]int{tasks.Started: 1}, "job aborted"},
		"archive": {"archived", map[tasks.Status]int{tasks.Aborted: 1}, "job aborted"},
		"run":     {"pending", map[tasks.Status]int{tasks.New: 1}, "job made due"},
		"delete":  {"gone", map[tasks.Status]int{}, "job deleted"},
	}[verb]
	if verb == "run" && was == "archived" {
		want.line = "job reset"
	}
	f.Equal(want.counts, f.counts(queue), queue)
	f.Equal(want.state, f.stateOf(queue, id), queue)
	f.Contains(f.logged(), `msg="`+want.line+`" via=asynqmon job=`+id+" by=tester", queue)

	switch verb {
	case "cancel", "archive":
		f.True(f.job(id).MustAbort, queue)
		f.Contains(*f.job(id).AbortReason, "asynqmon", queue)
	case "run":
		attempts := map[string]int{"retry": 1}[was]
		f.Equal(attempts+1, f.claim(queue).Job.Attempts, "only a reset forgets attempts: %s", queue)
	}
}

func TestQueueButtonsAnswerAsAsynqmons(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		stock := f.stockAsynqmon()
		ids := []string{f.jobIn("pending", "ours"), f.jobIn("pending", "stock")}
		both := func(method, verb string) {
			f.expect(f.send(stock, method+" /queues/stock"+verb, "").Code, method+" /queues/ours"+verb)
		}
		both("POST", ":pause")
		_, noJob, err := runs.Of(f.store).Claim(f.ctx, runs.Claim{Token: runs.NewRunToken(), Type: "ours"})
		f.NoError(err)
		f.Equal(runs.QueuePaused, noJob)
		both("POST", ":resume")
		f.claim("ours")
		both("DELETE", "")
		f.Contains(f.expect(http.StatusOK, "GET /queues"), `"queue":"ours"`)

		for _, id := range ids {
			f.NoError(f.store.Delete(f.ctx, id))
		}
		both("DELETE", "")
		f.JSONEq(`{"queues":[]}`, f.expect(http.StatusOK, "GET /queues"))
		for _, what := range []string{"paused", "resumed", "deleted"} {
			f.Equal(1, strings.Count(f.logged(), `msg="queue `+what+`" via=asynqmon queue=ours`), what)
		}
	})
}

func TestReadsPassThroughUnchanged(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		stock := f.stockAsynqmon()
		f.jobIn("completed", "ocr")
		for _, path := range []string{"/queue_stats", "/servers", "/scheduler_entries", "/scheduler_entries/x/enqueue_events"} {
			f.JSONEq(f.send(stock, "GET "+path, "").Body.String(), f.expect(http.StatusOK, "GET "+path), path)
		}
		f.Contains(f.expect(http.StatusOK, "GET /queues/ocr"), `"completed":1`)
		f.Contains(f.expect(http.StatusOK, "GET /queues/ocr/groups"), `"groups":[]`)
		f.Contains(f.expect(http.StatusNotFound, "GET /queues/ocr/tasks/none"), "task not found")
	})
}

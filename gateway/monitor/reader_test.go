package monitor_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func TestJobsShowInEveryState(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		for _, state := range states {
			id := f.jobIn(state, "My "+state)
			f.Equal([]shownTask{{id, "My " + state, "my " + state, metadata}}, f.shown(listPath("my "+state, state)))
			f.Contains(f.expect(http.StatusOK, "GET /queues/my%20"+state+"/tasks/"+id), `"state":"`+state+`"`)
		}
	})
}

func (f *fixture) listWorker(jobType, jobID string) {
	_, err := workers.Of(f.store).Heartbeat(f.ctx, workers.Worker{
		ID: "daemon", Name: "Worker1", PID: 4242, StartedAt: time.Now(),
		Types: []workers.WorkerType{{Name: jobType, Slots: 3}}, Jobs: []workers.WorkerJob{{ID: jobID, Type: jobType, StartedAt: time.Now()}},
	}, time.Hour, "")
	f.NoError(err)
}

func TestWorkersShowWithTheirJobs(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		id := f.jobIn("active", "C#")
		f.listWorker("C#", id)
		servers := f.expect(http.StatusOK, "GET /servers")
		for _, want := range []string{`"host":"Worker1"`, `"concurrency":3`, `"queue_priorities":{"c!23":1}`, `"queue":"c!23"`, `"task_id":"` + id + `"`} {
			f.Contains(servers, want)
		}
	})
}

func TestLongMetadataIsCut(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startEmbedded(t))
	_, err := f.store.Add(f.ctx, tasks.NewJob{Type: new("ocr"), Metadata: new("x" + strings.Repeat("é", 1<<20))})
	f.NoError(err)
	f.Equal("x"+strings.Repeat("é", 499)+"… (2097153 bytes in all)", f.shown(listPath("ocr", "pending"))[0].Payload)
}

func TestPagesAreBounded(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		ids, err := f.store.Add(f.ctx, slices.Repeat([]tasks.NewJob{{Type: new("ocr")}}, 101)...)
		f.NoError(err)
		list := listPath("ocr", "pending")
		f.Len(f.shown(list), 20)
		f.Len(f.shown(list+"?size=100&size=0"), 100)
		f.Equal(ids[100], f.shown(list + "?size=100&page=2")[0].ID)
		for _, query := range []string{"size=101", "size=0", "size=-1", "size=many", "page=0", "page=4611686018427387904"} {
			f.Contains(f.expect(http.StatusBadRequest, "GET "+list+"?"+query), "must be from 1 to")
		}
	})
}

func TestPrometheusRelayIsShut(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startEmbedded(t))
	for _, path := range []string{"/metrics", "/metrics?queues=ocr", "/!6Detrics", "/queues/!2E!2E/metrics", "/queues/..!2Fmetrics"} {
		f.Contains(f.expect(http.StatusNotFound, "GET "+path), "no such operation")
	}
}

func TestOddNamesWork(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		for jobType, alias := range map[string]string{
			"": "~Untyped", "Scan 2 PDF": "scan 2 pdf", "Größe 文": "größe 文", "a/{b}~": "a~2F~7Bb~7D~", "email:pause": "email:pause",
			"C#": "c!23", "100%": "100!25", "Hi!": "hi!21", `..\x?y=$&`: "..!5Cx!3Fy=!24&",
		} {
			id, list := f.jobIn("pending", jobType), listPath(alias, "pending")
			f.Equal([]shownTask{{id, jobType, alias, metadata}}, f.shown(list))
			var history struct{ Stats map[string]any }
			f.NoError(json.Unmarshal([]byte(f.expect(http.StatusOK, "GET /queue_stats")), &history))
			f.Contains(history.Stats, alias)

			f.expect(http.StatusNoContent, "POST /queues/"+url.PathEscape(alias)+":pause")
			f.expect(http.StatusNoContent, oneCall(list, id, "archive"))
			f.Equal(map[tasks.Status]int{tasks.Aborted: 1}, f.counts(jobType))
			f.expect(http.StatusOK, allCall(listPath(alias, "archived"), "delete"))
			f.expect(http.StatusNoContent, "DELETE /queues/"+url.PathEscape(alias))
			f.JSONEq(`{"queues":[]}`, f.expect(http.StatusOK, "GET /queues"))
		}
	})
}

func TestOddIDsWork(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		list := listPath("ocr", "pending")
		for id, alias := range map[string]string{"report 7/a": "report 7!2Fa", "x#1 ": "x!231!20", "..": "!2E!2E", "a:archive": "a:archive"} {
			f.taskIn("pending", "ocr", "ocr", asynq.TaskID(id))
			f.Equal(alias, f.shown(list)[0].ID)
			f.expect(http.StatusNoContent, oneCall(list, alias, "archive"))
			f.Contains(f.expect(http.StatusOK, "POST /queues/ocr/archived_tasks:batch_run", alias), `"pending_ids":["`+alias+`"]`)
			f.expect(http.StatusNoContent, oneCall(list, alias, "delete"))
			f.Equal("gone", f.stateOf("ocr", id))
		}
	})
}

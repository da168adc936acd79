package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

const guid = "3f2c8a10-5b7e-4d19-9c44-0e6a1b2d7f85"

func TestDocumentHasEveryOperationAndParameter(t *testing.T) {
	f := newFixture(t)
	described, err := document()
	f.NoError(err)
	routes := f.api.Routes()
	for path, item := range described.Paths.Map() {
		for method, operation := range item.Operations() {
			var parameters []string
			for _, parameter := range slices.Concat(item.Parameters, operation.Parameters) {
				if parameter.Value.In == "query" {
					parameters = append(parameters, parameter.Value.Name)
				}
			}
			f.Contains(routes, method+" "+path)
			f.ElementsMatch(routes[method+" "+path], parameters, path)
			delete(routes, method+" "+path)
		}
	}
	f.Empty(routes)
	status, _ := f.raw("GET /openapi.yaml", "")
	f.Equal(http.StatusOK, status)
}

func TestJobFromAddToDelete(t *testing.T) {
	f := newFixture(t)
	f.Equal([]string{guid}, f.add(`{"id":"`+strings.ToUpper(guid)+`","type":"Ocr","user_token":"","metadata":"<a>\r\n\u0000</a>"}`))
	path := "/jobs/" + guid
	job := call[api.Job](f, "GET "+path, "")
	f.Equal([]any{"Ocr", "", "<a>\r\n\x00</a>", workers.WaitNoWorker}, []any{*job.Type, *job.UserToken, *job.Metadata, job.Waiting.Reason})

	f.run("Ocr", runs.Result{Outcome: tasks.RunFailed, ErrorID: 4, Error: "jam", Progress: runs.Progress{Messages: new("<script>")}})
	f.Nil(call[api.Job](f, "GET "+path, "").Waiting)
	f.Equal("jam", call[api.Runs](f, "GET "+path+"/runs", "").Runs[0].Error)
	_, messages := f.raw("GET "+path+"/messages?run=1", "")
	f.Equal("<script>", string(messages))

	f.Zero(call[api.Changed](f, "POST "+path+"/abort", "").Changed, "it has failed already")
	f.Equal(1, call[api.Changed](f, "POST "+path+"/reset", `{"type":"Video","metadata":null}`).Changed)
	f.Equal(1, call[api.Changed](f, "POST "+path+"/abort", `{"reason":"enough"}`).Changed)
	job = call[api.Job](f, "GET "+path, "")
	f.Equal([]any{"Video", tasks.Aborted, "enough"}, []any{*job.Type, job.Status, *job.AbortReason})
	f.Equal(1, call[api.Changed](f, "DELETE "+path, "").Changed)

	for _, gone := range []string{"GET %s", "DELETE %s", "POST %s/abort", "POST %s/reset", "GET %s/runs", "GET %s/messages", "GET %s/metadata"} {
		f.refused(fmt.Sprintf(gone, path), "", http.StatusNotFound, "not_found", guid)
	}
	for _, change := range []string{"aborted", "reset", "deleted"} {
		f.Equal(1, strings.Count(f.log.String(), `msg="job `+change+`" via=api job=`+guid+" by=tester"), change)
	}
}

func TestPlainTaskWithAnyIDAndPayload(t *testing.T) {
	f := newFixture(t)
	const id, payload = "report 7?a#b", "\xff\x00binary"
	_, err := asynq.NewClientFromRedisClient(f.store.Redis()).Enqueue(asynq.NewTask("Ocr", []byte(payload)), asynq.Queue("ocr"), asynq.TaskID(id))
	f.NoError(err)
	_, metadata := f.raw("GET /jobs/"+url.PathEscape(id)+"/metadata", "")
	f.Equal(payload, string(metadata))
}

func TestBadRequestsNameTheirCauseAndStoreNothing(t *testing.T) {
	f := newFixture(t)
	f.add(`{"id":"` + guid + `"}`)
	for body, cause := range map[string]string{
		``: "expected a JSON object", `null`: "expected a JSON object", `[{},null]`: "job 2", `{} {}`: "more text", `[{}`: "not closed",
		`{"typ":"Ocr"}`: `"typ"`, `[{},{"metadata":{"a":1}}]`: `"metadata" must be a string`, `{"type":"Ocr",}`: "invalid character",
		"{\"metadata\":\"\xe4\"}": "not UTF-8",
	} {
		f.refused("POST /jobs", body, http.StatusBadRequest, "invalid", cause)
	}
	f.refused("POST /jobs", `[{},{"id":"nope"}]`, http.StatusBadRequest, "bad_id", "job 2 of 2")
	f.refused("POST /jobs", `[{},{"id":"`+guid+`"}]`, http.StatusConflict, "duplicate_id", guid)
	f.refused("POST /jobs", "["+strings.Repeat("{},", 10_000)+"{}]", http.StatusRequestEntityTooLarge, "limit", "limits.batch")
	f.refused("POST /jobs", strings.Repeat(" ", requestLimit+1), http.StatusRequestEntityTooLarge, "limit", "limits.request")
	for query, cause := range map[string]string{
		"staus=Failed": "staus", "status=Done": "Done", "status=": "status", "limit=0": "1 to 500", "limit=x": "limit", "cursor=x": "cursor",
		"day=31.1.2027": "2027-01-31", "day=2027-01-31&time_zone=Mars": "Mars", "from=yesterday": "from", "type=a&type=b": "2 times",
		"type=a;status=New": "semicolon",
	} {
		f.refused("GET /jobs?"+query, "", http.StatusBadRequest, "invalid", cause)
	}
	f.refused("PUT /jobs", "", http.StatusNotFound, "no_operation", "PUT")
	f.Equal([]string{guid}, f.search(""))
	f.Empty(f.add("[]"))

	f.redis.Kill()
	f.refused("POST /jobs", "{}", http.StatusServiceUnavailable, "unavailable", "store")
}

func TestSearchByEachFilter(t *testing.T) {
	f := newFixture(t)
	ids := f.add(`[{"type":"Ocr","user_token":"a"},{"type":"Ocr","user_token":""},{"type":"Video"},{}]`)
	f.run("Ocr", runs.Result{Outcome: tasks.RunCompleted})
	added := call[api.Job](f, "GET /jobs/"+ids[0], "").AddedAt
	zone, err := time.LoadLocation("Pacific/Kiritimati")
	f.NoError(err)
	for query, want := range map[string][]string{
		"status=completed,Failed": {ids[0]}, "status=New&type=OCR": {ids[1]}, "type=": {ids[3]}, "user_token=": {ids[1]},
		"user_token=A": {ids[0]}, "worker=worker1": {ids[0]}, "day=2001-01-01": nil, "to=2001-01-01T00:00:00Z": nil,
		"to=2001-01-01T00:00:00Z&day=" + added.Format(time.DateOnly):                              nil,
		"worker=Worker1&day=" + added.Format(time.DateOnly):                                       {ids[0]},
		"worker=Worker1&time_zone=Pacific/Kiritimati&day=" + added.In(zone).Format(time.DateOnly): {ids[0]},
	} {
		f.Equal(want, f.search(query), query)
	}
	first := call[api.Page](f, "GET /jobs?limit=3&waiting=true", "")
	f.Equal(workers.WaitNoWorker, first.Jobs[0].Waiting.Reason)
	f.Equal(ids[:1], f.search("cursor="+first.Next))
}

func TestBulkChangesNeedAFilter(t *testing.T) {
	f := newFixture(t)
	f.add("[" + strings.Repeat(`{"type":"Ocr"},`, 1200) + `{"type":"Video"}]`)
	f.refused("POST /bulk/delete", "", http.StatusBadRequest, "invalid", "all=true")
	f.refused("POST /bulk/delete?all=false", "", http.StatusBadRequest, "invalid", "all=true")
	f.refused("POST /bulk/delete?type=Ocr", `{"status":"Failed"}`, http.StatusBadRequest, "invalid", "status")
	changeAll := func(operation, body string) (total int) {
		for cursor := ""; ; {
			done := call[api.Changed](f, "POST /bulk/"+operation+cursor, body)
			if total, cursor = total+done.Changed, "&cursor="+done.Next; done.Next == "" {
				return total
			}
		}
	}
	f.Equal(1200, changeAll("abort?type=ocr", `{"reason":"wrong batch"}`))
	f.Equal(1200, changeAll("reset?status=Aborted", `{"type":"Video"}`))
	f.Equal(1201, call[api.Queues](f, "GET /queues", "").Queues[1].Jobs[tasks.New])
	f.Equal(1201, changeAll("delete?all=true", ""))
	f.Empty(f.search(""))
	f.Equal(1201, strings.Count(f.log.String(), "job deleted"))
}

func TestABulkChangeWithALimitHandsBackItsCursor(t *testing.T) {
	f := newFixture(t)
	ids := f.add(`[{},{},{}]`)
	asOf := call[api.Page](f, "GET /jobs", "").AsOf
	testbed.Until(t, "the store's clock has moved on", func() bool { return call[api.Page](f, "GET /jobs", "").AsOf.After(asOf) })
	late := f.add(`{}`)[0]
	query := "as_of=" + asOf.Format(time.RFC3339Nano)
	f.Equal([]string{ids[2], ids[1], ids[0]}, f.search(query))
	f.refused("POST /bulk/delete?"+query, "", http.StatusBadRequest, "invalid", "all=true")
	f.refused("POST /bulk/delete?all=true&limit=0", "", http.StatusBadRequest, "invalid", "1 to 500")

	first := call[api.Changed](f, "POST /bulk/delete?all=true&limit=2&"+query, "")
	f.Equal([]string{late, ids[1], ids[0]}, f.search(""))
	f.Equal(api.Changed{Changed: 2}, call[api.Changed](f, "POST /bulk/delete?all=true&"+query+"&cursor="+first.Next, ""))
	f.Equal([]string{late}, f.search(""))
}

func TestADayIsWholeWhenClocksChangeAtMidnight(t *testing.T) {
	for _, day := range []struct{ zone, date, start, end string }{
		{"Europe/Berlin", "2026-03-29", "28 23:00", "29 22:00"},
		{"America/Havana", "2026-03-07", "07 05:00", "08 05:00"},
		{"America/Havana", "2026-03-08", "08 05:00", "09 04:00"}, // starts at 01:00
		{"America/Havana", "2026-11-01", "01 04:00", "02 05:00"}, // has two midnights
		{"Asia/Beirut", "2026-03-29", "28 22:00", "29 21:00"},
		{"Asia/Amman", "2021-10-29", "28 21:00", "29 22:00"},
	} {
		zone, err := time.LoadLocation(day.zone)
		require.NoError(t, err)
		start, end, err := api.Day(day.date, zone)
		require.NoError(t, err)
		require.Equal(t, []string{day.start, day.end}, []string{start.UTC().Format("02 15:04"), end.UTC().Format("02 15:04")}, day)
	}
}

func TestEveryHoldIsDocumentedAndSentWithItsWords(t *testing.T) {
	f := newFixture(t)
	described, err := document()
	f.NoError(err)
	f.Equal(fmt.Sprint(workers.Holds()), fmt.Sprint(described.Components.Schemas["Hold"].Value.Enum))
	manual, err := os.ReadFile("../../docs/workers.md")
	f.NoError(err)
	id := f.add(`{"type":"Ocr"}`)[0]
	for _, hold := range workers.Holds() {
		f.Contains(string(manual), "| `"+string(hold)+"` |")
		_, err := workers.Of(f.store).Heartbeat(t.Context(), workers.Worker{
			ID: "d1", Name: "W", StartedAt: time.Now(), Types: []workers.WorkerType{{Name: "Ocr", Hold: hold}}, Jobs: []workers.WorkerJob{},
		}, time.Hour, "")
		f.NoError(err)
		served, waiting := call[api.Fleet](f, "GET /workers", "").Workers[0].Types[0], call[api.Job](f, "GET /jobs/"+id, "").Waiting
		f.Equal([]string{string(hold), string(hold), string(hold)}, []string{string(served.Hold), served.State.Name, waiting.Reason})
		f.NotEqual(served.State.Name, served.State.Label)
		f.Equal(served.State.Label, waiting.Label)
		f.Contains(waiting.Message, served.State.Message)
	}
}

func TestWorkersCanBeListedAndPaused(t *testing.T) {
	f := newFixture(t)
	_, err := workers.Of(f.store).Heartbeat(f.t.Context(), workers.Worker{
		ID: "d1", Name: "Worker 1", StartedAt: time.Now(),
		Types: []workers.WorkerType{{Name: "Ocr", Hold: workers.HoldSlots, Settings: []byte(`{"attempts":3}`)}},
		Jobs:  []workers.WorkerJob{{ID: guid, Type: "Ocr", StartedAt: time.Now()}},
	}, time.Hour, "")
	f.NoError(err)
	f.Equal(api.Machine{Paused: true, Live: true}, call[api.Machine](f, "POST /workers/worker%201/pause", ""))
	f.Equal(api.Machine{Paused: true}, call[api.Machine](f, "POST /workers/Typo/pause", ""))
	paused := call[api.Fleet](f, "GET /workers", "").Workers[0]
	f.Equal([]any{true, "Paused", "Paused"}, []any{paused.Paused, paused.State.Label, paused.Types[0].State.Label})
	f.EqualValues(workers.HoldPaused, call[api.Job](f, "GET /jobs/"+f.add(`{"type":"Ocr"}`)[0], "").Waiting.Reason)
	f.Equal(api.Machine{Live: true}, call[api.Machine](f, "POST /workers/WORKER%201/resume", ""))
	f.Equal([]string{"Typo"}, call[workers.Fleet](f, "GET /workers", "").Paused)

	f.run("Ocr", runs.Result{Outcome: tasks.RunCompleted})
	f.Len(call[api.Throughput](f, "GET /throughput", "").Minutes, 60)
}

func TestAStoreThatRefusesEveryCallDoesNotFloodTheLog(t *testing.T) {
	f := newFixture(t)
	f.redis.Do("SET", "jobgate:ids", "not a hash")
	const calls = 20
	for range calls {
		f.refused("GET /jobs/"+guid, "", http.StatusInternalServerError, "internal", "WRONGTYPE")
	}
	logged := strings.Count(f.log.String(), "WRONGTYPE")
	f.Positive(logged)
	f.Less(logged, calls/2)
}

package api_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/events"
	"github.com/jobgate/jobgate/tasks/runs"
)

type stream struct {
	*fixture
	io.Closer
	lines  *bufio.Reader
	lastID string
}

func (f *fixture) follow(query, lastID string) *stream {
	request := f.request("GET /events?"+query, "")
	request.Header.Set("Last-Event-ID", lastID)
	response, err := http.DefaultClient.Do(request)
	f.NoError(err)
	f.t.Cleanup(func() { response.Body.Close() })
	f.Equal("text/event-stream", response.Header.Get("Content-Type"))
	s := &stream{fixture: f, Closer: response.Body, lines: bufio.NewReader(response.Body)}
	s.next("ready")
	return s
}

func (s *stream) next(name string) (data string) {
	var fields [4]string
	for i := range fields {
		line, err := s.lines.ReadString('\n')
		s.NoError(err)
		_, fields[i], _ = strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
	}
	s.Equal(name, fields[0])
	s.lastID = fields[1]
	return fields[2]
}

func (s *stream) events() (all []events.Event) {
	data := []byte(s.next("jobs"))
	var plain []any
	s.NoError(json.Unmarshal(data, &plain))
	described, _ := document()
	s.NoError(described.Components.Schemas["Event"].Value.VisitJSON(plain[0]))
	s.NoError(json.Unmarshal(data, &all))
	return all
}

func TestEventStreamResumesAfterADisconnect(t *testing.T) {
	f := newFixture(t)
	f.add(`{"type":"Before"}`)
	first := f.follow("", "")
	id := f.add(`{"type":"Ocr"}`)[0]
	f.Equal([]events.Event{{JobID: id, Queue: "ocr", Status: "New"}}, first.events())
	first.Close()

	f.run("Ocr", runs.Result{Outcome: tasks.RunCompleted})
	f.Equal([]events.Event{
		{JobID: id, Queue: "ocr", Status: "Started"}, {JobID: id, Queue: "ocr", Status: "Completed", Percent: 100},
	}, f.follow("", first.lastID).events())
}

func TestEventStreamForOneJob(t *testing.T) {
	f := newFixture(t)
	only := f.follow("id="+strings.ToUpper(guid), "")
	f.add("{}")
	f.add(`[{},{"id":"` + guid + `"}]`)
	f.Equal([]events.Event{{JobID: guid, Queue: tasks.UntypedQueue, Status: "New"}}, only.events())
}

func TestEventStreamSaysWhatItMissedAndEndsWithTheGateway(t *testing.T) {
	f := newFixture(t)
	f.add("{}")
	f.refused("GET /events?cursor=nope", "", http.StatusBadRequest, "invalid", "cursor")
	late := f.follow("cursor=1-1", "")
	late.next("missed")
	f.stop()
	_, err := io.ReadAll(late.lines)
	f.NoError(err)
}

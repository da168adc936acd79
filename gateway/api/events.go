package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/events"
)

const (
	// keepAliveEvery is shorter than the idle timeouts of common proxies.
	keepAliveEvery = 15 * time.Second
	// slowReader is how long a client may take to read one message.
	slowReader = 30 * time.Second
)

// streamEvents sends server-sent events until the client leaves, the gateway
// stops or the store fails. A client resumes with the last id that it got.
func (a *API) streamEvents(w http.ResponseWriter, r *http.Request) (any, error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(a.stopping, cancel)()
	cursor, err := a.firstCursor(r)
	if err != nil {
		return nil, err
	}
	wanted := r.URL.Query()["id"]
	for _, id := range slices.Clone(wanted) {
		wanted = append(wanted, tasks.StoredID(id))
	}

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	stream := &eventStream{w: w}
	for err = stream.send("ready", cursor, struct{}{}); err == nil && ctx.Err() == nil; {
		cursor, err = a.sendNext(ctx, stream, cursor, wanted)
	}
	return nil, nil
}

func (a *API) firstCursor(r *http.Request) (string, error) {
	if given := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("cursor")); given != "" {
		return given, events.CheckCursor(given)
	}
	return events.Of(a.store).End(r.Context())
}

func (a *API) sendNext(ctx context.Context, stream *eventStream, cursor string, wanted []string) (next string, err error) {
	quiet, cancel := context.WithDeadline(ctx, stream.sentAt.Add(keepAliveEvery))
	defer cancel()
	page, err := events.Of(a.store).Next(quiet, cursor)
	switch {
	case err != nil && quiet.Err() != nil:
		return cursor, stream.send("ready", cursor, struct{}{})
	case err != nil:
		return cursor, err
	case page.Missed:
		return page.Cursor, stream.send("missed", page.Cursor, struct{}{})
	}
	shown := slices.DeleteFunc(page.Events, func(event events.Event) bool {
		return len(wanted) > 0 && !slices.Contains(wanted, event.JobID)
	})
	if len(shown) == 0 {
		return page.Cursor, nil
	}
	return page.Cursor, stream.send("jobs", page.Cursor, shown)
}

type eventStream struct {
	w      http.ResponseWriter
	sentAt time.Time
}

// send writes one message. Its data is JSON on one line, so no job's id can break the framing.
func (s *eventStream) send(name, cursor string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	s.sentAt = time.Now()
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(s.sentAt.Add(slowReader))
	if _, err := fmt.Fprintf(s.w, "event: %s\nid: %s\ndata: %s\n\n", name, cursor, encoded); err != nil {
		return err
	}
	return control.Flush()
}

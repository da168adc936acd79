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
		return given, tasks.CheckEventCursor(given)
	}
	return a.store.EventCursor(r.Context())
}

func (a *API) sendNext(ctx context.Context, stream *eventStream, cursor string, wanted []string) (next string, err error) {
	quiet, cancel := context.WithDeadline(ctx, stream.sentAt.Add(keepAliveEvery))
	defer cancel()
	events, err := a.store.NextEvents(quiet, cursor)
	switch {
	case err != nil && quiet.Err() != nil:
		return cursor, stream.send("ready", cursor, struct{}{})
	case err != nil:
		return cursor, err
	case events.Missed:
		return events.Cursor, stream.send("missed", events.Cursor, struct{}{})
	}
	shown := slices.DeleteFunc(events.Events, func(event tasks.Event) bool {
		return len(wanted) > 0 && !slices.Contains(wanted, event.JobID)
	})
	if len(shown) == 0 {
		return events.Cursor, nil
	}
	return events.Cursor, stream.send("jobs", events.Cursor, shown)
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

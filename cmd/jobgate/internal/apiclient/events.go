package apiclient

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/tasks/events"
)

const (
	reconnectEvery = 500 * time.Millisecond
	// longestSilence spans three of the gateway's keep-alives. After it a connection counts as dead.
	longestSilence = 45 * time.Second
)

// Message is news from the event stream. One with nothing set says that the stream is open.
type Message struct {
	Events []events.Event
	// Missed says that the stream could not resume where it broke off.
	Missed bool
	// Lost is why the stream broke off, or does not open.
	Lost error
}

// Events passes on the changes to some jobs, or to all if there are no ids, until ctx
// ends or handle fails. It outlasts outages, and resumes after the last change it saw.
func (c *Client) Events(ctx context.Context, ids []string, handle func(Message) error) error {
	query := url.Values{"id": ids}
	for {
		err := c.readEvents(ctx, query, handle)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if exit.CodeOf(err) != exit.Unreachable {
			return err
		} else if err := handle(Message{Lost: err}); err != nil {
			return err
		}
		backoff.Sleep(ctx, reconnectEvery)
	}
}

// readEvents reads one connection, and keeps the query's cursor up to date.
func (c *Client) readEvents(ctx context.Context, query url.Values, handle func(Message) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	silence := time.AfterFunc(longestSilence, hangUp)
	defer silence.Stop()
	stream, err := c.open(ctx, http.MethodGet, "/events", query, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	fields := map[string]string{}
	for lines := bufio.NewReader(stream); ; silence.Reset(longestSilence) {
		line, err := lines.ReadString('\n')
		if err != nil {
			return c.unreachable(fmt.Errorf("the event stream ended: %w", err))
		}
		if name, value, isField := strings.Cut(strings.TrimSpace(line), ": "); isField {
			fields[name] = value
			continue
		}
		message := Message{Missed: fields["event"] == "missed"}
		if fields["event"] == "jobs" {
			if err := json.Unmarshal([]byte(fields["data"]), &message.Events); err != nil {
				return fmt.Errorf("the event stream of %s: %w", c.base, err)
			}
		}
		if err := handle(message); err != nil {
			return err
		}
		query.Set("cursor", fields["id"])
		delete(fields, "event")
	}
}

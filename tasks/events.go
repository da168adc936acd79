package tasks

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

const (
	eventsKey = "jobgate:events"
	// eventsKept is the fewest stream entries that publish_events() keeps.
	eventsKept = 10_000
	// beforeAllEvents is the cursor of an empty stream.
	beforeAllEvents = "0-0"
)

var eventCursor = regexp.MustCompile(`^\d{1,18}-\d{1,18}$`)

// Event says that a job has changed. A deleted job has the status NotFound.
type Event struct {
	JobID   string `json:"id"`
	Queue   string `json:"queue"`
	Status  Status `json:"status"`
	Percent int    `json:"percent"`
}

// Events is a page of the store's event stream.
type Events struct {
	Events []Event
	// Cursor resumes the stream after these events.
	Cursor string
	// Missed says that events before these were dropped for their age. Read the jobs afresh.
	Missed bool
}

// EventCursor returns the cursor from which NextEvents gives only future events.
func (s *Store) EventCursor(ctx context.Context) (string, error) {
	last, err := s.conn.Redis.XRevRangeN(ctx, eventsKey, "+", "-", 1).Result()
	if err != nil || len(last) == 0 {
		return beforeAllEvents, conn.StoreError(err)
	}
	return last[0].ID, nil
}

// CheckEventCursor refuses text that is not in the form of a cursor.
func CheckEventCursor(cursor string) error {
	if !eventCursor.MatchString(cursor) {
		return fmt.Errorf("%w: %s is not an event cursor", ErrInvalid, conn.Excerpt(cursor))
	}
	return nil
}

// NextEvents waits for the events after a cursor, until ctx ends.
func (s *Store) NextEvents(ctx context.Context, cursor string) (Events, error) {
	if err := CheckEventCursor(cursor); err != nil {
		return Events{}, err
	}
	for {
		events, err := s.readEvents(ctx, cursor)
		if err != nil || events.Cursor != cursor || events.Missed {
			return events, err
		}
		// Readers that are up to date have the same cursor, and so share a connection.
		s.conn.Waits.Await(ctx, "events/"+cursor, func(ctx context.Context, client *redis.Client) error {
			return client.XRead(ctx, &redis.XReadArgs{Streams: []string{eventsKey, cursor}, Count: 1, Block: conn.BlockFor}).Err()
		})
		if err := ctx.Err(); err != nil {
			return events, err
		}
	}
}

func (s *Store) readEvents(ctx context.Context, cursor string) (Events, error) {
	const most = 200
	events := Events{Cursor: cursor}
	entries, err := s.conn.Redis.XRangeN(ctx, eventsKey, cursor, "+", most).Result()
	switch {
	case err != nil:
		return events, conn.StoreError(err)
	case len(entries) > 0 && entries[0].ID == cursor:
		entries = entries[1:]
	case cursor != beforeAllEvents || len(entries) == most && s.conn.Redis.XLen(ctx, eventsKey).Val() >= eventsKept:
		end, err := s.EventCursor(ctx)
		if err != nil {
			return events, err
		}
		return Events{Cursor: end, Missed: true}, nil
	}
	for _, entry := range entries {
		events.Cursor = entry.ID
		for id, value := range entry.Values {
			status, rest, _ := strings.Cut(fmt.Sprint(value), "/")
			percent, queue, _ := strings.Cut(rest, "/")
			events.Events = append(events.Events, Event{JobID: id, Queue: queue, Status: Status(status), Percent: int(resp.ParseInt(percent))})
		}
	}
	return events, nil
}

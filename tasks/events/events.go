// Package events reads the stream in which the store announces each change to a job.
package events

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
	Status  string `json:"status"` // a tasks.Status
	Percent int    `json:"percent"`
}

// Page is some events in a row.
type Page struct {
	Events []Event
	// Cursor resumes the stream after these events.
	Cursor string
	// Missed says that events before these were dropped for their age. Read the jobs afresh.
	Missed bool
}

// Stream is the events of one store.
type Stream struct{ conn *conn.Conn }

// Of returns the stream of a tasks.Store. It costs nothing, and needs no closing.
func Of(store interface{ Conn() *conn.Conn }) Stream { return Stream{store.Conn()} }

// End returns the cursor from which Next gives only future events.
func (s Stream) End(ctx context.Context) (string, error) {
	last, err := s.conn.Redis.XRevRangeN(ctx, eventsKey, "+", "-", 1).Result()
	if err != nil || len(last) == 0 {
		return beforeAllEvents, conn.StoreError(err)
	}
	return last[0].ID, nil
}

// CheckCursor refuses text that is not in the form of a cursor.
func CheckCursor(cursor string) error {
	if !eventCursor.MatchString(cursor) {
		return fmt.Errorf("%w: %s is not an event cursor", conn.ErrInvalid, conn.Excerpt(cursor))
	}
	return nil
}

// Next waits for the events after a cursor, until ctx ends.
func (s Stream) Next(ctx context.Context, cursor string) (Page, error) {
	if err := CheckCursor(cursor); err != nil {
		return Page{}, err
	}
	for {
		page, err := s.read(ctx, cursor)
		if err != nil || page.Cursor != cursor || page.Missed {
			return page, err
		}
		// Readers that are up to date have the same cursor, and so share a connection.
		s.conn.Waits.Await(ctx, "events/"+cursor, func(ctx context.Context, client *redis.Client) error {
			return client.XRead(ctx, &redis.XReadArgs{Streams: []string{eventsKey, cursor}, Count: 1, Block: conn.BlockFor}).Err()
		})
		if err := ctx.Err(); err != nil {
			return page, err
		}
	}
}

func (s Stream) read(ctx context.Context, cursor string) (Page, error) {
	const most = 200
	page := Page{Cursor: cursor}
	entries, err := s.conn.Redis.XRangeN(ctx, eventsKey, cursor, "+", most).Result()
	switch {
	case err != nil:
		return page, conn.StoreError(err)
	case len(entries) > 0 && entries[0].ID == cursor:
		entries = entries[1:]
	case cursor != beforeAllEvents || len(entries) == most && s.conn.Redis.XLen(ctx, eventsKey).Val() >= eventsKept:
		end, err := s.End(ctx)
		if err != nil {
			return page, err
		}
		return Page{Cursor: end, Missed: true}, nil
	}
	for _, entry := range entries {
		page.Cursor = entry.ID
		for id, value := range entry.Values {
			status, rest, _ := strings.Cut(fmt.Sprint(value), "/")
			percent, queue, _ := strings.Cut(rest, "/")
			page.Events = append(page.Events, Event{JobID: id, Queue: queue, Status: status, Percent: int(resp.ParseInt(percent))})
		}
	}
	return page, nil
}

package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

var (
	listedIDsScript = newScript("listed_ids")
	hastenScript    = newScript("hasten")
	dropQueueScript = newScript("drop_queue")
)

// ErrQueueInUse means that a queue still has tasks or jobs.
var ErrQueueInUse = errors.New("the queue is not empty")

// AsynqList is one of the lists in which Asynq's tools show a queue's tasks.
type AsynqList struct {
	Queue string
	State string // Asynq's word, such as "pending"
	Group string // with the state "aggregating"
}

// Within returns a view of the store whose Abort, Reset, Delete and Hasten find
// a job only while it has the list's queue and state. Do not close the view.
func (s *Store) Within(l AsynqList) *Store {
	return &Store{connection: s.connection, guard: l.State + "/" + l.Queue}
}

// ListedIDs returns the ids of a list's tasks, jobs or not, first in line first.
func (s *Store) ListedIDs(ctx context.Context, l AsynqList) ([]string, error) {
	const stretch = 5000
	var ids []string
	// From the back, so that workers taking from the front shift no task past the reader.
	seen := map[string]bool{}
	for skip := 0; ; skip += stretch {
		reply, err := s.run(ctx, listedIDsScript, "queue", l.Queue, "state", l.State, "group", l.Group, "first", skip, "last", skip+stretch-1)
		if err != nil {
			return nil, err
		}
		for _, id := range texts(reply) {
			if !seen[id] {
				seen[id], ids = true, append(ids, id)
			}
		}
		if len(list(reply)) < stretch {
			slices.Reverse(ids)
			return ids, nil
		}
	}
}

// Hasten ends the wait of a job that is delayed, backing off or grouped, and
// keeps its attempts. It leaves any other job as it is. An unknown id is ErrNotFound.
func (s *Store) Hasten(ctx context.Context, id string) error {
	_, err := s.runOnJob(ctx, s.runOnce, hastenScript, id, "statuses", s.guard)
	return err
}

// DropQueue takes an empty queue off Asynq's list of queues, until its next task.
func (s *Store) DropQueue(ctx context.Context, queue string) error {
	reply, err := s.run(ctx, dropQueueScript, "queue", queue, "statuses", statusNames())
	switch reply {
	case "tasks":
		return ErrQueueInUse
	case "jobs":
		return fmt.Errorf("%w: it has jobs that Asynq's tools do not list, such as old failed ones", ErrQueueInUse)
	}
	return err
}

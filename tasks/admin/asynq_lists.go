package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	listedIDsScript = conn.NewScript(scripts, "listed_ids", conn.Transient)
	dropQueueScript = conn.NewScript(scripts, "drop_queue", conn.Durable)
)

// ErrQueueInUse means that a queue still has tasks or jobs.
var ErrQueueInUse = errors.New("the queue is not empty")

// AsynqList is one of the lists in which Asynq's tools show a queue's tasks.
type AsynqList struct {
	Queue string
	State string // Asynq's word, such as "pending"
	Group string // with the state "aggregating"
}

// Within returns a context in which Abort, Reset, Delete and RunNow find a job only while it is in a list.
func Within(ctx context.Context, l AsynqList) context.Context {
	return conn.WithGuard(ctx, l.State+"/"+l.Queue)
}

// ListedIDs returns the ids of a list's tasks, jobs or not, first in line first.
func (s *Store) ListedIDs(ctx context.Context, l AsynqList) ([]string, error) {
	const pageSize = 5000
	var ids []string
	// From the back, so that workers taking from the front shift no task past the reader.
	seen := map[string]bool{}
	for skip := 0; ; skip += pageSize {
		reply, err := s.conn.Run(ctx, listedIDsScript, "queue", l.Queue, "state", l.State, "group", l.Group, "first", skip, "last", skip+pageSize-1)
		if err != nil {
			return nil, err
		}
		for _, id := range resp.Texts(reply) {
			if !seen[id] {
				seen[id], ids = true, append(ids, id)
			}
		}
		if len(resp.List(reply)) < pageSize {
			slices.Reverse(ids)
			return ids, nil
		}
	}
}

// DropQueue takes an empty queue off Asynq's list of queues, until its next task.
func (s *Store) DropQueue(ctx context.Context, queue string) error {
	reply, err := s.conn.Run(ctx, dropQueueScript, "queue", queue, "statuses", statusNames())
	switch reply {
	case "tasks":
		return ErrQueueInUse
	case "jobs":
		return fmt.Errorf("%w: it has jobs that Asynq's tools do not list, such as old failed ones", ErrQueueInUse)
	}
	return err
}

package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	queuesScript     = conn.NewScript(scripts, "queues", conn.Transient)
	throughputScript = conn.NewScript(scripts, "throughput", conn.Transient)
	listedIDsScript  = conn.NewScript(scripts, "listed_ids", conn.Transient)
	dropQueueScript  = conn.NewScript(scripts, "drop_queue", conn.Durable)
)

// QueueInfo sums up the jobs of one type.
type QueueInfo struct {
	Queue  string `json:"queue"`
	Type   string `json:"type"`
	Paused bool   `json:"paused"`
	// OldestWait is how long the next job has been ready to run.
	OldestWait time.Duration `json:"oldest_wait_ns"`
	// Delayed counts the New jobs that wait for a time, not for a worker.
	Delayed int                  `json:"delayed"`
	Jobs    map[tasks.Status]int `json:"jobs"`
}

// Queues returns every job type that has jobs or workers, sorted by queue.
func (s *Store) Queues(ctx context.Context) ([]QueueInfo, error) {
	reply, err := s.conn.Run(ctx, queuesScript, "statuses", statusNames())
	queues := make([]QueueInfo, 0, len(resp.List(reply)))
	for _, row := range resp.List(reply) {
		info := QueueInfo{
			Queue: resp.Text(row, 0), Type: resp.Text(row, 1), Paused: resp.Int(row, 2) == 1,
			OldestWait: time.Duration(resp.Int(row, 3)) * time.Millisecond,
			Delayed:    int(resp.Int(row, 4)), Jobs: map[tasks.Status]int{},
		}
		for i, status := range tasks.Statuses {
			info.Jobs[status] = int(resp.Int(row, 5+i))
		}
		queues = append(queues, info)
	}
	slices.SortFunc(queues, func(a, b QueueInfo) int { return cmp.Compare(a.Queue, b.Queue) })
	return queues, err
}

func statusNames() (names []string) {
	for _, status := range tasks.Statuses {
		names = append(names, string(status))
	}
	return names
}

// Minute counts the runs that ended in one minute, by queue and outcome.
type Minute struct {
	Start time.Time                        `json:"start"`
	Runs  map[string]map[tasks.Outcome]int `json:"runs"`
}

// Throughput returns the last hour, oldest first. Its last minute is still going.
func (s *Store) Throughput(ctx context.Context) ([]Minute, error) {
	const span = 60
	reply, err := s.conn.Run(ctx, throughputScript, "minutes", span)
	if err != nil {
		return nil, err
	}
	minutes := make([]Minute, span)
	for i := range minutes {
		runs := map[string]map[tasks.Outcome]int{}
		for name, count := range resp.Pairs(resp.Item(resp.Item(reply, 1), i)) {
			outcome, queue, _ := strings.Cut(name, "/")
			if runs[queue] == nil {
				runs[queue] = map[tasks.Outcome]int{}
			}
			runs[queue][tasks.Outcome(outcome)] = int(resp.ParseInt(count))
		}
		minutes[i] = Minute{Start: time.Unix((resp.Int(reply, 0)-span+1+int64(i))*60, 0).UTC(), Runs: runs}
	}
	return minutes, nil
}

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

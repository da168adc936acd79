package admin

import (
	"cmp"
	"context"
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

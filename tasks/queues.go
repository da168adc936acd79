package tasks

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

var (
	queuesScript     = newScript("queues")
	throughputScript = newScript("throughput")
)

// QueueInfo sums up the jobs of one type.
type QueueInfo struct {
	Queue  string `json:"queue"`
	Type   string `json:"type"`
	Paused bool   `json:"paused"`
	// OldestWait is how long the next job has been ready to run.
	OldestWait time.Duration `json:"oldest_wait_ns"`
	// Delayed counts the New jobs that wait for a time, not for a worker.
	Delayed int            `json:"delayed"`
	Jobs    map[Status]int `json:"jobs"`
}

// Queues returns every job type that has jobs or workers, sorted by queue.
func (s *Store) Queues(ctx context.Context) ([]QueueInfo, error) {
	reply, err := s.run(ctx, queuesScript, "statuses", statusNames())
	queues := make([]QueueInfo, 0, len(list(reply)))
	for _, row := range list(reply) {
		info := QueueInfo{
			Queue: textAt(row, 0), Type: textAt(row, 1), Paused: numberAt(row, 2) == 1,
			OldestWait: time.Duration(numberAt(row, 3)) * time.Millisecond,
			Delayed:    int(numberAt(row, 4)), Jobs: map[Status]int{},
		}
		for i, status := range Statuses {
			info.Jobs[status] = int(numberAt(row, 5+i))
		}
		queues = append(queues, info)
	}
	slices.SortFunc(queues, func(a, b QueueInfo) int { return cmp.Compare(a.Queue, b.Queue) })
	return queues, err
}

func statusNames() (names []string) {
	for _, status := range Statuses {
		names = append(names, string(status))
	}
	return names
}

// Minute counts the runs that ended in one minute, by queue and outcome.
type Minute struct {
	Start time.Time                  `json:"start"`
	Runs  map[string]map[Outcome]int `json:"runs"`
}

// Throughput returns the last hour, oldest first. Its last minute is still going.
func (s *Store) Throughput(ctx context.Context) ([]Minute, error) {
	const span = 60
	reply, err := s.run(ctx, throughputScript, "minutes", span)
	if err != nil {
		return nil, err
	}
	minutes := make([]Minute, span)
	for i := range minutes {
		runs := map[string]map[Outcome]int{}
		for name, count := range pairs(item(item(reply, 1), i)) {
			outcome, queue, _ := strings.Cut(name, "/")
			if runs[queue] == nil {
				runs[queue] = map[Outcome]int{}
			}
			runs[queue][Outcome(outcome)] = int(number(count))
		}
		minutes[i] = Minute{Start: time.Unix((numberAt(reply, 0)-span+1+int64(i))*60, 0).UTC(), Runs: runs}
	}
	return minutes, nil
}

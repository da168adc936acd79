package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

const (
	// storeTimeout keeps a frozen store well within Prometheus's 10 s for a scrape.
	storeTimeout = 2 * time.Second
	// otherQueues stands for the types past the store's limits, which plain Asynq
	// clients are not held to. No real queue has a capital here.
	otherQueues = "~Other"
)

var upOptions = prometheus.GaugeOpts{
	Name: "jobgate_store_up", Help: "1 if the store answered during this scrape, else 0.",
}

func newProbe(ping func(context.Context) error) prometheus.Collector {
	return prometheus.NewGaugeFunc(upOptions, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		return oneIf(ping(ctx) == nil)
	})
}

// collector reads the store at each scrape. While that fails it reports no figures, not old ones.
type collector struct{ store *tasks.Store }

// Describe is empty, or registering would need the store.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	out := scrape(metrics)
	queues, workers, schedules, err := c.read()
	if out.gauge(upOptions.Name, upOptions.Help, oneIf(err == nil), nil); err != nil {
		return
	}
	byState, byQueue := countWorkers(workers)
	for state, count := range byState {
		out.gauge("jobgate_workers", "Live worker daemons.", count, labels{"state": state})
	}
	for _, q := range withinLimits(queues, c.store.Limits()) {
		out.queue(q, byQueue[q.Queue])
	}
	for _, s := range schedules {
		out.schedule(s)
	}
}

func (c collector) read() ([]admin.QueueInfo, []workers.Worker, []tasks.ScheduleState, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	queues, err := admin.Of(c.store).Queues(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	live, err := workers.Of(c.store).Fleet(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	schedules, err := c.store.Schedules(ctx)
	return queues, live.Workers, schedules, err
}

func countWorkers(daemons []workers.Worker) (byState, byQueue map[string]float64) {
	byState, byQueue = map[string]float64{"active": 0, "paused": 0, "stopping": 0}, map[string]float64{}
	for _, w := range daemons {
		switch state := w.State().Name; state {
		case "paused", "stopping":
			byState[state]++
		default:
			byState["active"]++
			for _, t := range w.Types {
				byQueue[tasks.Queue(t.Name)] += oneIf(t.Hold != workers.HoldNotListed && t.Hold != workers.HoldBroken)
			}
		}
	}
	return byState, byQueue
}

// withinLimits bounds the number and length of label values.
func withinLimits(queues []admin.QueueInfo, limits tasks.Limits) (shown []admin.QueueInfo) {
	other := admin.QueueInfo{Queue: otherQueues, Jobs: map[tasks.Status]int{}}
	for _, q := range queues {
		if len(shown) < limits.Types && limits.CheckType(q.Type) == nil {
			shown = append(shown, q)
			continue
		}
		other.Delayed, other.OldestWait = other.Delayed+q.Delayed, max(other.OldestWait, q.OldestWait)
		for status, count := range q.Jobs {
			other.Jobs[status] += count
		}
	}
	if len(shown) < len(queues) {
		shown = append(shown, other)
	}
	return shown
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

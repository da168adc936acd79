package metrics

import (
	"context"
	"strings"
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

// fleet reads the store at each scrape. While that fails it reports no figures, not old ones.
type fleet struct {
	store *tasks.Store

	up, jobs, depth, oldestWait, paused, servedBy, workers *prometheus.Desc
}

func newFleet(store *tasks.Store) *fleet {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &fleet{
		store:      store,
		up:         describe(upOptions.Name, upOptions.Help),
		jobs:       describe("jobgate_jobs", "Jobs in the store.", "queue", "status"),
		depth:      describe("jobgate_queue_depth", "New jobs that wait for a worker, not for a time.", "queue"),
		oldestWait: describe("jobgate_queue_oldest_wait_seconds", "Time for which the next job has been ready to run.", "queue"),
		paused:     describe("jobgate_queue_paused", "1 if the queue is paused, else 0.", "queue"),
		servedBy:   describe("jobgate_queue_workers", "Active worker daemons that serve the queue with a working handler.", "queue"),
		workers:    describe("jobgate_workers", "Live worker daemons.", "state"),
	}
}

func (f *fleet) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		f.up, f.jobs, f.depth, f.oldestWait, f.paused, f.servedBy, f.workers,
		scheduleNext, schedulePaused, scheduleSkipped, scheduleLatest,
	} {
		out <- desc
	}
}

func (f *fleet) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	queues, workers, schedules, err := f.read()
	if gauge(f.up, oneIf(err == nil)); err != nil {
		return
	}
	collectSchedules(out, schedules)
	byState, byQueue := countWorkers(workers)
	for state, count := range byState {
		gauge(f.workers, count, state)
	}
	for _, q := range withinLimits(queues, f.store.Limits()) {
		for _, status := range tasks.Statuses {
			gauge(f.jobs, float64(q.Jobs[status]), q.Queue, statusLabel(status))
		}
		// Delayed also counts plain Asynq tasks that are not jobs yet.
		gauge(f.depth, float64(max(q.Jobs[tasks.New]-q.Delayed, 0)), q.Queue)
		gauge(f.oldestWait, q.OldestWait.Seconds(), q.Queue)
		gauge(f.paused, oneIf(q.Paused), q.Queue)
		gauge(f.servedBy, byQueue[q.Queue], q.Queue)
	}
}

func (f *fleet) read() ([]admin.QueueInfo, []workers.Worker, []tasks.ScheduleState, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	queues, err := admin.Of(f.store).Queues(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	live, err := workers.Of(f.store).Fleet(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	schedules, err := f.store.Schedules(ctx)
	return queues, live.Workers, schedules, err
}

func statusLabel(status tasks.Status) string { return strings.ToLower(string(status)) }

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

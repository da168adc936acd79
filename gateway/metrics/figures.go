package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

type labels = prometheus.Labels

// scrape takes the figures of one scrape.
type scrape chan<- prometheus.Metric

func (out scrape) gauge(name, help string, value float64, of labels) {
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, of), prometheus.GaugeValue, value)
}

func (out scrape) queue(q admin.QueueInfo, workers float64) {
	for _, status := range tasks.Statuses {
		out.gauge("jobgate_jobs", "Jobs in the store.", float64(q.Jobs[status]), labels{"queue": q.Queue, "status": strings.ToLower(string(status))})
	}
	of := labels{"queue": q.Queue}
	// Delayed also counts plain Asynq tasks that are not jobs yet.
	out.gauge("jobgate_queue_depth", "New jobs that wait for a worker, not for a time.", float64(max(q.Jobs[tasks.New]-q.Delayed, 0)), of)
	out.gauge("jobgate_queue_oldest_wait_seconds", "Time for which the next job has been ready to run.", q.OldestWait.Seconds(), of)
	out.gauge("jobgate_queue_paused", "1 if the queue is paused, else 0.", oneIf(q.Paused), of)
	out.gauge("jobgate_queue_workers", "Active worker daemons that serve the queue with a working handler.", workers, of)
}

func (out scrape) schedule(s tasks.ScheduleState) {
	of := labels{"schedule": s.Name}
	out.gauge("jobgate_schedule_next_timestamp_seconds", "Time of the next firing.", float64(s.NextAt.Unix()), of)
	out.gauge("jobgate_schedule_paused", "1 if the schedule is paused, else 0.", oneIf(s.Paused), of)
	skipped := prometheus.NewDesc("jobgate_schedule_skipped_total", "Firings that made no job, because of an overlap or max_delay.", nil, of)
	out <- prometheus.MustNewConstMetric(skipped, prometheus.CounterValue, float64(s.Skipped))
	if s.Latest != nil {
		out.gauge("jobgate_schedule_latest_job_timestamp_seconds", "Time at which the latest job was added, under its status.",
			float64(s.Latest.Job.AddedAt.Unix()), labels{"schedule": s.Name, "status": strings.ToLower(string(s.Latest.Job.Status))})
	}
}

package workerd

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/runner"
)

// discarded stands for the outcome of a run that the store did not take.
const discarded tasks.Outcome = "discarded"

// The values of labels. Each series exists from the start, since Prometheus
// sees no increase in a counter that appears at 1.
var (
	countedOutcomes     = []tasks.Outcome{tasks.RunCompleted, tasks.RunFailed, tasks.RunAborted, tasks.RunPassedOn, tasks.RunReturned, discarded}
	countedTerminations = []job.Termination{job.Crashed, job.Hung, job.TimedOut, job.OutOfMemory}
)

// secondsBuckets span a job that starts at once and one that takes a working day.
var secondsBuckets = []float64{.001, .005, .025, .1, .5, 2.5, 10, 30, 120, 600, 1800, 7200, 28800}

// metrics are a daemon's figures for Prometheus. Their label "queue" comes from
// the handlers and worker settings, never from a job, so it has few values.
type metrics struct {
	daemon *Daemon

	runs, terminations, cpuTime *prometheus.CounterVec
	durations, waits            *prometheus.HistogramVec

	running, slots, hold, threshold, cores, cpu *prometheus.Desc
}

// Metrics returns the daemon's collector for a Prometheus registry.
func (d *Daemon) Metrics() prometheus.Collector { return d.metrics }

func newMetrics(d *Daemon) *metrics {
	const prefix = "jobgate_workerd_"
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: secondsBuckets}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, labels, nil)
	}
	return &metrics{
		daemon:       d,
		runs:         counter("runs_total", "Runs that have ended.", "queue", "outcome"),
		terminations: counter("terminations_total", "Runs that crashed, or were stopped for passing a limit.", "queue", "cause"),
		cpuTime:      counter("run_cpu_seconds_total", "CPU time of the runs that have ended.", "queue"),
		durations:    histogram("run_duration_seconds", "Time from a job's claim to the end of its process.", "queue"),
		waits:        histogram("wait_duration_seconds", "Time for which a job was ready to run before its claim.", "queue"),
		running:      gauge("running_jobs", "Jobs that this daemon is running.", "queue"),
		slots:        gauge("slots", "The most jobs that this machine runs at once.", "queue"),
		hold:         gauge("hold", "1 for the reason why this daemon takes no job now, else 0.", "queue", "reason"),
		threshold:    gauge("cpu_threshold_ratio", "CPU use at which the CPU gate shuts, for the types that have one.", "queue"),
		cores:        gauge("cpu_cores", "Cores that this daemon may use."),
		cpu:          gauge("cpu_usage_ratio", "Share of those cores in use over the last second, by any process."),
	}
}

func (m *metrics) started(r *runner.Run) {
	m.waits.WithLabelValues(tasks.Queue(r.JobType.Name)).Observe(r.Waited.Seconds())
}

func (m *metrics) ended(r *runner.Run, result runs.Result, stored bool, took time.Duration) {
	queue, outcome := tasks.Queue(r.JobType.Name), result.Outcome
	if r.Termination != "" {
		m.terminations.WithLabelValues(queue, string(r.Termination)).Inc()
	}
	if !stored {
		outcome = discarded
	}
	m.durations.WithLabelValues(queue).Observe(took.Seconds())
	m.cpuTime.WithLabelValues(queue).Add(max(result.CPUTime, 0).Seconds())
	m.runs.WithLabelValues(queue, string(outcome)).Inc()
}

func (m *metrics) vectors() []prometheus.Collector {
	return []prometheus.Collector{m.runs, m.terminations, m.cpuTime, m.durations, m.waits}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.running, m.slots, m.hold, m.threshold, m.cores, m.cpu} {
		out <- desc
	}
	for _, vector := range m.vectors() {
		vector.Describe(out)
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	cores, percent := m.daemon.gate.Load()
	gauge(m.cores, cores)
	if m.daemon.gate.Err() == nil {
		gauge(m.cpu, percent/100)
	}
	for _, p := range m.daemon.allDispatchers() {
		a, running, current := p.current()
		if a.Handler == nil {
			continue
		}
		queue := tasks.Queue(a.Name)
		m.startAtZero(queue)
		gauge(m.running, float64(running), queue)
		gauge(m.slots, float64(m.daemon.slots(a)), queue)
		held := map[workers.Hold]float64{current: 1}
		for _, hold := range workers.Holds() {
			gauge(m.hold, held[hold], queue, string(hold))
		}
		if a.UseCPUThreshold {
			gauge(m.threshold, float64(a.CPUThreshold)/100, queue)
		}
	}
	for _, vector := range m.vectors() {
		vector.Collect(out)
	}
}

func (m *metrics) startAtZero(queue string) {
	for _, outcome := range countedOutcomes {
		m.runs.WithLabelValues(queue, string(outcome))
	}
	for _, cause := range countedTerminations {
		m.terminations.WithLabelValues(queue, string(cause))
	}
	m.cpuTime.WithLabelValues(queue)
	m.durations.WithLabelValues(queue)
	m.waits.WithLabelValues(queue)
}

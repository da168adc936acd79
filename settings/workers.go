package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// DefaultHangAfter applies where AssumeHangAfter is not written, and only once
// a job has reported progress.
const DefaultHangAfter = 60 * time.Second

// anyMachine names the settings of the machines that are not listed.
const anyMachine = "*"

// Workers says how many jobs of which types each machine runs. With no
// machines it means "no worker settings", which withdraws published ones.
type Workers struct {
	Machines []Machine `xml:"Workers" unique:"Name" json:"machines"`
}

// Machine is one Worker element of Workers.xml.
type Machine struct {
	Name              string        `key:"name" xml:"Name" as:"name" is:"required" json:"name"`
	NewJobCheckPeriod time.Duration `key:"new_job_check_period" xml:"NewJobCheckPeriod" default:"5s" min:"1ms" json:"new_job_check_period_ns"`
	JobTypes          []JobType     `key:"job_types" xml:"JobTypes" unique:"Name" json:"job_types,omitempty"`
}

// JobType says how one machine admits, watches and retries the jobs of one type.
type JobType struct {
	Name string `key:"name" xml:"Name" as:"type_name" is:"required" json:"name"`
	// MaxNumberOfJobs admits jobs unless UseCPUThreshold is on. 0 admits none.
	MaxNumberOfJobs int           `key:"max_number_of_jobs" xml:"MaxNumberOfJobs" default:"1" json:"max_number_of_jobs"`
	CPUThreshold    int           `key:"cpu_threshold" xml:"CpuThreshold" default:"80" max:"100" json:"cpu_threshold"`
	UseCPUThreshold bool          `key:"use_cpu_threshold" xml:"UseCpuThreshold" default:"false" json:"use_cpu_threshold"`
	ProgressRate    time.Duration `key:"progress_rate" xml:"ProgressRate" default:"10s" json:"progress_rate_ns"`
	// AssumeHangAfter is nil when it is not written (see DefaultHangAfter). 0 is off.
	AssumeHangAfter *time.Duration `key:"assume_hang_after" xml:"AssumeHangAfter" json:"assume_hang_after_ns,omitempty"`
	Attempts        int            `key:"attempts" xml:"Attempts" default:"3" min:"1" json:"attempts"`
	// FleetMaxJobs caps the running jobs of this type over all machines. 0 is no cap.
	FleetMaxJobs int `key:"fleet_max_jobs" xml:"FleetMaxJobs" default:"0" json:"fleet_max_jobs"`
	// RetryDelay doubles with each failure, up to MaxRetryDelay. 0 retries at once.
	RetryDelay    time.Duration `key:"retry_delay" xml:"RetryDelay" default:"0" json:"retry_delay_ns"`
	MaxRetryDelay time.Duration `key:"max_retry_delay" xml:"MaxRetryDelay" default:"1h" json:"max_retry_delay_ns"`
}

var defaultJobType = sync.OnceValue(defaults[JobType])

// DefaultJobType gives the settings of a type for which none are written.
func DefaultJobType(name string) JobType {
	jobType := defaultJobType()
	jobType.Name = name
	return jobType
}

// DelayAfter is how long a job waits after an attempt, counted from 1, has failed.
func (t JobType) DelayAfter(attempt int) time.Duration {
	return time.Duration(min(math.Ldexp(float64(t.RetryDelay), attempt-1), float64(t.MaxRetryDelay)))
}

// WithRetryDelay gives a failed attempt its delay, unless the run has asked for one itself.
func (t JobType) WithRetryDelay(result runs.Result, attempt int) runs.Result {
	if result.Outcome == tasks.RunFailed && result.RetryDelay == 0 {
		result.RetryDelay = t.DelayAfter(attempt)
	}
	return result
}

// SlotLimits are the type's limits as a claim hands them to the store. There 0 is
// no limit, so ask IsFull first.
func (t JobType) SlotLimits() runs.SlotLimits {
	if t.UseCPUThreshold {
		return runs.SlotLimits{Fleet: t.FleetMaxJobs}
	}
	return runs.SlotLimits{Fleet: t.FleetMaxJobs, Type: t.MaxNumberOfJobs}
}

// IsFull reports whether MaxNumberOfJobs keeps a machine that runs so many jobs of the type from starting another.
func (t JobType) IsFull(running int) bool { return !t.UseCPUThreshold && running >= t.MaxNumberOfJobs }

func (t *JobType) check() error {
	if t.RetryDelay > t.MaxRetryDelay {
		return fmt.Errorf("the retry delay of %q, %s, is longer than its maximum retry delay, %s", t.Name, t.RetryDelay, t.MaxRetryDelay)
	}
	return nil
}

// For returns the settings of the named machine, or else those of "*". The two
// are never merged. A nil Workers lists no machine.
func (w *Workers) For(machine string) (settings Machine, found bool) {
	for _, listed := range w.machines() {
		switch tasks.Fold(listed.Name) {
		case tasks.Fold(machine):
			return listed, true
		case anyMachine:
			settings, found = listed, true
		}
	}
	return settings, found
}

// TypeFor returns a job type's settings on a machine, and whether the machine may
// run it. Without worker settings, and for untyped jobs, the defaults apply.
func (w *Workers) TypeFor(machine, jobType string) (settings JobType, listed bool) {
	own, _ := w.For(machine)
	for _, candidate := range own.JobTypes {
		if tasks.Fold(candidate.Name) == tasks.Fold(jobType) {
			return candidate, true
		}
	}
	return DefaultJobType(jobType), len(w.machines()) == 0 || tasks.Fold(jobType) == ""
}

// TypeNames returns each job type that any machine lists, once, as first spelt.
func (w *Workers) TypeNames() []string {
	var names []string
	seen := map[string]bool{}
	for _, machine := range w.machines() {
		for _, jobType := range machine.JobTypes {
			if folded := tasks.Fold(jobType.Name); !seen[folded] {
				seen[folded] = true
				names = append(names, jobType.Name)
			}
		}
	}
	return names
}

// Encode gives the JSON that a gateway publishes. Equal settings give equal bytes.
func (w *Workers) Encode() []byte {
	encoded, _ := json.Marshal(Workers{w.machines()}) // strings and numbers cannot fail
	return encoded
}

// DecodeWorkers reads what Encode wrote. It passes over keys that it does not
// know, so that a gateway can be upgraded before its workers.
func DecodeWorkers(encoded []byte) (*Workers, error) {
	var workers Workers
	if err := json.Unmarshal(encoded, &workers); err != nil {
		return nil, fmt.Errorf("published worker settings: %w", err)
	}
	if workers.Machines == nil {
		return nil, errors.New("published worker settings: the list of machines is missing")
	}
	return &workers, nil
}

// machines never gives nil, which JSON would write as null.
func (w *Workers) machines() []Machine {
	if w == nil || w.Machines == nil {
		return []Machine{}
	}
	return w.Machines
}

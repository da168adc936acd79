package job

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// Run opens the job, calls work, and exits the program.
//
// An outcome that work has reported stands. Otherwise nil completes the job,
// and an error fails the run with its text and the error id 1. But once the
// context has ended, nil is not taken for success, since work may just have
// given up. Work that finished regardless says so with [Job.Complete].
func Run(work func(ctx context.Context, j *Job) error) {
	if err := run(work); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(work func(ctx context.Context, j *Job) error) error {
	ctx, j, err := Open()
	if err != nil {
		return err
	}
	err = work(ctx, j)
	j.mu.Lock()
	decided := j.decided
	j.mu.Unlock()
	switch {
	case decided:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		j.Fail(1, err.Error())
	}
	// Success is left to the exit code: a script may have more steps to run.
	return err
}

// Job is the job that this process was started for. Its methods are safe from
// several goroutines.
//
// They return no errors. A report that cannot be sent fails the run, and ends
// the job's context with that as the cause.
type Job struct {
	Facts
	// Metadata is the job's input, as it was at the start of this run.
	Metadata string

	cancel context.CancelCauseFunc

	mu      sync.Mutex
	reports io.Writer
	decided bool
}

// Error makes a Stop the cause of a job's context: see [context.Cause].
func (s Stop) Error() string { return "the job was asked to stop: " + string(s.Reason) }

var (
	// factsWait bounds the wait for facts that were sent along with the start.
	factsWait = 30 * time.Second

	errFactsTaken = errors.New("another program of this job has read its facts from the report channel")
	errWorkerGone = errors.New("the worker has closed the report channel")
)

// Open waits for the job, and reads its facts and metadata. Most programs call
// [Run] instead. A process can open its job only once.
//
// The context ends when the job should stop, with a [Stop] as its cause.
// A SIGTERM that comes without a reason counts as [StopShutdown].
func Open() (context.Context, *Job, error) {
	fromWorker, toWorker, err := takeChannel()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &Job{reports: toWorker, cancel: cancel}
	facts := make(chan Facts, 1)
	go func() { cancel(listen(fromWorker, facts)) }()
	if j.Facts, err = awaitFacts(ctx, facts); err != nil {
		return nil, nil, fmt.Errorf("cannot get the job: %w", err)
	}

	// Not sooner: a process that has no job yet may as well die of the signal.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	go func() {
		<-signals
		time.Sleep(time.Second) // the line with the reason came first, but may be read later
		cancel(Stop{Reason: StopShutdown})
	}()

	metadata, err := io.ReadAll(os.Stdin)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the job's metadata: %w", err)
	}
	j.Metadata = string(metadata)
	return ctx, j, nil
}

// listen passes on the facts, and returns why the job should stop.
func listen(channel io.Reader, facts chan<- Facts) error {
	lines := bufio.NewReader(channel)
	for awaited := true; ; {
		text, err := lines.ReadBytes('\n')
		if err != nil {
			return errWorkerGone
		}
		var line struct {
			Facts
			Stop
		}
		switch err := json.Unmarshal(text, &line); {
		case err != nil:
			return fmt.Errorf("a line on the report channel is not valid: %w", err)
		case line.Reason != "":
			return line.Stop
		case awaited:
			facts <- line.Facts
			awaited = false
		}
	}
}

func awaitFacts(ctx context.Context, facts <-chan Facts) (Facts, error) {
	var tooLate <-chan time.Time
	if prestarted := os.Getenv(EnvAttempt) == ""; !prestarted {
		tooLate = time.After(factsWait)
	}
	select {
	case f := <-facts:
		return f, nil
	case <-tooLate:
		return Facts{}, errFactsTaken
	case <-ctx.Done():
		if len(facts) > 0 {
			return <-facts, nil
		}
		return Facts{}, context.Cause(ctx)
	}
}

// Report sends one line. The other methods are short forms of it.
func (j *Job) Report(report Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := write(j.reports, report); err != nil {
		// A job that lost a report must not go on to complete.
		_ = write(j.reports, Report{Outcome: Failed, ErrorID: new(int32(1)), Error: new(err.Error())})
		j.cancel(err)
	} else if report.Outcome != "" {
		j.decided = true
	}
}

// Progress reports a percentage. One outside 0 to 100 counts as the nearer of
// the two, and NaN, as from 0 of 0 pages, as 0.
func (j *Job) Progress(percent float64) {
	if !(percent > 0) {
		percent = 0
	}
	j.Report(Report{Percent: new(min(percent, 100))})
}

// Note says what the job is doing; clients see it as WorkerMetadata. Like a new
// percentage, a new note shows that the job does not hang.
func (j *Job) Note(note string) { j.Report(Report{Note: &note}) }

// Logf adds a line to the job's messages.
func (j *Job) Logf(format string, arguments ...any) {
	fmt.Println(fmt.Sprintf(format, arguments...))
}

// SetMetadata replaces the job's metadata once the run's outcome is stored.
func (j *Job) SetMetadata(metadata string) { j.Report(Report{Metadata: &metadata}) }

// SetReport keeps a long text with this run, however it ends.
func (j *Job) SetReport(text string) { j.Report(Report{Report: &text}) }

// AddPart adds a part to a job whose handler has `cores: fleet`. The parts start
// once this run has completed.
func (j *Job) AddPart(metadata string) { j.Report(Report{Part: &metadata}) }

// Complete makes the job completed, even if it has been asked to stop.
//
// Of Complete, Fail, FailForGood, Abort and PassOn, only the first call counts.
// None of them ends the program.
func (j *Job) Complete() { j.Report(Report{Outcome: Completed}) }

// Fail fails this run. The job runs again if it has attempts left.
func (j *Job) Fail(id int32, message string) {
	j.Report(Report{Outcome: Failed, ErrorID: &id, Error: &message})
}

// FailForGood fails the job, whatever attempts it has left.
func (j *Job) FailForGood(id int32, message string) {
	j.Report(Report{Outcome: Failed, ErrorID: &id, Error: &message, Retry: new(false)})
}

// Abort makes the job aborted.
func (j *Job) Abort() { j.Report(Report{Outcome: Aborted}) }

// PassOn puts the job back in the queue as a job of another type.
func (j *Job) PassOn(jobType string) { j.Report(Report{Outcome: Reset, Type: jobType}) }

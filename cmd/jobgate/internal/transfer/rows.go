package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/compat/cutover"
	"github.com/jobgate/jobgate/compat/jobstable"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/legacy"
	"github.com/jobgate/jobgate/tasks/workers"
)

// jobImport stores the rows of one file, and counts what became of them.
type jobImport struct {
	*session
	store *tasks.Store
	file  *importFile
	types map[string]int // the rows of each type asked for, by folded name
	// attemptsOf gives the most attempts that the old server makes. It is nil for an export.
	attemptsOf func(jobType string) int

	rows, stored, takenOver, present, changed, deleted, unfinished, notMoved, otherType, rejected int
	// unstored is the memory that a dry run's rows of a table would take.
	unstored int64
}

func newImport(s *session, store *tasks.Store, file *importFile) *jobImport {
	run := &jobImport{session: s, store: store, file: file, types: map[string]int{}}
	for _, name := range s.types() {
		run.types[tasks.Fold(name)] = 0
	}
	return run
}

// readAttempts finds out how often the old server tries a job. Of several machines'
// settings the highest counts, since any of them may take the job.
func (run *jobImport) readAttempts() error {
	workerSettings := run.Config.Workers
	if workerSettings == nil {
		published, err := workers.Of(run.store).PublishedSettings(run.Ctx)
		if len(published) > 0 {
			workerSettings, err = settings.DecodeWorkers(published)
		}
		if err != nil {
			return err
		}
	}
	most := map[string]int{}
	for _, machine := range cmp.Or(workerSettings, &settings.Workers{}).Machines {
		for _, jobType := range machine.JobTypes {
			most[tasks.Fold(jobType.Name)] = max(most[tasks.Fold(jobType.Name)], jobType.Attempts)
		}
	}
	given, _ := run.Flags().GetInt("attempts")
	if run.Has("attempts") && given < 1 {
		return run.Misuse("--attempts is %d: expected 1 or more", given)
	}
	usual := settings.DefaultJobType("").Attempts
	run.attemptsOf = func(jobType string) int { return cmp.Or(given, most[tasks.Fold(jobType)], usual) }
	return nil
}

func (run *jobImport) storeAll(rows backup.Rows) error {
	meter := run.Aside.Meter()
	defer meter.Close()
	for batch, err := range readAhead(run.Ctx, rows, rowSize) {
		if err := cmp.Or(run.storeBatch(batch, meter.Above()), err); err != nil {
			return err
		}
		meter.Show(run.file.read.Load(), run.file.size, screen.Count(run.rows, "row"))
	}
	return legacy.Of(run.store).CheckImportMemory(run.Ctx, run.unstored)
}

func rowSize(row backup.Row) int {
	const noteSize = 100
	if row.Controls != nil {
		return noteSize * len(row.Controls.OldRows)
	}
	return row.Job.Size()
}

// restore stops a table before it has filled the store, which clients are using.
func (run *jobImport) restore(jobs []*backup.Snapshot) (results []error, err error) {
	if run.Is("dry-run") {
		results, err = backup.Of(run.store).CheckRestore(run.Ctx, jobs)
		run.unstored += tableBytes(jobs, results)
		return results, err
	}
	if legacy.Of(run.store).CheckImportMemory(run.Ctx, tableBytes(jobs, make([]error, len(jobs)))) != nil {
		// Rows that will be skipped need no memory.
		if results, err = backup.Of(run.store).CheckRestore(run.Ctx, jobs); err == nil {
			err = legacy.Of(run.store).CheckImportMemory(run.Ctx, tableBytes(jobs, results))
		}
		if err != nil {
			return nil, err
		}
	}
	return backup.Of(run.store).Restore(run.Ctx, jobs)
}

// retryChanged takes the rows that seem outdated, if the old server has them so again.
func (run *jobImport) retryChanged(jobs []*backup.Snapshot, results []error) error {
	if run.Config.Legacy.URL == "" || !slices.Contains(results, legacy.ErrRowChanged) {
		return nil
	}
	identity, err := legacy.Of(run.store).Identity(run.Ctx)
	if err != nil {
		return err
	}
	front, err := cutover.New(run.Config.Legacy, run.store, identity, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		return err
	}
	defer front.Close()
	for i, job := range jobs {
		// Without an answer from the old server, the row counts as changed.
		if errors.Is(results[i], legacy.ErrRowChanged) && front.ConfirmRow(run.Ctx, job.ID) == nil {
			again, err := run.restore(jobs[i : i+1])
			if err != nil {
				return err
			}
			results[i] = again[0]
		}
	}
	return nil
}

// tableBytes is the memory for those jobs that are rows of a table, and are not refused.
func tableBytes(jobs []*backup.Snapshot, results []error) (bytes int64) {
	for i, result := range results {
		if result == nil && jobs[i].FromTable {
			bytes += jobs[i].Footprint()
		}
	}
	return bytes
}

// restoreControls names each pause, since the operator may have ended it since the export.
func (run *jobImport) restoreControls(controls *backup.Controls, remarks *screen.Screen) error {
	if controls == nil || len(run.types) > 0 {
		return nil
	}
	for _, queue := range controls.PausedQueues {
		remarks.Say("The backup pauses the queue %q.", queue)
	}
	for _, machine := range controls.PausedMachines {
		remarks.Say("The backup pauses the machine %q.", machine)
	}
	for _, schedule := range controls.Schedules {
		if schedule.Paused {
			remarks.Say("The backup pauses the schedule %q.", schedule.Name)
		}
	}
	if run.Is("dry-run") {
		return nil
	}
	return backup.Of(run.store).RestoreControls(run.Ctx, *controls)
}

func (run *jobImport) storeBatch(batch []backup.Row, remarks *screen.Screen) error {
	for _, row := range batch {
		if err := run.restoreControls(row.Controls, remarks); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	batch = slices.DeleteFunc(batch, func(row backup.Row) bool { return row.Controls != nil })
	run.rows += len(batch)
	batch = slices.DeleteFunc(batch, func(row backup.Row) bool { return row.Fault == nil && !run.admits(row.Job) })
	var jobs []*backup.Snapshot
	for _, row := range batch {
		if row.Fault == nil {
			jobs = append(jobs, row.Job)
		}
	}
	results, err := run.restore(jobs)
	if err == nil {
		if err := run.retryChanged(jobs, results); err != nil {
			return err
		}
	}
	for _, row := range batch {
		if row.Fault == nil && len(results) == 0 {
			return fmt.Errorf("line %d: %w", row.Line, err)
		} else if row.Fault == nil {
			row.Fault, results = results[0], results[1:]
		}
		switch {
		case errors.Is(row.Fault, tasks.ErrDuplicateID):
			run.present++
		case errors.Is(row.Fault, legacy.ErrRowChanged):
			run.changed++
		case errors.Is(row.Fault, legacy.ErrRowDeleted):
			run.deleted++
		case row.Fault != nil:
			run.rejected++
			remarks.Say("%s:%d: %s", run.file.name, row.Line, row.Fault)
		case row.Job.FromTable && !row.Job.Status.Final():
			run.takenOver++
		default:
			run.stored++
		}
	}
	return nil
}

func (run *jobImport) admits(job *backup.Snapshot) bool {
	if len(run.types) > 0 {
		name := tasks.Fold(job.TypeName())
		if _, isWanted := run.types[name]; !isWanted {
			run.otherType++
			return false
		}
		run.types[name]++
	}
	// A copy would answer for the job, and hide what the old server does with it.
	if job.FromTable && run.Config.Legacy.Takes(job.TypeName()) {
		run.notMoved++
		return false
	}
	if !job.FromTable || !jobstable.Convert(job, run.attemptsOf(job.TypeName())) {
		job.EvenIfDeleted = run.Is("restore-deleted")
		return true
	}
	if !run.Is("take-over") {
		run.unfinished++
		return false
	}
	return true
}

// summarize says what was done, also before an error, and gives the command's result.
func (run *jobImport) summarize(err error) error {
	if err != nil && run.rows == 0 {
		return err
	}
	verb := "Imported"
	if run.Is("dry-run") {
		verb = "Would import"
	}
	run.Out.Say("%s %s from %s.", verb, screen.Count(run.stored+run.takenOver, "job"), screen.Count(run.rows, "row"))
	for _, line := range []struct {
		count int
		what  string
	}{
		{run.takenOver, "taken over, to run here"},
		{run.present, "skipped: here already"},
		{run.changed, "skipped: changed on the old server since the file was saved; save the table again"},
		{run.deleted, "skipped: deleted"},
		{run.notMoved, "skipped: of types that legacy.types still sends to the old server"},
		{run.unfinished, "skipped: unfinished, and left to the old server (see --take-over)"},
		{run.otherType, "skipped: of other types"},
		{run.rejected, "rejected"},
	} {
		if line.count > 0 {
			run.Out.Say("%9d %s", line.count, line.what)
		}
	}
	for name, rows := range run.types {
		if rows == 0 && err == nil {
			run.Aside.Say("No row has the type %q.", name)
		}
	}
	if err == nil && run.rejected > 0 {
		return exit.Refused.Errorf("%s rejected; mend the cause and import the file again", screen.Count(run.rejected, "row"))
	}
	return err
}

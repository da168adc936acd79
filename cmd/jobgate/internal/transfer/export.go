package transfer

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/compat/jobstable"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/embedded/private"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export FILE",
		Short: "Write jobs to a file, as a backup or a report",
		Long: "Write jobs to a file, or - for standard output, oldest first.\n\n" +
			"JSON Lines hold each job whole, and `jobgate import` restores them.\n" +
			"CSV has the columns of dbo.JobsTable, and is for reports.",
		Example: "  jobgate export backup.jsonl\n" +
			"  jobgate export january.csv --from 2027-01-01 --to 2027-02-01",
		Args: cli.Words(1, 1, "name the file to write, or - for standard output"),
		RunE: inSession(func(s *session, words []string) error { return s.export(words[0]) }),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.String("format", "", "the `FORMAT`: jsonl or csv (default: csv for a .csv file, otherwise jsonl)")
	flags.StringArray("type", nil, "only jobs of this `TYPE`; may be repeated, and '' means untyped ones")
	flags.StringSlice("status", nil, "only jobs with this `STATUS`, or one of several, as in failed,aborted")
	flags.String("day", "", "only jobs added on this `DATE`, such as 2027-01-31, today or yesterday")
	flags.String("from", "", "only jobs added at this `TIME` or later, such as '2027-01-31 08:00' or 2h (ago)")
	flags.String("to", "", "only jobs added before this `TIME`")
	flags.String("time-zone", "", "the `ZONE` of those times and of the times in a CSV file (default: local)")
	cli.CompleteFlag(command, "status", cli.CompleteStatuses)
	return command
}

func (s *session) export(name string) (err error) {
	selection, err := s.selection()
	zone, zoneErr := s.Zone()
	if err := cmp.Or(err, zoneErr, s.oneOf("format", "jsonl", "csv")); err != nil {
		return err
	}
	store, closeStore, err := s.openStore(false)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, closeStore()) }()
	others, err := backup.Of(store).AdoptAll(s.Ctx)
	if err != nil {
		return err
	}
	count := 0
	err = s.writeExport(name, func(w io.Writer) error {
		jobs := s.dump(store, selection, &count)
		if s.Text("format") == "csv" || !s.Has("format") && strings.EqualFold(filepath.Ext(name), ".csv") {
			return jobstable.Write(w, jobs, zone)
		}
		if slices.ContainsFunc([]string{"type", "status", "day", "from", "to"}, s.Has) {
			return backup.Write(w, jobs)
		}
		controls, err := backup.Of(store).DumpControls(s.Ctx)
		if err := cmp.Or(err, backup.Of(store).WriteOldRows(s.Ctx, w)); err != nil {
			return err
		}
		return backup.WriteWithControls(w, &controls, jobs)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.Aside.Say("Exported %s.", screen.Count(count, "job"))
	for _, queue := range slices.Sorted(maps.Keys(others)) {
		s.Aside.Say("Left out %s in the queue %q, of types that jobgate was not given.", screen.Count(others[queue], "Asynq task"), queue)
	}
	return nil
}

func (s *session) selection() (selection backup.Selection, err error) {
	selection.Types = s.types()
	selection.Statuses, err = s.Statuses()
	var badPeriod error
	selection.From, selection.To, badPeriod = s.Period()
	return selection, cmp.Or(err, badPeriod)
}

// dump is the store's Dump with a progress bar.
func (s *session) dump(store *tasks.Store, selection backup.Selection, count *int) backup.Jobs {
	return func(yield func(*backup.Snapshot, error) bool) {
		// It only scales the bar, and Dump meets any error again.
		total, _ := backup.Of(store).Count(s.Ctx, selection)
		meter := s.Aside.Meter()
		defer meter.Close()
		for jobs, err := range readAhead(s.Ctx, backup.Of(store).Dump(s.Ctx, selection), (*backup.Snapshot).Size) {
			for _, job := range jobs {
				if *count++; !yield(job, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
			meter.Show(int64(*count), int64(total), screen.Count(*count, "job"))
		}
	}
}

func (s *session) writeExport(name string, write func(io.Writer) error) error {
	if name == "-" {
		if s.Out.Width > 0 {
			s.Aside.Width = 0 // a bar would be drawn over the jobs
		}
		return write(s.Out)
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		// A pipe or a device must not be replaced.
		stream, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(stream), stream.Close())
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return private.WriteFile(name, write)
}

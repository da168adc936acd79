package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/compat/appconfig"
	"github.com/jobgate/jobgate/compat/jobstable"
	"github.com/jobgate/jobgate/tasks/backup"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Read in the LEADTOOLS job table, an export, or a worker service's app.config",
		Long: "Read in a file, or - for standard input. Its content says what it is:\n\n" +
			"  dbo.JobsTable, as SQL Server's tools save it: its finished jobs are stored.\n" +
			"  The JSON Lines of `jobgate export` or of retention: all its jobs are stored.\n" +
			"  The app.config of a LEADTOOLS worker service: its handler is printed as YAML.\n\n" +
			"A job that the store has already is left as it is, so an import is safe to repeat.",
		Example: "  jobgate import jobs.csv --time-zone Europe/Berlin --quotes doubled --dry-run\n" +
			"  jobgate import jobs.csv --time-zone Europe/Berlin --quotes doubled --type Ocr --take-over\n" +
			"  jobgate import backup.jsonl",
		Args: cli.Words(1, 1, "name the file to import"),
		RunE: func(command *cobra.Command, words []string) error {
			file, err := openImportFile(command, words[0])
			if err != nil {
				return err
			}
			defer file.Close()
			if !file.startsWith("<") && !strings.EqualFold(filepath.Ext(words[0]), ".config") {
				return inSession(func(s *session, _ []string) error { return s.importJobs(file) })(command, words)
			}
			service, err := appconfig.Read(words[0])
			if err != nil {
				return err
			}
			return service.WriteYAML(command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Bool("dry-run", false, "check and count, but store nothing")
	flags.StringArray("type", nil, "only jobs of this `TYPE`; may be repeated, and '' means untyped ones")
	flags.String("time-zone", "", "the old server's `ZONE`, such as Europe/Berlin or UTC, for times that name none")
	flags.Bool("take-over", false, "also store the table's unfinished jobs, and run them here; stop the old workers first")
	flags.Bool("restore-deleted", false, "also store the table's finished jobs that have been deleted since")
	flags.Int("attempts", 0, "the old server retries a Failed row that has had fewer than `N` attempts (default: the worker settings, or 3)")
	flags.String("date-order", "", "dmy or mdy: the `ORDER` in a date such as 01/02/2024")
	flags.String("repeated-hour", "", "first or second: `WHICH` is meant of the two hours when clocks go back")
	flags.String("encoding", "", "the `ENCODING` of a file without a byte-order mark, such as windows-1252 (default: utf-8)")
	flags.String("quotes", "", "doubled, plain or none: `HOW` the table's fields are quoted (default: as its rows show)")
	flags.Bool("uncut", false, "accept texts that end just where a tool would have cut them")
	return command
}

func (s *session) importJobs(file *importFile) error {
	options, err := s.tableOptions()
	if err != nil {
		return err
	}
	options.KnownEncoding = file.knownEncoding
	store, closeStore, err := s.openStore(true)
	if err != nil {
		return err
	}
	run := newImport(s, store, file)
	if file.startsWith(`{"`) {
		err = run.storeAll(backup.Read(file.text))
	} else if err = run.readAttempts(); err == nil {
		table := jobstable.NewReader(file.text, options)
		if err = run.storeAll(table.Rows()); err == nil {
			for _, note := range table.Notes() {
				s.Aside.Say("%s", note)
			}
		}
	}
	if errors.As(err, &jobstable.OptionError{}) {
		err = exit.Usage.Errorf("%w", err)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", file.name, err)
	}
	return cmp.Or(run.summarize(err), closeStore())
}

func (s *session) tableOptions() (options jobstable.Options, err error) {
	options = jobstable.Options{
		DateOrder: s.Text("date-order"), RepeatedHour: s.Text("repeated-hour"),
		Quotes: jobstable.Quotes(s.Text("quotes")), Uncut: s.Is("uncut"),
	}
	if s.Text("time-zone") != "" {
		options.Zone, err = s.Zone()
	}
	return options, cmp.Or(err, s.oneOf("date-order", "dmy", "mdy"), s.oneOf("repeated-hour", "first", "second"),
		s.oneOf("quotes", "doubled", "plain", "none"))
}

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/workerd/job"
)

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Report progress or an outcome from a job's script",
		Long: "Report progress or an outcome from a job's script.\n\n" +
			"It writes to the worker that started the script, and does not end the script.\nIt reads no configuration.",
		Example: `  jobgate report --percent 40 --note "Page 2 of 5"
  jobgate report --metadata-file result.xml
  jobgate report --error-id 7 --error "No such scan: $name" --no-retry
  jobgate report --type Archive
  find /mnt/scans -name '*.tif' | jobgate report --parts-file -`,
		Args: func(command *cobra.Command, words []string) error {
			if len(words) > 0 {
				return cli.UsageError(command, "%.100q belongs to no option: put quotes around a value that has blanks", words[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			reports, err := reportOptions{command}.reports()
			if err != nil {
				return err
			}
			return job.Send(reports...)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.String("percent", "", "how far the job is, as a `NUMBER` from 0 to 100")
	flags.String("note", "", "`TEXT` that clients see as WorkerMetadata")
	flags.String("metadata", "", "`TEXT` that replaces the job's metadata when the run ends")
	flags.String("metadata-file", "", "the same from a `FILE`, or from stdin if that is -")
	flags.String("report", "", "a long `TEXT` to keep with this run")
	flags.String("report-file", "", "the same from a `FILE`, or from stdin if that is -")
	flags.StringArray("part", nil, "add a part with this `METADATA` to a fleet job; may be repeated")
	flags.String("parts-file", "", "add a part for each line of a `FILE`, or of stdin if that is -")
	flags.String("error", "", "fail the run with this `TEXT`")
	flags.String("error-id", "", "fail the run with this `NUMBER`")
	flags.Bool("no-retry", false, "make a failure of this run final")
	flags.String("outcome", "", "decide the run, with the `WORD` completed, failed, aborted or reset")
	flags.String("type", "", "reset the job and pass it on to this job `TYPE`")
	return command
}

// reportOptions tells an option that is empty from one that was not given.
type reportOptions struct{ *cobra.Command }

func (o reportOptions) text(name string) *string {
	if flag := o.Flag(name); flag.Changed {
		return new(flag.Value.String())
	}
	return nil
}

// reports puts the parts before the line that may end the run.
func (o reportOptions) reports() (reports []job.Report, err error) {
	last, err := o.report()
	if err != nil {
		return nil, err
	}
	lines, err := o.fileText("parts-file")
	if err != nil {
		return nil, err
	}
	parts := o.Flag("part").Value.(pflag.SliceValue).GetSlice()
	for line := range strings.Lines(*cmp.Or(lines, new(""))) {
		if strings.TrimSpace(line) != "" {
			parts = append(parts, strings.TrimRight(line, "\r\n"))
		}
	}
	for _, part := range parts {
		reports = append(reports, job.Report{Part: &part})
	}
	if last != (job.Report{}) {
		return append(reports, last), nil
	} else if len(parts) == 0 {
		return nil, cli.UsageError(o.Command, "nothing to report")
	}
	return reports, nil
}

func (o reportOptions) report() (job.Report, error) {
	report := job.Report{Note: o.text("note"), Error: o.text("error")}
	if final, _ := o.Flags().GetBool("no-retry"); final {
		report.Retry = new(false)
	}
	for _, read := range []func(*job.Report) error{o.readPercent, o.readErrorID, o.readType, o.readOutcome, o.readTexts} {
		if err := read(&report); err != nil {
			return report, err
		}
	}
	return report, nil
}

// readPercent allows for what programs print around a number: blanks, a CR, a percent sign.
func (o reportOptions) readPercent(report *job.Report) error {
	text := o.text("percent")
	if text == nil {
		return nil
	}
	percent, err := strconv.ParseFloat(strings.Trim(*text, " \t\r\n%"), 64)
	if err != nil || math.IsNaN(percent) || math.IsInf(percent, 0) {
		return cli.UsageError(o.Command, "--percent is %.100q: expected a number such as 40 or 12.5", *text)
	}
	report.Percent = &percent
	return nil
}

// readErrorID reads decimals only. The flag package would take 010 for 8.
func (o reportOptions) readErrorID(report *job.Report) error {
	text := o.text("error-id")
	if text == nil {
		return nil
	}
	id, err := strconv.ParseInt(strings.TrimSpace(*text), 10, 32)
	if err != nil {
		return cli.UsageError(o.Command, "--error-id is %.100q: expected a whole number of 32 bits", *text)
	}
	report.ErrorID = new(int32(id))
	return nil
}

func (o reportOptions) readType(report *job.Report) error {
	if text := o.text("type"); text != nil {
		// An unset variable would otherwise run the same job for ever.
		if report.Type = strings.TrimSpace(*text); report.Type == "" {
			return cli.UsageError(o.Command, "--type is empty: to run the job again under its own type, use --outcome reset")
		}
	}
	return nil
}

// readOutcome lets an error fail the run, so that a script that reports one and
// then exits with 0 does not complete its job.
func (o reportOptions) readOutcome(report *job.Report) error {
	var outcomes []job.Outcome
	if text := o.text("outcome"); text != nil {
		outcomes = append(outcomes, job.Outcome(strings.ToLower(strings.TrimSpace(*text))))
		if !slices.Contains([]job.Outcome{job.Completed, job.Failed, job.Aborted, job.Reset}, outcomes[0]) {
			return cli.UsageError(o.Command, "--outcome is %.100q: expected completed, failed, aborted or reset", *text)
		}
	}
	if report.Error != nil || report.ErrorID != nil {
		outcomes = append(outcomes, job.Failed)
	}
	if report.Type != "" {
		outcomes = append(outcomes, job.Reset)
	}
	switch outcomes = slices.Compact(outcomes); {
	case len(outcomes) > 1:
		return cli.UsageError(o.Command, "the outcome cannot be both %s and %s: --error and --error-id mean failed, and --type means reset",
			outcomes[0], outcomes[1])
	case len(outcomes) == 1:
		report.Outcome = outcomes[0]
	}
	return nil
}

func (o reportOptions) readTexts(report *job.Report) (err error) {
	fromStdin := 0
	for _, name := range []string{"metadata-file", "report-file", "parts-file"} {
		if o.Flag(name).Value.String() == "-" {
			fromStdin++
		}
	}
	if fromStdin > 1 {
		return cli.UsageError(o.Command, "only one option can read stdin")
	}
	if report.Metadata, err = o.textOrFile("metadata"); err == nil {
		report.Report, err = o.textOrFile("report")
	}
	return err
}

func (o reportOptions) textOrFile(name string) (*string, error) {
	text := o.text(name)
	if text == nil {
		return o.fileText(name + "-file")
	} else if o.text(name+"-file") != nil {
		return nil, cli.UsageError(o.Command, "give either --%s or --%[1]s-file", name)
	}
	return text, nil
}

func (o reportOptions) fileText(option string) (*string, error) {
	name := o.text(option)
	if name == nil {
		return nil, nil
	}
	// The daemon knows the real limit. This one only stops a runaway pipe.
	const most = 1 << 30
	content, err := cli.ReadText(o.Context(), o.InOrStdin(), *name, most)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", option, err)
	}
	return &content, nil
}

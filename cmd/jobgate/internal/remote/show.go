package remote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

// partsShown bounds the list of a fleet job's parts.
const partsShown = 20

func showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "show ID",
		Short:             "Show a job, why it waits, and its runs",
		SuggestFor:        []string{"get", "status", "info", "describe", "inspect"},
		Args:              cli.Words(1, 1, missingID),
		ValidArgsFunction: firstOnly(completeIDs()),
		RunE:              inSession(showJob),
	}
	command.Flags().Bool("metadata", false, "print only the metadata, whole")
	command.Flags().Bool("report", false, "print only the long report of a run, whole")
	command.Flags().Uint("run", 0, "that run's `NUMBER` (default: the latest)")
	return command
}

// findJob connects, and reads a job by any spelling of its id.
func (s *session) findJob(id string) (api.Job, error) {
	if id == "" {
		return api.Job{}, s.Misuse("the id is empty")
	}
	if err := s.connect(); err != nil {
		return api.Job{}, err
	}
	job, err := s.api.Job(s.Ctx, id)
	return job, explainID(id, err)
}

func showJob(s *session, words []string) error {
	if err := s.AtMostOne("json", "metadata", "report"); err != nil {
		return err
	} else if s.Has("run") && !s.Is("report") {
		return s.Misuse("--run goes only with --report")
	}
	job, err := s.findJob(words[0])
	if err != nil {
		return err
	}
	if s.Is("metadata") {
		metadata, err := s.api.Metadata(s.Ctx, job.ID)
		return cmp.Or(err, s.printWhole(metadata))
	}
	runs, err := s.api.Runs(s.Ctx, job.ID)
	if err != nil {
		return err
	} else if s.Is("report") {
		return s.printReport(job.ID, runs)
	}
	var parts []api.Job
	if job.Parts != nil {
		if parts, err = s.api.Parts(s.Ctx, job.ID, partsShown); err != nil {
			return err
		}
	}
	if s.Is("json") {
		return screen.JSON(s.Out, struct {
			api.Job
			api.Runs
			PartJobs []api.Job `json:"part_jobs,omitempty"`
		}{job, api.Runs{Runs: runs}, parts})
	}
	return cmp.Or(printRecord(s.Out, job), printRuns(s.Out, runs), printParts(s.Out, parts))
}

func (s *session) printReport(id string, runs []tasks.RunRecord) error {
	chosen, _ := s.Flags().GetUint("run")
	if chosen > 0 {
		if runs = slices.DeleteFunc(runs, func(run tasks.RunRecord) bool { return run.Number != int(chosen) }); len(runs) == 0 {
			return noSuchRun(id, int(chosen))
		}
	}
	if len(runs) == 0 {
		return exit.NotFound.Errorf("the job has not run, so it has no report")
	}
	run := runs[len(runs)-1]
	if run.ReportBytes == 0 {
		return exit.NotFound.Errorf("run %d of the job has left no report\nSee `jobgate jobs show %s`", run.Number, screen.Line(id))
	}
	report, err := s.api.Report(s.Ctx, id, run.Number)
	return cmp.Or(err, s.printWhole(report))
}

// factSheet is a table of names and values.
type factSheet struct{ *screen.Table }

// add leaves out an empty value.
func (f factSheet) add(name, value string) {
	for _, line := range firstLines(value) {
		f.addCell(name, screen.Cell{Text: line})
		name = ""
	}
}

func (f factSheet) addCell(name string, value screen.Cell) {
	f.Row(screen.Cell{Text: name, Colour: screen.Faint}, value)
}

func printRecord(on *screen.Screen, job api.Job) error {
	facts := factSheet{on.Table()}
	facts.add("ID", screen.Line(job.ID))
	facts.add("Type", screen.Line(screen.TypeLabel(job.TypeName())))
	facts.addCell("Status", statusWithProgress(job))
	if job.Parent != "" {
		facts.add("Part", fmt.Sprintf("%d of the fleet job %s", job.Part, screen.Line(job.Parent)))
	}
	if job.Parts != nil {
		facts.add("Parts", fmt.Sprintf("%d in all, %d completed, %d failed", job.Parts.Total, job.Parts.Completed, job.Parts.Failed))
	}
	if job.Waiting != nil {
		facts.add("Waiting", job.Waiting.Message)
	}
	if job.MustAbort {
		facts.add("Abort", cmp.Or(orEmpty(job.AbortReason), "asked for, with no reason"))
	}
	if job.Error != nil || job.ErrorID != 0 {
		facts.add("Last error", strings.TrimSpace(fmt.Sprintf("%s (error %d)", orEmpty(job.Error), job.ErrorID)))
	}
	facts.add("Note", orEmpty(job.Note))
	facts.add("User token", brief(orEmpty(job.UserToken)))
	facts.add("Worker", screen.Line(orEmpty(job.Worker)))
	facts.add("Attempts", fmt.Sprint(job.Attempts))
	facts.add("Added", clockTime(job.AddedAt))
	facts.add("Started", clockTime(job.StartedAt))
	facts.add("Updated", clockTime(job.UpdatedAt))
	facts.add("Completed", clockTime(job.CompletedAt))
	facts.add("Failed", clockTime(job.FailedAt))
	facts.add("Metadata", orEmpty(job.Metadata))
	return facts.Flush()
}

// firstLines gives the start of a text, and says so if there is more.
func firstLines(text string) (lines []string) {
	const mostLines, mostCharacters = 20, 2000
	shown := 0
	for line := range strings.Lines(fmt.Sprintf("%.*s", mostCharacters, text)) {
		if len(lines) == mostLines {
			break
		}
		lines = append(lines, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		shown += len(line)
	}
	if shown < len(text) {
		lines = append(lines, fmt.Sprintf("… and %s more, which --json has", screen.Count(len(text)-shown, "byte")))
	}
	return lines
}

var outcomeColours = map[tasks.Outcome]screen.Colour{"": screen.Cyan, "completed": screen.Green, "failed": screen.Red, "lost": screen.Red}

func printRuns(on *screen.Screen, runs []tasks.RunRecord) error {
	if len(runs) == 0 {
		return nil
	}
	fmt.Fprintln(on)
	table := on.Table("RUN", "WORKER", "STARTED", "TOOK", "CPU", "MEMORY", "REPORT", "OUTCOME")
	table.CutLast = true
	for _, run := range runs {
		took, cpu, memory := "-", "-", "-"
		if !run.StartedAt.IsZero() {
			took = formatDuration(cmp.Or(run.EndedAt, time.Now()).Sub(run.StartedAt))
		}
		if run.PeakMemory > 0 {
			cpu, memory = formatDuration(run.CPUTime), fmt.Sprintf("%.0f MiB", float64(run.PeakMemory)/(1<<20))
		}
		ending := screen.Cell{Text: cmp.Or(strings.ReplaceAll(string(run.Outcome), "_", " "), "running"), Colour: outcomeColours[run.Outcome]}
		if run.Error != "" || run.ErrorID != 0 {
			ending.Text += ": " + failure(run.ErrorID, run.Error)
		} else if run.Note != "" {
			ending.Text += ": " + brief(run.Note)
		}
		table.Row(run.Number, run.Worker, cmp.Or(clockTime(run.StartedAt), "-"), took, cpu, memory, reportSize(run.ReportBytes), ending)
	}
	return table.Flush()
}

func printParts(on *screen.Screen, parts []api.Job) error {
	if len(parts) == 0 {
		return nil
	}
	fmt.Fprintln(on)
	table := on.Table("PART", "ID", "STATUS", "WORKER", "DETAIL")
	table.CutLast = true
	for _, part := range parts {
		table.Row(part.Part, part.ID, statusWithProgress(part), workerLabel(part), detail(part))
	}
	return table.Flush()
}

func formatDuration(d time.Duration) string {
	if d >= time.Minute {
		return d.Round(time.Second).String()
	} else if d >= time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return fmt.Sprintf("%dms", max(d, 0).Milliseconds())
}

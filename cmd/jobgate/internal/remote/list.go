package remote

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
)

// terminalRows bounds a list that a person reads. A script gets every job.
const terminalRows = 50

func listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List jobs, newest first",
		Example: `  jobgate jobs list --status failed --day today
  jobgate jobs list --type Ocr --from 2h --json`,
		SuggestFor:        []string{"ls", "search", "find"},
		Args:              cli.NoWords,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              inSession(listJobs),
	}
	addFilterFlags(command)
	command.Flags().UintP("limit", "n", 0, "at most this `NUMBER` of jobs; 0 is all (default: all, or 50 in a table on a terminal)")
	command.Flags().BoolP("quiet", "q", false, "print only the ids")
	return command
}

func listJobs(s *session, _ []string) error {
	query, err := s.filter()
	if err := cmp.Or(err, s.AtMostOne("json", "quiet")); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	limit, _ := s.Flags().GetUint("limit")
	isTable := !s.Is("json") && !s.Is("quiet")
	isCapped := isTable && s.Out.Width > 0 && !s.Has("limit")
	if isCapped {
		limit = terminalRows
	}
	if !s.Is("quiet") {
		query.Set("waiting", "true")
	}
	table, count := s.Out.Table(), 0
	if isTable {
		table = s.Out.Table(fitColumns(s.Out, "ID", "TYPE", "STATUS", "AGE", "WORKER", "DETAIL")...)
		table.CutLast = true
	}
	for page, err := range s.api.Search(s.Ctx, query, int(limit)) {
		if err := cmp.Or(err, s.printPage(table, page)); err != nil {
			return err
		}
		count += len(page)
	}
	if isTable && count == 0 {
		s.Aside.Say("No jobs.")
	} else if isCapped && count == terminalRows {
		s.Aside.Say("These are the newest %d. For all, add --limit 0.", count)
	}
	return nil
}

func (s *session) printPage(table *screen.Table, page []api.Job) error {
	for _, job := range page {
		switch {
		case s.Is("json"):
			if err := screen.JSON(s.Out, job); err != nil {
				return err
			}
		case s.Is("quiet"):
			s.Out.Say("%s", job.ID)
		default:
			table.Row(fitColumns[any](s.Out, job.ID, screen.TypeLabel(job.TypeName()), statusWithProgress(job),
				screen.Span(time.Since(job.AddedAt)), workerLabel(job), detail(job))...)
		}
	}
	return table.Flush()
}

// fitColumns drops the worker from a row on a narrow terminal.
func fitColumns[T any](on *screen.Screen, row ...T) []T {
	const worker, wideEnough = 4, 110
	if on.Width > 0 && on.Width < wideEnough {
		return slices.Delete(row, worker, worker+1)
	}
	return row
}

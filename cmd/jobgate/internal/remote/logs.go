package remote

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/apiclient"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "logs ID",
		Short:             "Print what a job wrote to stdout and stderr",
		SuggestFor:        []string{"messages", "output", "tail"},
		Args:              cli.Words(1, 1, missingID),
		ValidArgsFunction: firstOnly(completeIDs()),
		RunE:              inSession(printLogs),
	}
	command.Flags().Uint("run", 0, "the run's `NUMBER`, as jobs show lists it (default: the latest)")
	command.Flags().BoolP("follow", "f", false, "go on until the job has ended, or the chosen run")
	command.Flags().Bool("raw", false, "do not escape control characters")
	addTimeoutFlag(command)
	return command
}

var errRunEnded = errors.New("the chosen run has ended")

// logPrinter prints a run's messages, and then those of later runs, each byte once.
type logPrinter struct {
	*session
	chosen, run int
	printed     int // bytes of the run's output, counting those that were not kept
}

func printLogs(s *session, words []string) error {
	if err := s.AtMostOne("json", "raw"); err != nil {
		return err
	}
	job, err := s.findJob(words[0])
	if err != nil {
		return err
	}
	chosen, _ := s.Flags().GetUint("run")
	p := &logPrinter{session: s, chosen: int(chosen)}
	if s.Is("follow") {
		err = s.withinTimeout(func() error {
			return s.api.Follow(s.Ctx, []string{job.ID}, apiclient.Follower{Seen: p.catchUp, Lost: reportOutages(s.Aside)})
		})
	} else {
		err = p.catchUp(job)
	}
	if errors.Is(err, errRunEnded) {
		return nil
	} else if err == nil && p.run == 0 {
		s.Aside.Say("The job has not run. %s", detail(job))
	}
	return err
}

func (p *logPrinter) catchUp(job api.Job) error {
	if job.Status == tasks.NotFound {
		return outcome(job)
	}
	runs, err := p.api.Runs(p.Ctx, job.ID)
	if err != nil {
		return err
	}
	switch {
	case p.chosen > 0:
		if runs = slices.DeleteFunc(runs, func(run tasks.RunRecord) bool { return run.Number != p.chosen }); len(runs) == 0 {
			return noSuchRun(job.ID, p.chosen)
		}
	case p.run == 0:
		runs = runs[max(len(runs)-1, 0):]
	}
	for _, run := range runs {
		if err := p.printRun(job.ID, run); err != nil {
			return err
		}
	}
	if p.chosen > 0 && runs[0].Outcome != "" {
		return errRunEnded
	}
	return nil
}

func noSuchRun(id string, number int) error {
	return exit.NotFound.Errorf("the job has no run %d\nSee `jobgate jobs show %s`", number, screen.Line(id))
}

func (p *logPrinter) printRun(id string, run tasks.RunRecord) error {
	if run.Number < p.run {
		return nil
	} else if run.Number > p.run {
		if p.run > 0 {
			p.Aside.Say("Run %d, on %s:", run.Number, run.Worker)
		}
		p.run, p.printed = run.Number, 0
	}
	messages, err := p.api.Messages(p.Ctx, id, run.Number)
	if err != nil {
		return err
	}
	fresh, total := unread(messages, p.printed)
	if p.Is("follow") && run.Outcome == "" {
		// The rest of a character, or the LF after a CR, may be yet to come.
		whole := strings.TrimRight(fresh, "\r\uFFFD")
		fresh, total = whole, total-(len(fresh)-len(whole))
	}
	switch p.printed = max(p.printed, total); {
	case fresh == "":
	case p.Is("json"):
		err = screen.JSON(p.Out, map[string]any{"run": run.Number, "messages": fresh})
	case p.Is("raw"):
		_, err = io.WriteString(p.Out, fresh)
	default:
		_, err = io.WriteString(p.Out, screen.Block(fresh))
	}
	return err
}

var messageGap = regexp.MustCompile(strings.Replace(regexp.QuoteMeta(runs.MessageGap(0)), "0", `(\d{1,15})`, 1))

// unread returns what follows an offset in a run's output, and that output's whole
// length. Of long output the store has a start, a gap and an end that moves on.
func unread(messages string, offset int) (fresh string, total int) {
	gaps := messageGap.FindAllStringSubmatchIndex(messages, -1)
	if len(gaps) == 0 {
		return messages[min(offset, len(messages)):], len(messages)
	}
	// A job can print such a line too. The store's own is in the middle.
	offCentre := func(gap []int) int { return max(gap[0], len(messages)-gap[1]) }
	gap := slices.MinFunc(gaps, func(a, b []int) int { return cmp.Compare(offCentre(a), offCentre(b)) })
	dropped, _ := strconv.Atoi(messages[gap[2]:gap[3]])
	head, tail := messages[:gap[0]], messages[gap[1]:]
	tailStart := len(head) + dropped
	if fresh = head[min(offset, len(head)):]; offset < tailStart {
		fresh += runs.MessageGap(int64(tailStart - max(offset, len(head))))
	}
	return fresh + tail[min(max(offset-tailStart, 0), len(tail)):], tailStart + len(tail)
}

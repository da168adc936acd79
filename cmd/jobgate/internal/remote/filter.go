package remote

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
)

func addStatusAndTypeFlags(command *cobra.Command) {
	command.Flags().StringSlice("status", nil, "only jobs with this `STATUS`, or one of several, as in new,started")
	command.Flags().String("type", "", "only jobs of this `TYPE`; '' means untyped ones")
	cli.CompleteFlag(command, "status", cli.CompleteStatuses)
	cli.CompleteFlag(command, "type", completeTypes)
}

func addFilterFlags(command *cobra.Command) {
	addStatusAndTypeFlags(command)
	flags := command.Flags()
	flags.SortFlags = false
	flags.String("user-token", "", "only jobs with this user `TOKEN`")
	flags.String("worker", "", "only jobs that last ran on this `MACHINE`")
	flags.String("day", "", "only jobs added on this `DATE`, such as 2027-01-31, today or yesterday")
	flags.String("from", "", "only jobs added at this `TIME` or later, such as '2027-01-31 08:00' or 2h (ago)")
	flags.String("to", "", "only jobs added before this `TIME`")
	flags.String("time-zone", "", "the `ZONE` of those dates and times, such as Europe/Berlin (default: local)")
	cli.CompleteFlag(command, "worker", completeMachines)
	cli.CompleteFlag(command, "day", cobra.FixedCompletions([]string{"today", "yesterday"}, cobra.ShellCompDirectiveNoFileComp))
}

// filter gives the flags as the API's parameters. An empty value never widens it.
func (s *session) filter() (url.Values, error) {
	query := url.Values{}
	statuses, err := s.Statuses()
	for _, status := range statuses {
		query.Add("status", string(status))
	}
	for _, flag := range []string{"type", "user-token", "worker"} {
		if s.Has(flag) {
			query.Set(strings.ReplaceAll(flag, "-", "_"), s.Text(flag))
		}
	}
	from, to, badPeriod := s.Period()
	for name, at := range map[string]time.Time{"from": from, "to": to} {
		if !at.IsZero() {
			query.Set(name, at.Format(time.RFC3339Nano))
		}
	}
	return query, cmp.Or(err, badPeriod)
}

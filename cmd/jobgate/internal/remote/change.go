package remote

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/apiclient"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

func abortCommand() *cobra.Command {
	command := changeCommand("abort", "Aborted", "Abort jobs; a running one is asked to stop", func(s *session) (any, error) {
		return api.AbortOptions{Reason: s.Optional("reason")}, cli.CheckText("--reason", s.Text("reason"))
	})
	command.SuggestFor = []string{"cancel", "stop", "kill"}
	command.ValidArgsFunction = completeIDs(tasks.New, tasks.Queried, tasks.Started)
	command.Flags().String("reason", "", "`TEXT` that clients see as AbortReason")
	return command
}

func resetCommand() *cobra.Command {
	command := changeCommand("reset", "Reset", "Make jobs New again; a running one is stopped first", resetChanges)
	command.SuggestFor = []string{"retry", "rerun", "requeue", "restart"}
	command.Flags().String("new-type", "", "pass the jobs on to this `TYPE`")
	command.Flags().String("new-metadata", "", "replace their metadata with this `TEXT`")
	command.Flags().String("new-metadata-file", "", "the same from a `FILE`, or from stdin if that is -")
	cli.CompleteFlag(command, "new-type", completeTypes)
	return command
}

func resetChanges(s *session) (any, error) {
	changes := tasks.Changes{Type: s.Text("new-type"), Metadata: s.Text("new-metadata")}
	err := cmp.Or(s.AtMostOne("new-metadata", "new-metadata-file"), cli.CheckText("an argument", changes.Type+changes.Metadata))
	if err == nil && s.Has("new-metadata-file") {
		changes.Metadata, err = s.readText(s.Text("new-metadata-file"))
	}
	if err == nil && (s.Has("new-type") && changes.Type == "" || s.Has("new-metadata") && changes.Metadata == "") {
		err = s.Misuse("a reset cannot make the type or the metadata empty")
	}
	return changes, err
}

func deleteCommand() *cobra.Command {
	command := changeCommand("delete", "Deleted", "Delete jobs; a running one is stopped", func(*session) (any, error) { return nil, nil })
	command.SuggestFor = []string{"rm", "remove", "purge"}
	return command
}

// changer makes one change to the jobs that ids or a filter name.
type changer struct {
	*session
	change apiclient.Change
	done   string
}

// changeReport is what --json prints.
type changeReport struct {
	Changed  int      `json:"changed"`
	NotFound []string `json:"not_found"`
}

func changeCommand(verb, done, short string, options func(*session) (any, error)) *cobra.Command {
	command := &cobra.Command{
		Use:               verb + " ID... | FILTER | --all",
		Short:             short,
		Long:              short + ".\n\nA change by a filter asks first on a terminal, and needs --yes elsewhere.",
		ValidArgsFunction: completeIDs(),
		RunE: inSession(func(s *session, ids []string) error {
			filter, err := s.filter()
			if err := cmp.Or(err, s.checkChoice(ids, filter)); err != nil {
				return err
			}
			c := changer{s, apiclient.Change{Verb: verb}, done}
			if c.change.Options, err = options(s); err != nil {
				return err
			}
			if err := s.connect(); err != nil {
				return err
			}
			if len(ids) > 0 {
				return c.changeEach(ids)
			}
			return c.changeAll(filter)
		}),
	}
	addFilterFlags(command)
	command.Flags().Bool("all", false, "every job")
	command.Flags().BoolP("yes", "y", false, "do not ask")
	return command
}

func (s *session) checkChoice(ids []string, filter url.Values) error {
	ways := slices.DeleteFunc([]bool{len(ids) > 0, len(filter) > 0, s.Is("all")}, func(used bool) bool { return !used })
	switch {
	case len(ways) != 1:
		return s.Misuse("give one of: ids, a filter as in `%s --status failed`, or --all", s.CommandPath())
	case slices.Contains(ids, ""):
		return s.Misuse("an id is empty")
	case len(ids) == 0 && !s.Is("yes") && (!screen.IsTerminal(s.InOrStdin()) || !screen.IsTerminal(s.ErrOrStderr())):
		return exit.Usage.Errorf("nobody can be asked here, so add --yes\n`jobgate jobs list` with the same filter shows the jobs first")
	}
	return nil
}

// changeEach goes on past an id that no job has.
func (c changer) changeEach(ids []string) (err error) {
	report, lines := changeReport{NotFound: []string{}}, c.Out
	if c.Is("json") {
		lines = c.Aside
	}
	for _, id := range ids {
		switch changed, failed := c.api.Change(c.Ctx, c.change, id); {
		case exit.CodeOf(failed) == exit.NotFound:
			report.NotFound = append(report.NotFound, id)
			err = errors.Join(err, explainID(id, failed))
		case failed != nil:
			return explainID(id, failed)
		case changed && c.isStopping(id):
			report.Changed++
			lines.Say("Asked job %s to stop. It is Aborted once it has.", id)
		case changed:
			report.Changed++
			lines.Say("%s job %s.", c.done, id)
		default:
			lines.Say("Job %s has ended already.", id)
		}
	}
	if c.Is("json") {
		return cmp.Or(screen.JSON(c.Out, report), err)
	}
	return err
}

// isStopping reports whether a job that was just aborted still runs.
func (c changer) isStopping(id string) bool {
	if c.change.Verb != "abort" {
		return false
	}
	job, _ := c.api.Job(c.Ctx, id)
	return job.MustAbort && !job.Status.Final()
}

// countStopping is isStopping for the jobs of a filter.
func (c changer) countStopping(filter url.Values) (count int) {
	running := []string{string(tasks.Queried), string(tasks.Started)}
	filter = maps.Clone(filter)
	filter.Del("as_of")
	filter["status"] = slices.DeleteFunc(running, func(status string) bool { return filter.Has("status") && !slices.Contains(filter["status"], status) })
	if c.change.Verb != "abort" || len(filter["status"]) == 0 {
		return 0
	}
	for page := range c.api.Search(c.Ctx, filter, 0) {
		count += len(slices.DeleteFunc(page, func(job api.Job) bool { return !job.MustAbort }))
	}
	return count
}

func (c changer) changeAll(filter url.Values) (err error) {
	report, matches := changeReport{NotFound: []string{}}, true
	if !c.Is("yes") {
		matches, err = c.confirm(filter)
	}
	if err == nil && matches {
		report.Changed, err = c.api.ChangeAll(c.Ctx, c.change, filter)
	}
	if err != nil {
		return err
	} else if c.Is("json") {
		return screen.JSON(c.Out, report)
	}
	if stopping := min(c.countStopping(filter), report.Changed); stopping > 0 {
		c.Out.Say("%s %s, and asked %s to stop.", c.done, screen.Count(report.Changed-stopping, "job"), screen.Count(stopping, "running job"))
	} else {
		c.Out.Say("%s %s.", c.done, screen.Count(report.Changed, "job"))
	}
	return nil
}

// confirm asks, and narrows the filter so that it leaves out the jobs that come to match meanwhile.
func (c changer) confirm(filter url.Values) (matches bool, err error) {
	asOf, err := c.api.AsOf(c.Ctx, filter)
	if err != nil {
		return false, err
	}
	filter.Set("as_of", asOf)
	const counted = 1000
	var jobs []api.Job
	for page, err := range c.api.Search(c.Ctx, filter, counted+1) {
		if err != nil {
			return false, err
		}
		jobs = append(jobs, page...)
	}
	if len(jobs) == 0 {
		return false, nil
	}
	count := screen.Count(len(jobs), "job")
	if len(jobs) > counted {
		count = "more than " + screen.Count(counted, "job")
	}
	fmt.Fprintf(c.Aside, "This will %s %s. Go on? [y/N] ", c.change.Verb, count)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(c.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return true, nil
		}
	case <-c.Ctx.Done():
	}
	return false, errors.New("nothing was changed")
}

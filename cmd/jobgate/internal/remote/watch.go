package remote

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/apiclient"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/events"
)

func watchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [ID]",
		Short: "Follow one job to its end, or every change to any job",
		Long: "Follow one job to its end, and exit with its outcome. Without an id, print every change to any job.\n\n" +
			"It outlasts a restart of the gateway, and goes on where it was.",
		SuggestFor:        []string{"wait", "follow", "events"},
		Args:              cli.Words(0, 1, ""),
		ValidArgsFunction: firstOnly(completeIDs(tasks.New, tasks.Queried, tasks.Started)),
		RunE: inSession(func(s *session, words []string) error {
			return s.withinTimeout(func() error {
				if len(words) == 0 {
					return s.watchAll()
				}
				return s.watchJob(words[0])
			})
		}),
	}
	addStatusAndTypeFlags(command)
	addTimeoutFlag(command)
	return command
}

func (s *session) watchJob(id string) error {
	if s.Has("status") || s.Has("type") {
		return s.Misuse("give either an id or a filter")
	}
	job, err := s.findJob(id)
	if err != nil {
		return err
	}
	if s.Is("json") {
		job, err = s.printChanges(job.ID)
	} else {
		job, err = s.showProgress(job.ID, s.Out)
	}
	if err != nil {
		return err
	}
	return outcome(job)
}

func (s *session) printChanges(id string) (last api.Job, err error) {
	err = s.api.Follow(s.Ctx, []string{id}, apiclient.Follower{Lost: reportOutages(s.Aside), Seen: func(job api.Job) error {
		if reflect.DeepEqual(job, last) {
			return nil
		}
		last = job
		return screen.JSON(s.Out, job)
	}})
	return last, err
}

func (s *session) watchAll() error {
	statuses, err := s.Statuses()
	if err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	table, tell := s.Out.Table(), reportOutages(s.Aside)
	var wasOpen, wasLost bool
	return s.api.Events(s.Ctx, nil, func(message apiclient.Message) error {
		isLost := message.Lost != nil
		switch {
		case !wasOpen && isLost:
			return message.Lost
		case !wasOpen:
			s.Aside.Say("Watching for changes. Ctrl-C ends it.")
		case isLost != wasLost:
			tell(message.Lost)
		}
		wasOpen, wasLost = true, isLost
		message.Events = slices.DeleteFunc(message.Events, func(event events.Event) bool {
			return len(statuses) > 0 && !slices.Contains(statuses, tasks.Status(event.Status)) || s.Has("type") && event.Queue != tasks.Queue(s.Text("type"))
		})
		return s.printEvents(table, message)
	})
}

func (s *session) printEvents(table *screen.Table, message apiclient.Message) error {
	if message.Missed && s.Is("json") {
		return screen.JSON(s.Out, map[string]bool{"missed": true})
	} else if message.Missed {
		s.Aside.Say("Some changes were missed. `jobgate jobs list` shows how the jobs stand.")
	}
	for _, event := range message.Events {
		if !s.Is("json") {
			table.Row(screen.Cell{Text: time.Now().Format(time.TimeOnly), Colour: screen.Faint},
				event.JobID, padded(statusCell(tasks.Status(event.Status))), fmt.Sprintf("%3d%%", event.Percent), event.Queue)
		} else if err := screen.JSON(s.Out, event); err != nil {
			return err
		}
	}
	return table.Flush()
}

package remote

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
)

const missingSchedule = "name a schedule; `jobgate schedules list` shows them"

func schedulesCommand() *cobra.Command {
	return gatewayGroup("schedules", "List, run, pause and resume schedules",
		listSchedulesCommand(), showScheduleCommand(), runScheduleCommand(),
		pauseScheduleCommand("pause", "Let the firings of schedules pass without a job, also after a restart"),
		pauseScheduleCommand("resume", "Let paused schedules fire again, from their next time on"))
}

var completeSchedules = fromGateway(func(s *session, offer func(name, hint string)) {
	schedules, _ := s.api.Schedules(s.Ctx)
	for _, schedule := range schedules {
		offer(schedule.Name, "next "+nextFiring(schedule).Text)
	}
})

func runScheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "run NAME",
		Short:             "Add a job of a schedule now, and print its id",
		Long:              "Add a job of a schedule now, and print its id.\n\nIt works on a paused schedule too, and leaves the next firing as it is.",
		SuggestFor:        []string{"fire", "trigger", "start", "now"},
		Args:              cli.Words(1, 1, missingSchedule),
		ValidArgsFunction: firstOnly(completeSchedules),
		RunE: forEachName("schedule", func(s *session, name string) error {
			if err := s.checkWait(); err != nil {
				return err
			}
			return s.reportAdded(s.api.RunSchedule(s.Ctx, name))
		}),
	}
	addWaitFlags(command)
	return command
}

func pauseScheduleCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME...",
		Short:             short,
		Args:              cli.Words(1, math.MaxInt, missingSchedule),
		ValidArgsFunction: completeSchedules,
		RunE: forEachName("schedule", func(s *session, name string) error {
			schedule, err := s.api.PauseSchedule(s.Ctx, name, verb)
			switch {
			case err != nil:
				return err
			case s.Is("json"):
				return screen.JSON(s.Out, schedule)
			case schedule.Paused:
				s.Out.Say("Paused %s.", schedule.Name)
			default:
				s.Out.Say("Resumed %s. Next firing: %s.", schedule.Name, nextFiring(schedule).Text)
			}
			return nil
		}),
	}
}

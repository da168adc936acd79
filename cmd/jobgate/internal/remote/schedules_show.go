package remote

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

func listSchedulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List the schedules, with the next firing and the latest job of each",
		SuggestFor:        []string{"ls", "status"},
		Args:              cli.NoWords,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              inSession(listSchedules),
	}
}

func listSchedules(s *session, _ []string) error {
	if err := s.connect(); err != nil {
		return err
	}
	schedules, err := s.api.Schedules(s.Ctx)
	switch {
	case err != nil:
		return err
	case s.Is("json"):
		for i := 0; i < len(schedules) && err == nil; i++ {
			err = screen.JSON(s.Out, schedules[i])
		}
		return err
	case len(schedules) == 0:
		s.Aside.Say("No schedules. List them under `schedules` in the gateway's config.yaml.")
		return nil
	}
	table := s.Out.Table("NAME", "TYPE", "WHEN", "NEXT", "LATEST", "DETAIL")
	table.CutLast = true
	for _, schedule := range schedules {
		latest, more := screen.Cell{Text: "-"}, ""
		if schedule.Latest != nil {
			latest, more = statusWithProgress(schedule.Latest.Job), detail(schedule.Latest.Job)
		}
		table.Row(schedule.Name, schedule.Type, timing(schedule.Schedule), nextFiring(schedule), latest, more)
	}
	return table.Flush()
}

func timing(schedule tasks.Schedule) string {
	if strings.HasPrefix(strings.ToLower(schedule.Cron), "@every") {
		return schedule.Cron
	}
	return schedule.Cron + " " + schedule.TimeZone
}

func nextFiring(schedule api.Schedule) screen.Cell {
	// This machine's clock is not the store's.
	const leeway = time.Minute
	left := time.Until(schedule.NextAt)
	switch {
	case schedule.Paused:
		return screen.Cell{Text: "paused", Colour: screen.Yellow}
	case left < -leeway:
		return screen.Cell{Text: clockTime(schedule.NextAt) + ", overdue", Colour: screen.Red}
	}
	return screen.Cell{Text: clockTime(schedule.NextAt) + ", in " + screen.Span(left)}
}

func showScheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "show NAME",
		Short:             "Show a schedule, its handler and its latest jobs",
		SuggestFor:        []string{"get", "history", "runs", "describe"},
		Args:              cli.Words(1, 1, missingSchedule),
		ValidArgsFunction: firstOnly(completeSchedules),
		RunE:              forEachName("schedule", showSchedule),
	}
	command.Flags().UintP("limit", "n", 20, "at most this `NUMBER` of jobs; 0 is all")
	return command
}

func showSchedule(s *session, name string) error {
	schedule, err := s.api.Schedule(s.Ctx, name)
	if err != nil {
		return err
	}
	limit, _ := s.Flags().GetUint("limit")
	firings, err := s.api.History(s.Ctx, name, int(limit))
	if err != nil {
		return err
	}
	if s.Is("json") {
		return screen.JSON(s.Out, struct {
			api.Schedule
			api.History
		}{schedule, api.History{Firings: firings}})
	}
	fleet, err := s.api.Fleet(s.Ctx)
	if err != nil {
		return err
	}
	if err := printSchedule(s.Out, schedule, fleet); err != nil || len(firings) == 0 {
		return err
	}
	fmt.Fprintln(s.Out)
	return printFirings(s.Out, firings)
}

func printSchedule(on *screen.Screen, schedule api.Schedule, fleet api.Fleet) error {
	facts := factSheet{on.Table()}
	facts.add("Name", screen.Line(schedule.Name))
	facts.add("When", screen.Line(timing(schedule.Schedule)))
	facts.addCell("Next", nextFiring(schedule))
	facts.add("Type", screen.Line(schedule.Type))
	handler, isServed := handlerOf(fleet, schedule.Type)
	if !isServed {
		facts.addCell("Handler", screen.Cell{Text: "no running worker daemon has one", Colour: screen.Yellow})
	}
	facts.add("Handler", strings.TrimSpace(handler.Title+"\n"+handler.Description))
	facts.add("User token", brief(schedule.UserToken))
	facts.add("Overlap", map[bool]string{true: "allowed", false: "skips the firing"}[schedule.Overlap])
	if schedule.MaxDelay > 0 {
		facts.add("Max delay", schedule.MaxDelay.String())
	}
	facts.add("Keeps", screen.Count(schedule.Keep, "job"))
	if schedule.Skipped > 0 {
		facts.add("Skipped", screen.Count(schedule.Skipped, "firing")+", last that of "+clockTime(schedule.SkippedAt))
	}
	if facts.add("Metadata", schedule.Metadata); schedule.Metadata == "" {
		facts.add("Default metadata", handler.Metadata)
	}
	return facts.Flush()
}

func handlerOf(fleet api.Fleet, jobType string) (_ api.WorkerType, found bool) {
	for _, worker := range fleet.Workers {
		for _, served := range worker.Types {
			if tasks.Fold(served.Name) == tasks.Fold(jobType) {
				return served, true
			}
		}
	}
	return api.WorkerType{}, false
}

func printFirings(on *screen.Screen, firings []api.Firing) error {
	table := on.Table("JOB", "DUE", "STATUS", "TOOK", "REPORT", "DETAIL")
	table.CutLast = true
	for _, firing := range firings {
		job, took := firing.Job, "-"
		if end := cmp.Or(job.CompletedAt, job.FailedAt); job.Status.Final() && !job.StartedAt.IsZero() && !end.Before(job.StartedAt) {
			took = formatDuration(end.Sub(job.StartedAt))
		}
		due := cmp.Or(clockTime(firing.DueAt), clockTime(job.AddedAt)+" by hand")
		table.Row(job.ID, due, statusWithProgress(job), took, reportSize(firing.ReportBytes), detail(job))
	}
	return table.Flush()
}

package remote

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func workersCommand() *cobra.Command {
	return gatewayGroup("workers", "List, pause and resume worker machines",
		&cobra.Command{
			Use:               "list",
			Short:             "List the live worker daemons and the paused machines",
			SuggestFor:        []string{"ls", "show", "status"},
			Args:              cli.NoWords,
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE:              inSession(listWorkers),
		},
		pauseCommand("pause", "Let machines finish their jobs and take no new ones, also after a restart"),
		pauseCommand("resume", "Let paused machines take jobs again"))
}

var toneColours = map[string]screen.Colour{"good": screen.Green, "busy": screen.Cyan, "warn": screen.Yellow, "bad": screen.Red}

func listWorkers(s *session, _ []string) error {
	if err := s.connect(); err != nil {
		return err
	}
	fleet, err := s.api.Fleet(s.Ctx)
	switch {
	case err != nil:
		return err
	case s.Is("json"):
		return screen.JSON(s.Out, fleet)
	case len(fleet.Workers)+len(fleet.Paused) == 0:
		s.Aside.Say("No worker daemon is running. Start one with `jobgate workerd`.")
		return nil
	}
	table := s.Out.Table("MACHINE", "PID", "UP", "CPU", "TYPE", "JOBS", "STATE")
	for _, w := range fleet.Workers {
		daemon := []any{w.Name, w.PID, screen.Span(time.Since(w.StartedAt)), fmt.Sprintf("%.0f%% of %.3g", w.CPU, w.Cores)}
		if len(w.Types) == 0 {
			table.Row(append(daemon, "-", "-", stateCell(w.State, "no job types"))...)
		}
		for _, t := range w.Types {
			table.Row(append(daemon, handlerLabel(t), slotsLabel(t), stateCell(t.State, t.Problem))...)
			daemon = []any{"", "", "", ""}
		}
	}
	for _, name := range fleet.Paused {
		if !slices.ContainsFunc(fleet.Workers, func(w api.Worker) bool { return tasks.Fold(w.Name) == tasks.Fold(name) }) {
			table.Row(name, "-", "-", "-", "-", "-", screen.Cell{Text: "Paused, not running", Colour: screen.Yellow})
		}
	}
	return table.Flush()
}

func handlerLabel(t api.WorkerType) string {
	if t.Title == "" {
		return screen.TypeLabel(t.Name)
	}
	return screen.TypeLabel(t.Name) + " (" + brief(t.Title) + ")"
}

func slotsLabel(t api.WorkerType) string {
	if t.Cores == "" {
		return fmt.Sprintf("%d of %d", t.Running, t.Slots)
	}
	return fmt.Sprintf("%d of %d (cores: %s)", t.Running, t.Slots, t.Cores)
}

func stateCell(state workers.State, problem string) screen.Cell {
	cell := screen.Cell{Text: state.Label, Colour: toneColours[state.Tone]}
	if problem != "" {
		cell.Text += ": " + brief(problem)
	}
	return cell
}

func pauseCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " MACHINE...",
		Short:             short,
		Args:              cli.Words(1, math.MaxInt, "name a machine; `jobgate workers list` shows them"),
		ValidArgsFunction: completeMachines,
		RunE:              forEachName("machine", func(s *session, name string) error { return s.setPaused(name, verb) }),
	}
}

func (s *session) setPaused(name, verb string) error {
	machine, err := s.api.PauseMachine(s.Ctx, name, verb)
	switch {
	case err != nil:
		return err
	case s.Is("json"):
		return screen.JSON(s.Out, struct {
			Name string `json:"name"`
			api.Machine
		}{name, machine})
	case machine.Paused:
		s.Out.Say("Paused %s.", name)
	default:
		s.Out.Say("Resumed %s.", name)
	}
	if !machine.Live {
		s.Aside.Say("No daemon named %q is running; this applies when one starts. See `jobgate workers list`.", name)
	}
	return nil
}

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/check"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/settings"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Test the settings, the store and the handlers' programs",
		Long: "Test the settings, the store and the handlers' programs, and show what a machine would run.\n\n" +
			"It runs no job and changes nothing. It exits with 1 if it finds an error.",
		Args:              cli.Words(0, 0, ""),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	machine := command.Flags().String("machine", "", "show the worker settings of the machine with this `NAME` (default: workerd.name)")
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	cli.CompleteFlag(command, "machine", completeListedMachines)
	command.RunE = func(*cobra.Command, []string) (err error) {
		report := check.Run(command.Context(), command.Flag("config").Value.String(), *machine)
		if out := screen.New(command.OutOrStdout()); *asJSON {
			err = screen.JSON(out, report)
		} else {
			err = printCheck(out, report)
		}
		if !report.OK {
			return errors.New("the check found errors")
		}
		return err
	}
	return command
}

func completeListedMachines(command *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if config, err := cli.LoadConfig(command); err == nil && config.Workers != nil {
		for _, machine := range config.Workers.Machines {
			if cli.IsPlainWord(machine.Name) {
				names = append(names, machine.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

var levelColours = map[check.Level]screen.Colour{check.Fine: screen.Green, check.Warning: screen.Yellow, check.Error: screen.Red}

func printCheck(on *screen.Screen, report *check.Report) error {
	findings := on.Table()
	for _, finding := range report.Findings {
		level, subject := screen.Cell{Text: string(finding.Level), Colour: levelColours[finding.Level]}, finding.Subject
		for line := range strings.Lines(finding.Message) {
			findings.Row(level, subject, strings.TrimSuffix(line, "\n"))
			level.Text, subject = "", ""
		}
	}
	if err := findings.Flush(); err != nil || len(report.Types) == 0 {
		return err
	}
	fmt.Fprintln(on)
	types := on.Table("TYPE", "AT ONCE", "ATTEMPTS", "PROGRESS", "HANG AFTER", "PROGRAM")
	for _, t := range report.Types {
		program := t.Program
		if t.Handler == "" {
			program = "no handler"
		} else if program == "" {
			program = "cannot be run"
		}
		if t.Listed {
			types.Row(screen.TypeLabel(t.Name), admission(t), t.Attempts, t.ProgressRate, hangTime(t.JobType), program)
		} else {
			types.Row(screen.TypeLabel(t.Name), "not listed", "-", "-", "-", program)
		}
	}
	return types.Flush()
}

func admission(t check.Type) string {
	text := fmt.Sprint(t.MaxNumberOfJobs)
	if t.Cores != "" {
		text = "cores: " + string(t.Cores)
	} else if t.UseCPUThreshold {
		text = fmt.Sprintf("CPU < %d%%", t.CPUThreshold)
	}
	if t.FleetMaxJobs > 0 {
		text += fmt.Sprintf(" (fleet %d)", t.FleetMaxJobs)
	}
	return text
}

func hangTime(t settings.JobType) string {
	if t.AssumeHangAfter == nil {
		return "default"
	} else if *t.AssumeHangAfter == 0 {
		return "never"
	}
	return t.AssumeHangAfter.String()
}

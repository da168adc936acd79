package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/demo"
	"github.com/jobgate/jobgate/workerd/job"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch some jobs run, with nothing to set up",
		Long: "Watch some jobs run, with nothing to set up.\n\n" +
			"It starts a server on a free port, in a temporary folder that it removes again.\n" +
			"It reads no config.yaml and no JOBGATE_ variable.",
		Args: cli.NoWords,
	}
	stay := command.Flags().Bool("stay", false, "keep the server running afterwards, until Ctrl-C")
	shrink := &cobra.Command{
		Use:    "job",
		Short:  "Be the demo's job program",
		Hidden: true,
		Run:    func(*cobra.Command, []string) { job.Run(demo.Shrink) },
	}
	command.AddCommand(shrink)
	command.RunE = func(*cobra.Command, []string) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		return demo.Run(command.Context(), []string{self, command.Name(), shrink.Name()}, *stay)
	}
	return command
}

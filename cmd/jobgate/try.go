package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/try"
)

func tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "try TYPE [METADATA | -]",
		Short: "Run one job through its handler, with no store",
		Long: "Run one job through its handler, with no store and no server.\n\n" +
			"It shows the command as filled in, the program's output and the progress, prints the job's final metadata,\n" +
			"and exits with the outcome. The job's files are real. The metadata - is read from stdin.",
		Example: "  jobgate try Echo hello\n  jobgate try Ocr --file request.xml",
		Args:    cli.Words(1, 2, "name the job type"),
	}
	file := command.Flags().String("file", "", "read the metadata from a `FILE`")
	command.RunE = func(_ *cobra.Command, given []string) error {
		config, err := cli.LoadConfig(command)
		if err != nil {
			return err
		}
		metadata := ""
		switch {
		case len(given) == 2 && *file != "":
			return cli.UsageError(command, "give the metadata or --file, not both")
		case len(given) == 2 && given[1] == "-":
			*file = "-"
		case len(given) == 2:
			metadata = given[1]
		}
		if err = cli.CheckText("an argument", metadata); *file != "" {
			metadata, err = cli.ReadText(command.Context(), command.InOrStdin(), *file, config.Limits.Request)
		}
		if err != nil {
			return err
		}
		if metadata, err = try.Run(command.Context(), config, given[0], metadata, screen.New(command.ErrOrStderr())); err != nil {
			return err
		}
		if screen.IsTerminal(command.OutOrStdout()) {
			metadata = screen.Block(metadata)
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), metadata)
		return err
	}
	return command
}

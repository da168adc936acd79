package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/compat/contract"
)

// The exit codes of `contract diff` are those of diff(1).
const (
	contractsDiffer exit.Code = 1
	diffTrouble     exit.Code = 2
)

func contractCommand() *cobra.Command {
	var asJSON bool
	diff := &cobra.Command{
		Use:   "diff URL|FILE",
		Short: "Compare a site's WSDL with what jobgate serves",
		Long: "Compare a site's WSDL, of JobService or WorkerService, with what jobgate serves.\n\n" +
			"The parts of a saved WSDL are found in the files beside it.\n" +
			"The exit code is 0 if nothing differs on the wire, 1 if something does, and 2 for trouble.",
		RunE: func(command *cobra.Command, arguments []string) error {
			differences, err := diffContract(command, arguments, asJSON)
			if err != nil {
				return diffTrouble.Errorf("%w", err)
			} else if differences > 0 {
				return contractsDiffer.Errorf("differences on the wire: %d", differences)
			}
			return nil
		},
	}
	diff.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	group := &cobra.Command{Use: "contract", Short: "Work with a site's own WSDL"}
	group.AddCommand(diff)
	return group
}

func diffContract(command *cobra.Command, arguments []string, asJSON bool) (differences int, err error) {
	if err := cobra.ExactArgs(1)(command, arguments); err != nil {
		return 0, err
	}
	config, err := cli.LoadConfig(command)
	if err != nil {
		return 0, err
	}
	site, err := contract.Read(command.Context(), arguments[0])
	if err != nil {
		return 0, err
	}
	report := contract.Compare(site, config.Gateway.WorkerService)
	if asJSON {
		err = json.NewEncoder(command.OutOrStdout()).Encode(report)
	} else {
		_, err = fmt.Fprint(command.OutOrStdout(), screen.Block(report.String()))
	}
	return len(report.Differences), err
}

package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
)

func serveCommand() *cobra.Command {
	return roleCommand(node.Serve, "Run the gateway and a worker daemon in one process",
		"Jobs are kept in Redis, or in the embedded store under data_dir while redis.url is empty.")
}

// roleCommand makes the command that runs a role until it is interrupted.
func roleCommand(role node.Role, short, details string) *cobra.Command {
	return &cobra.Command{
		Use:   string(role),
		Short: short,
		Long:  short + ".\n\n" + details,
		Args:  cli.NoWords,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := cli.LoadConfig(command)
			if err != nil {
				return err
			}
			n, err := node.Open(command.Context(), role, config, node.NewLog(config.Log, os.Stderr))
			if err != nil {
				return err
			}
			n.OfferLogin(os.Stderr)
			return n.Run(command.Context())
		},
	}
}

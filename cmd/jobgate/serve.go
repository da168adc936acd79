package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
)

func roleCommands() []*cobra.Command {
	return []*cobra.Command{
		roleCommand(node.Serve, "Run the gateway and a worker daemon in one process",
			"Jobs are kept in Redis, or in the embedded store under data_dir while redis.url is empty."),
		roleCommand(node.Gateway, "Run the gateway",
			"It keeps no state, so any number can serve one store. If it has worker settings, it publishes them."),
		roleCommand(node.Workerd, "Run a worker daemon",
			"It runs the programs under workerd.handlers. When it is stopped, its jobs go back to their queues."),
	}
}

// roleCommand makes the command that runs a role until it is interrupted.
func roleCommand(role node.Role, short, details string) *cobra.Command {
	return &cobra.Command{
		Use:   string(role),
		Short: short,
		Long:  short + ".\n\n" + details,
		Args:  cli.NoWords,
		RunE: func(command *cobra.Command, _ []string) error {
			// Before the settings are read, so that a signal during the start neither kills the process nor is lost.
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			config, err := cli.LoadConfig(command)
			if err != nil {
				return err
			}
			n, err := node.Open(command.Context(), role, config, node.NewLog(config.Log, os.Stderr))
			if err != nil {
				return err
			}
			n.Reload = reload
			n.OfferLogin(os.Stderr)
			return n.Run(command.Context())
		},
	}
}

package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/service"
)

func serviceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "service",
		Short: "Install or uninstall a Windows service",
		Args:  cli.NoWords,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.PersistentFlags().String("name", "", "the service's `NAME` (default jobgate- and the role)")
	run := serviceAction("run", "Be the service that Windows has started", func(command *cobra.Command, s service.Service) error {
		return s.Run(command.Flag("config").Value.String())
	})
	run.Hidden = true
	command.AddCommand(run,
		serviceAction("install", "Make a role start with Windows", installService),
		serviceAction("uninstall", "Stop a service and remove it", uninstallService))
	return command
}

func serviceAction(verb, short string, act func(*cobra.Command, service.Service) error) *cobra.Command {
	roles := []string{string(node.Serve), string(node.Gateway), string(node.Workerd)}
	return &cobra.Command{
		Use:       verb + " serve|gateway|workerd",
		Short:     short,
		ValidArgs: roles,
		RunE: func(command *cobra.Command, words []string) error {
			if service.ErrUnsupported != nil {
				return service.ErrUnsupported
			}
			if len(words) != 1 || !slices.Contains(roles, words[0]) {
				return cli.UsageError(command, "name one role: serve, gateway or workerd")
			}
			return act(command, service.Service{Name: cmp.Or(command.Flag("name").Value.String(), "jobgate-"+words[0]), Role: node.Role(words[0])})
		},
	}
}

func installService(command *cobra.Command, s service.Service) error {
	config, err := cli.LoadConfig(command)
	if err != nil {
		return err
	}
	if config.File == "" {
		return cli.UsageError(command, "a service needs a configuration file: name it with --config")
	}
	if err := s.Install(config); err != nil {
		return err
	}
	fmt.Fprintf(command.OutOrStdout(), `Installed the service %[1]s, with %[2]s.
It and its jobs run as %[3]s, which needs access to their files.
It starts with Windows, or now with: sc.exe start "%[1]s"
`, s.Name, config.File, s.Account())
	return nil
}

func uninstallService(command *cobra.Command, s service.Service) error {
	if err := s.Uninstall(command.Context()); err != nil {
		return err
	}
	fmt.Fprintf(command.OutOrStdout(), "Uninstalled the service %s. Its settings and jobs are kept.\n", s.Name)
	return nil
}

// Command jobgate is a job server for the clients of the LEADTOOLS Job Processor:
// a SOAP gateway, and a worker daemon that runs each job in a process of its own.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/remote"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/transfer"
	"github.com/jobgate/jobgate/workerd/process"
)

func main() {
	process.Init()
	// go-redis would write to stderr. A server sends its lines to its own log instead.
	logging.Disable()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if command, err := rootCommand().ExecuteContextC(ctx); err != nil {
		// An error can quote a job's text.
		fmt.Fprintln(os.Stderr, "jobgate:", screen.Block(err.Error()))
		if !command.HasParent() {
			os.Exit(int(exit.Usage))
		}
		os.Exit(int(exit.CodeOf(err)))
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "jobgate",
		Short:         "A job server for WCF clients, with a process for each job",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String("config", "", "the configuration `FILE` (default config.yaml, if there is one)")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return cli.UsageError(command, "%w", err)
	})
	root.AddCommand(roleCommands()...)
	root.AddCommand(demoCommand(), contractCommand(), reportCommand(), serviceCommand())
	root.AddCommand(checkCommand(), tryCommand(), versionCommand())
	root.AddCommand(transfer.Commands()...)
	root.AddCommand(remote.Commands()...)
	return root
}

// version is for a build that has neither git nor a module version to take it
// from, as in an image: -ldflags "-X main.version=v1.2.3".
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cli.NoWords,
		Run: func(command *cobra.Command, _ []string) {
			stamped := "(unknown)"
			if build, ok := debug.ReadBuildInfo(); ok {
				stamped = build.Main.Version
			}
			fmt.Fprintf(command.OutOrStdout(), "jobgate %s %s %s/%s\n", cmp.Or(version, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
